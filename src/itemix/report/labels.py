"""Display labels for the keys of result tables."""

import re
from importlib.resources import files

import pandas as pd
import yaml

LABELS: dict[str, str] = yaml.load(
    files("itemix.report").joinpath("labels.yaml").read_bytes(), yaml.CSafeLoader
)
FLAG_COLUMNS = ("identified", "borderline")  # printed as yes or no
ARMS = ("control", "treated")
QUANTITY_LABELS = {
    "y0": "Y(0)",
    "y1": "Y(1)",
    "weight": "mixing proportion",
    "noise": "error variance",
    "effect_variance": "variance of the effect",
    "factor_effect": "factor effect",
    "correlation": "correlation of the outcomes",
    "ate": "ATE",
    "whole_table": "the whole table",
    "pair": "both numbers",
    "experimental_ate": "experimental ATE",
    "adjusted_ate": "adjusted ATE",
    "hvm": "HVM",
    "k_means": "k-means",
    "bart": "BART",
    "causal_forest": "Causal forest",
    "gmlr_uc": "GMLR-UC",
}


def get_label(key: object) -> object:
    """Return the label of `key`, or `key` itself if it has none, as for a number or a sentence."""
    return LABELS.get(key, key) if isinstance(key, str) else key


def format_quantity_label(key: str) -> str:
    """Return the label of a quantity: parallel/control/slope/x1 gives "parallel, control: slope of x1"."""
    prefix, *parts = (QUANTITY_LABELS.get(part, part) for part in key.split("/"))
    if not parts:
        return prefix
    if prefix == "misclassification":
        return f"misclassification at an effect of {parts[0]}"
    prefix = re.sub(r"^m(\d+)$", r"measurement \1", prefix)
    if parts[0] in ARMS:
        prefix += f", {parts.pop(0)}"
    parameter, *variables = parts
    return f"{prefix}: {parameter} of {' and '.join(variables)}" if variables else f"{prefix}: {parameter}"


def apply_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with labels for its keys, and its named index as the first columns."""
    flat = table.reset_index(drop=table.index.names == [None])
    for name in flat:
        if name in FLAG_COLUMNS:
            flat[name] = flat[name].map(lambda flag: {True: "yes", False: "no"}.get(flag, flag))
        elif flat[name].dtype.kind not in "biuf":
            labeller = format_quantity_label if name == "quantity" else get_label
            flat[name] = flat[name].map(labeller, na_action="ignore")
    return flat.rename(columns=get_label)
