"""The reference config: the settings of the snapshot, with which a run's settings are compared.

It is stored apart from config/config.yaml, so that an edit to that file is also reported as a change.
`python -m itemix.pipeline.defaults` regenerates it, in a checkout.
"""

import json
from pathlib import Path
from typing import Any

import yaml

from itemix.pipeline.config import validate_config

# These keys change no published result, or are stored in separate files.
EXCLUDED_KEYS = (
    "run",
    "data_dirs",
    "offline",
    "studies",
    "experiments",
    "sweeps",
    "verify",
    "published",
    "captions",
)
CONFIG_FILES = ("config/config.yaml", "config/published.yaml", "workflow/report/catalogue.yaml")


def load_reference_config(paths: list[str]) -> dict[str, Any]:
    """Return the merged contents of `paths`, which are reference.json and published.yaml."""
    reference, published = (Path(path).read_bytes() for path in paths)
    return json.loads(reference) | yaml.load(published, yaml.CSafeLoader)


def load_default_config(project_root: Path) -> dict[str, Any]:
    """Return the validated config that the Snakefile in `project_root` loads without overrides."""
    config: dict[str, Any] = {}
    for name in CONFIG_FILES:
        config |= yaml.load((project_root / name).read_bytes(), yaml.CSafeLoader)
    return validate_config(config)


def format_reference_config(config: dict[str, Any]) -> str:
    """Return `config` as the text of reference.json, with one line for each top-level key."""
    lines = [f'"{key}": {json.dumps(value)}' for key, value in config.items() if key not in EXCLUDED_KEYS]
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    Path("config/reference.json").write_text(format_reference_config(load_default_config(Path())), "utf-8")
