"""Disclosure control: no mean, scale or coefficient may be dominated by the values of a few people."""

import numpy as np

from itemix.arrays import Array
from itemix.data.encoding import MIN_CELL_SIZE

DOMINANCE_RATIO = 9  # to the others' sum of squares; beyond it, a standard deviation gives a value to 5%
MIN_PEOPLE = 30  # in a smaller table, an ordinary value can be that dominant


def find_dominant_rows(values: Array, people: Array | None) -> Array:
    """Return the rows of the under MIN_CELL_SIZE people who each dominate the column's sum of squares.

    That includes everyone who differs from the median of a column in which so few do. NaN is ignored.
    """
    squares = np.nan_to_num(values - np.nanmedian(values)) ** 2
    totals = squares if people is None else np.bincount(people, squares)
    if len(totals) < MIN_PEOPLE:
        return np.zeros(len(values), bool)
    ordered = np.partition(totals, -MIN_CELL_SIZE)
    largest = np.sort(ordered[-MIN_CELL_SIZE:])
    smaller_sums = ordered[:-MIN_CELL_SIZE].sum() + np.r_[0, largest[:-1].cumsum()]
    is_gap = (largest > DOMINANCE_RATIO * smaller_sums)[:0:-1]  # below the largest, the second largest, ...
    if (differing_count := np.count_nonzero(totals)) >= MIN_CELL_SIZE:
        # In a sparse column, the smallest values are no yardstick for the others.
        is_gap[max(differing_count - MIN_CELL_SIZE, 1) :] = False
    if not is_gap.any():
        return np.zeros(len(values), bool)
    is_dominant = totals >= largest[-1 - np.flatnonzero(is_gap)[-1]]
    return (is_dominant if people is None else is_dominant[people]) & (squares > 0)


def top_code(values: Array, people: Array | None) -> Array:
    """Return the values with the dominant ones capped at the range of the others.

    A column that under MIN_CELL_SIZE people have is zero wherever it is recorded.
    """
    is_recorded = ~np.isnan(values)
    recorded_count = is_recorded.sum() if people is None else len(np.unique(people[is_recorded]))
    if recorded_count < MIN_CELL_SIZE:
        return values * 0
    is_dominant = find_dominant_rows(values, people)
    if not is_dominant.any():
        return values
    others = values[is_recorded & ~is_dominant]
    return np.clip(values, others.min(), others.max())
