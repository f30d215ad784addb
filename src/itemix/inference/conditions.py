"""Threshold conditions on the features, and the rounded thresholds at which they may cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array


@dataclass(frozen=True)
class Condition:
    """A feature is greater than the threshold or, if not `is_greater`, at most the threshold."""

    column: int
    threshold: float
    is_greater: bool


def evaluate_conditions(conditions: Sequence[Condition], features: Array) -> Array:
    """Return whether each row of the (rows, columns) features meets every condition."""
    is_met = np.ones(len(features), bool)
    for condition in conditions:
        is_met &= (features[:, condition.column] > condition.threshold) == condition.is_greater
    return is_met


def make_thresholds(values: Array, bin_count: int, tail_levels: Sequence[float] = ()) -> list[float]:
    """Return round numbers that cut the values into about `bin_count` equal bins, and at `tail_levels`.

    A column with no more distinct values than that is cut between each pair of them.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return []
    gap_index = np.arange(len(distinct) - 1)
    if len(distinct) > bin_count:
        ranks = np.r_[len(values) * np.arange(1, bin_count) / bin_count, len(values) * np.array(tail_levels)]
        gap_index = np.unique(np.searchsorted(counts.cumsum(), ranks).clip(0, len(distinct) - 2))
    low, high = distinct[gap_index], distinct[gap_index + 1]
    scale = np.subtract(*np.quantile(values, [0.9, 0.1])) or np.ptp(values)
    # A hundredth of the scale is short to read, and discloses no row's value.
    decimals = np.ceil(-np.log10(np.maximum(scale / 100, (high - low) / 2))).astype(int)
    is_between_integers = (low == low.round()) & (high - low <= 1 + 1e-9)
    exact = np.where(is_between_integers, low, (low + high) / 2)
    return sorted(set(map(round, exact.tolist(), decimals.tolist())))
