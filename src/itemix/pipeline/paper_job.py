"""A job whose result is compared with a paper, which is valid only under that paper's design."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from itemix.pipeline.defaults import load_reference_config
from itemix.pipeline.jobs import Job

GMR_KEYS, GMLR_KEYS, GMLR_UC_KEYS = (
    (f"designs.{model}.", f"models.{model}.n_components") for model in ("gmr", "gmlr", "gmlr_uc")
)
# For each published item, the prefixes of the config keys that define its design.
DESIGN_KEYS = {
    **dict.fromkeys(["table_2_1", "table_2_2"], GMR_KEYS),
    **dict.fromkeys(["table_2_4", "table_2_6"], GMLR_KEYS),
    **dict.fromkeys(["table_3_2", "table_3_3", "table_3_4"], GMLR_UC_KEYS),
    "hvm_simulation": ("designs.hidden.",),
    "hvm_colombia": ("colombia.outcome", "colombia.lottery", "colombia.covariates"),
}
MAX_KEYS_IN_NOTICE = 4  # keeps the notice to one sentence


class PaperJob(Job):
    """Marks each table of the input `published` as not comparable if its design has changed.

    The rule's input `defaults` lists the files of the reference config.
    """

    def __enter__(self) -> Self:
        """Load the inputs, and add a notice of any changed design to the caption."""
        super().__enter__()
        changed_keys = list(self.record.find_changes(load_reference_config(self.arguments.pop("defaults"))))
        self.record.caption["notice"] = format_design_notice(changed_keys)
        if published := self.arguments.get("published"):
            item = Path(self.snakemake.input.published).stem.partition(".")[2]  # empty for all the tables
            for name, table in ({item: published} if item else published).items():
                table["comparable"] = not any(
                    key.startswith(DESIGN_KEYS.get(name, ())) for key in changed_keys
                )
        return self


def format_design_notice(changed_keys: Iterable[str]) -> str:
    """Return a notice of those `changed_keys` that define a paper's design, or "" if there are none."""
    prefixes = tuple(prefix for item_prefixes in DESIGN_KEYS.values() for prefix in item_prefixes)
    keys = [key for key in changed_keys if key.startswith(prefixes)]
    if not keys:
        return ""
    if len(keys) > MAX_KEYS_IN_NOTICE:
        keys[MAX_KEYS_IN_NOTICE:] = [f"and {len(keys) - MAX_KEYS_IN_NOTICE} more"]
    return (
        f"The design was changed from the paper's ({', '.join(keys)}), so the published numbers are not"
        " judged against it."
    )
