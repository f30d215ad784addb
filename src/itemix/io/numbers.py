"""Parsing numbers with either decimal separator, digit grouping, currency signs or a percent sign."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np
import pandas as pd

from itemix.arrays import Array

MISSING_TEXTS = ["", ".", "na", "n/a", "nan", "null", "#n/a", "<na>"]
BOOLEAN_CODES = dict.fromkeys(["1", "yes", "y", "true"], 1.0) | dict.fromkeys(["0", "no", "n", "false"], 0.0)
THOUSANDS_SEPARATORS = {".": ",", ",": "."}  # by decimal separator
# These match 0.25 and 1.5, but not 1.234, which could be a grouped integer.
UNAMBIGUOUS_DECIMALS = {
    separator: rf"-?(0[{separator}]\d+|\d+[{separator}](\d\d?|\d{{4,}}))"
    for separator in THOUSANDS_SEPARATORS
}
SUBSTITUTIONS = (
    ("\u2212", "-"),  # the typographic minus
    ("\u2019", "'"),  # Swiss grouping
    (r"^\((.*)\)$", r"-\1"),  # an accountant's negative
    (r"^(\d*[.,]\d.*|\d+)-$", r"-\1"),  # a trailing minus
    (r"^(-?)[$€£¥] ?| ?[$€£¥]$", r"\1"),  # a currency sign
)
SAMPLE_ROWS = 1000  # enough to infer a column's type
SAMPLE_COLUMNS = 200  # enough to infer a file's decimal separator
MIN_DECIMAL_SHARE = 0.25  # of a column's cells: a number in a title or a single typo is not a convention


def uses_decimal_point(sample_rows: Sequence[Sequence[str]], separator: str) -> bool:
    """Return whether `sample_rows`, from a file with this `separator`, rule out a decimal comma."""
    columns = islice(zip_longest(*sample_rows, fillvalue=""), SAMPLE_COLUMNS)
    votes = [_infer_decimal_separator(column) for column in columns]
    return "." in votes and (separator == "," or votes.count(".") >= votes.count(","))


def _infer_decimal_separator(cells: Sequence[str]) -> str | None:
    """Return the commoner unambiguous decimal separator in `cells`, or None if both are rare."""
    counts = {
        separator: sum(map(bool, map(re.compile(pattern).fullmatch, cells)))
        for separator, pattern in UNAMBIGUOUS_DECIMALS.items()
    }
    separator = max(counts, key=counts.__getitem__)
    return separator if counts[separator] > MIN_DECIMAL_SHARE * len(cells) else None


def cast_point_decimals(column: pd.Series) -> Array | None:
    """Return `column` by one fast cast if it holds only numbers and shows a decimal point, else None."""
    if column.iloc[:SAMPLE_ROWS].str.fullmatch(UNAMBIGUOUS_DECIMALS["."]).any():
        with suppress(ValueError):
            return _cast_to_float(column.mask(column.isin(["", "NA"])))
    return None


def parse_candidates(column: pd.Series, decimal_separators: str) -> dict[str, Array]:
    """Return `column` parsed with each of `decimal_separators`, with NaN where a cell does not match.

    A boolean column needs no separator, and has the one key "".
    """
    codes, spellings = pd.factorize(column)
    text = pd.Series(spellings).str.normalize("NFKC").str.strip().str.lower()
    present_mask = ~text.isin(MISSING_TEXTS)
    if text[present_mask].isin(list(BOOLEAN_CODES)).all():
        return {"": text.map(BOOLEAN_CODES).to_numpy(float)[codes]}
    for pattern, replacement in SUBSTITUTIONS:
        text = text.str.replace(pattern, replacement, regex=True)
    percent_mask = text.str.endswith("%")
    if percent_mask[present_mask].mean() > 0.5:  # a spreadsheet displays 0.12 as 12%
        text = (text.str.rstrip("% ") + "e-2").where(percent_mask, "")
    return {separator: _parse_decimals(text, separator)[codes] for separator in decimal_separators}


def _parse_decimals(text: pd.Series, separator: str) -> Array:
    """Return `text` as numbers with this decimal `separator`, with NaN where a cell does not match."""
    grouping = f"{THOUSANDS_SEPARATORS[separator]} '"
    integer_part = rf"([0-9]+|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}})+)"
    pattern = rf"[+-]?({integer_part}([{separator}][0-9]*)?|[{separator}][0-9]+)(e[+-]?[0-9]+)?"
    ungrouped = text.where(text.str.fullmatch(pattern)).str.replace(f"[{grouping}+]", "", regex=True)
    return _cast_to_float(ungrouped.str.replace(",", "."))


def _cast_to_float(text: pd.Series) -> Array:
    """Return `text` as floats, with NaN for a null."""
    return text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
