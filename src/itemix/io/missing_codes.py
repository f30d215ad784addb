"""Detecting sentinel values, such as -99, that stand for a missing value."""

import re
from collections.abc import Mapping, Sequence
from itertools import product, takewhile

import numpy as np

from itemix.arrays import Array
from itemix.io.headers import normalize_name
from itemix.io.raw_table import RawTable

NO_CODES = "none"
# One repeated digit (7, 66, 888, 999.9), or nines and a last digit (97, 998, 9996).
SENTINEL_PATTERN = re.compile(r"-?([789]|([6-9])\2+(\.\2+)?|9\.99+|9+[5-8])")
MAX_CODES_PER_END = 8  # more than any codebook uses
MAX_SERIES_STEP = 2  # codes this close, such as 97, 98 and 99, are one series
MIN_LONG_CODE = 99  # a real extreme is less likely to equal a code of this size than 7, 8 or 9
MIN_NEGATIVE_GAP = 9  # the distance of -9 from a count of zero
# The gap between the codes and the other values, as a multiple of the other values' range. The less
# likely the codes are to be a coincidence, the smaller the gap that is needed.
MIN_GAP_RATIO = 2
MIN_GAP_RATIO_LONG_CODE = 1
MIN_GAP_RATIO_REPEATED_CODES = 0.2


def get_missing_codes(column: str, stated_codes: Sequence[str]) -> list[str]:
    """Select the missing codes that apply to a column.

    Parameters
    ----------
    column : str
        The column's name.
    stated_codes : sequence of str
        The values of --missing: each is CODE, for every column, or COLUMN=CODE.

    Returns
    -------
    list of str
    """
    pairs = (entry.rpartition("=") for entry in stated_codes)
    return [code.strip() for name, _, code in pairs if normalize_name(name) in ("", normalize_name(column))]


def reject_missing_codes(table: RawTable, columns: Mapping[str, Array], stated_codes: Sequence[str]) -> None:
    """Check that no column holds undeclared sentinel values.

    Parameters
    ----------
    table : RawTable
        Supplies the row number for the error.
    columns : mapping of str to ndarray of shape (n_rows,)
        The parsed numeric columns.
    stated_codes : sequence of str
        The values of --missing. COLUMN=none exempts a column.

    Raises
    ------
    InputError
        Naming every sentinel value of the first such column, and the option that settles it.
    """
    for name, values in columns.items():
        if NO_CODES in get_missing_codes(name, stated_codes):
            continue
        if sentinels := detect_sentinel_values(values):
            raise table.make_cell_error(
                name, np.isin(values, sentinels), _describe_sentinels(name, sentinels)
            )


def detect_sentinel_values(values: Array) -> list[float]:
    """Return the largest set of conventional codes at the ends of `values` that lies far from the rest."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    low_counts = range(_count_leading_codes(distinct) + 1)
    high_counts = range(_count_leading_codes(distinct[::-1]) + 1)
    for low_count, high_count in sorted(product(low_counts, high_counts), key=sum, reverse=True):
        high_start = max(len(distinct) - high_count, 0)
        regular_values = distinct[low_count:high_start]
        ends = (np.arange(low_count)[::-1], np.arange(high_start, len(distinct)))
        if len(regular_values) > 1 and all(
            _is_outlying(distinct[indices], counts[indices], regular_values)
            for indices in ends
            if len(indices)
        ):
            return [*distinct[:low_count].tolist(), *distinct[high_start:].tolist()]
    return []


def _format_code(value: float) -> str:
    """Return `value` as a user types it. A fraction is rounded to single precision, as in Stata."""
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.7g}"


def _count_leading_codes(values: Array) -> int:
    """Return the number of conventional codes with which `values` starts."""
    texts = map(_format_code, values[:MAX_CODES_PER_END].tolist())
    return len(list(takewhile(SENTINEL_PATTERN.fullmatch, texts)))


def _is_outlying(codes: Array, counts: Array, regular_values: Array) -> bool:
    """Return whether `codes`, innermost first and occurring `counts` times, are far from `regular_values`."""
    minimum, maximum = regular_values[0], regular_values[-1]
    distances = np.maximum(codes - maximum, minimum - codes)
    gap = distances[distances <= distances[0] + MAX_SERIES_STEP].max()
    if distances[0] <= 1 and abs(codes[0]) < MIN_LONG_CODE:
        return False  # the code continues the scale, as 7 does after 6
    if codes[0] < 0 <= minimum and distances[-1] >= MIN_NEGATIVE_GAP:
        return True
    min_ratio: float = MIN_GAP_RATIO
    if abs(codes[-1]) >= MIN_LONG_CODE and abs(codes[0]) > 9:
        is_repeated_family = len(codes) > 1 and counts.min() > 1
        min_ratio = MIN_GAP_RATIO_REPEATED_CODES if is_repeated_family else MIN_GAP_RATIO_LONG_CODE
    return bool(gap > min_ratio * (maximum - minimum))


def _describe_sentinels(name: str, sentinels: list[float]) -> str:
    """Return the message that lists the `sentinels` of column `name`, and the options that settle them."""
    codes = [_format_code(value) for value in sentinels]
    finding = "that looks like a code"
    if len(codes) > 1:
        finding = f"{', '.join(codes[:-1])} and {codes[-1]} look like codes"
    column_codes = ",".join(f"{name}={code}" for code in codes)
    return (
        f"{finding} for a missing value. If so, add --missing={','.join(codes)} (or --missing"
        f" '{column_codes}' for this column alone). If not, add --missing '{name}={NO_CODES}'."
    )
