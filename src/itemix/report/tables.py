"""Tables as CSV and Markdown, with text escaped for each format."""

import re

import pandas as pd
from tabulate import tabulate

from itemix.io.writers import escape_formulas

MAX_DECIMALS = 4  # the most that either paper prints
UNIDENTIFIED_SYMBOL = "†"  # follows a number that a procedure returns but the data do not identify
MISS_VERDICT = "outside the range"  # a cell with this text is highlighted
MIN_COUNT = 100  # a whole number from here on is a count, and is printed without decimals


def format_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with every cell as a string, and missing cells empty."""
    return table.apply(_format_column) if len(table) else table.astype(str)


def _format_column(column: pd.Series) -> pd.Series:
    """Return `column` as strings. Floats share the fewest decimals that represent them all."""
    if column.dtype.kind != "f":
        return column.astype(object).where(column.notna(), "").astype(str)
    rounded = column.round(MAX_DECIMALS) + 0.0  # adding zero turns -0.0 into 0.0
    decimals = next(d for d in range(MAX_DECIMALS + 1) if (rounded.round(d) + 0.0).equals(rounded))

    def format_number(value: float) -> str:
        """Return `value` with the column's decimals, or with none if it is a count."""
        is_count = value >= MIN_COUNT and value.is_integer()
        return f"{value:.{0 if is_count else decimals}f}"

    return rounded.map(format_number, na_action="ignore").fillna("").astype(str)


def is_numeric_column(column: pd.Series) -> bool:
    """Return whether every string in `column` is a number or empty, with any mark of "not identified"."""
    return bool(column.str.fullmatch(rf"[-+\d.,%e]*{UNIDENTIFIED_SYMBOL}?").all())


def typeset_minus(text: str) -> str:
    """Return `text` with a Unicode minus sign for the hyphen of each negative number."""
    return re.sub(r"(?<![\w)-])-(?=\d)", "−", text)


def to_csv(table: pd.DataFrame) -> str:
    """Return `table` as CSV, with spreadsheet formulas escaped."""
    text = format_table(table).apply(escape_formulas)
    return text.to_csv(
        index=False, header=list(escape_formulas(text.columns.to_series())), lineterminator="\n"
    )


def to_markdown(table: pd.DataFrame) -> str:
    """Return `table` as a Markdown pipe table, with numeric columns right-aligned."""
    text = format_table(table).map(escape_markdown).rename(columns=escape_markdown)
    alignments = ["right" if is_numeric_column(text[name]) else "left" for name in text]
    return tabulate(text.to_numpy(), list(text), "pipe", colalign=alignments, disable_numparse=True) + "\n"


def escape_markdown(text: str) -> str:
    """Return `text` with a backslash before each Markdown metacharacter."""
    return re.sub(r"([\\`*_\[\]<>|$&])", r"\\\1", text)
