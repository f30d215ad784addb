"""The search for regions of the covariates in which an indicator is next to never true.

A region is a box: an interval in each of up to three columns. It must end at a discontinuity, where the
rate just outside is far higher and no logistic curve explains the fall. A smooth tail is not a region.
"""

from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, pdtr
from scipy.stats import hypergeom

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.inference.conditions import Condition, make_thresholds

BIN_COUNT = 200  # as many as a category has levels, so that each integer code gets a bin
TAIL_BIN_COUNT = 6  # further thresholds in each tail, since a region may hold under a bin's share
MAX_DEPTH = 3  # columns in a box; more cannot be read in a sentence
MIN_RATE_RATIO = 10  # of the rate just outside to the floor; a logistic tail has about 2
MIN_REGION_SIZE = 20  # rows; a smaller group with an ordinary low rate is too often empty by chance
MIN_NEIGHBOURHOOD_SIZE = 100  # rows just outside, so that a small region can be significant
SIGNIFICANCE_LEVEL = 1e-3  # for the whole search, by Bonferroni's rule
GROUP_SIGNIFICANCE_LEVEL = 0.02  # for a flag or a level, where rules that exclude a group are common
TREND_SIGNIFICANCE_LEVEL = 1e-4  # against a logistic curve, whose empty tail then lacks nine successes
MAX_SATURATED_BINS = 3  # a logistic curve through so few bins can fit an empty one exactly
MAX_TREND_SLOPE = 4.0  # log-odds per standard deviation; a steeper curve counts as a discontinuity
TREND_ITER = 12  # Newton steps; six suffice unless the classes are separated

Box = dict[int, tuple[int, int]]  # for each column, the first bin inside and the first beyond


class BinnedColumns:
    """Columns cut at rounded thresholds, for histograms of any subset of their rows."""

    def __init__(self, columns: Array):
        row_count = len(columns)
        tail = np.geomspace(min(MIN_LEAF_SIZE / row_count, 1 / BIN_COUNT), 1 / BIN_COUNT, TAIL_BIN_COUNT)
        self.thresholds = [make_thresholds(values, BIN_COUNT, [*tail, *(1 - tail)]) for values in columns.T]
        self.bins: Array = np.empty(columns.shape[::-1], np.uint8)
        self.bin_means: list[Array] = []  # standardised
        for column, thresholds in enumerate(self.thresholds):
            values = columns[:, column]
            self.bins[column] = np.searchsorted(thresholds, values)
            standardized = (values - values.mean()) / (values.std() or 1)
            sums, counts = (
                np.bincount(self.bins[column], part, len(thresholds) + 1) for part in (standardized, None)
            )
            self.bin_means.append(sums / np.maximum(counts, 1))

    def get_mask(self, box: Box) -> Array:
        """Return whether each row lies in the box."""
        row_mask = np.ones(self.bins.shape[1], bool)
        for column, (start, stop) in box.items():
            row_mask &= (start <= self.bins[column]) & (self.bins[column] < stop)
        return row_mask

    def make_conditions(self, box: Box) -> list[Condition]:
        """Return the conditions that define the box."""
        conditions = []
        for column, (start, stop) in box.items():
            thresholds = self.thresholds[column]
            if start > 0:
                conditions.append(Condition(column, thresholds[start - 1], True))
            if stop <= len(thresholds):
                conditions.append(Condition(column, thresholds[stop - 1], False))
        return conditions


class RegionSearch:
    """Finds the boxes in which the weighted rate of `is_success` is at most `floor`.

    `weights` is each row's share of an independent observation, and zero for a row that does not count.
    """

    def __init__(self, columns: BinnedColumns, is_success: Array, weights: Array, floor: float):
        self.columns = columns
        self.is_success = is_success
        self.weights = weights.copy()
        self.floor = floor
        self.min_outside_rate = min(MIN_RATE_RATIO * floor, np.average(is_success, weights=weights) / 2)

    def find_boxes(self) -> list[Box]:
        """Return the boxes, largest first. Each is found among the rows that the earlier ones leave."""
        boxes: list[Box] = []
        while new_boxes := self._search_once():
            boxes += new_boxes
        return boxes

    def _search_once(self) -> list[Box]:
        """Narrow a box greedily towards low rates, until one more column completes a violation."""
        parent: Box = {}
        for _ in range(MAX_DEPTH):
            weights = self.weights * self.columns.get_mask(parent)
            candidates = [column for column in range(len(self.columns.bins)) if column not in parent]
            if not candidates or not weights @ self.is_success:
                break
            histograms = {column: self._count_bins(column, weights) for column in candidates}
            # A parent's edges are still rough, so its other columns start from a lenient rate.
            first_rate = self.min_outside_rate if parent else self.floor
            gains = {column: _find_low_interval(*histograms[column], first_rate)[1] for column in candidates}
            boxes = []
            for column in sorted(candidates, key=lambda column: -gains[column]):
                if gains[column] < first_rate * MIN_REGION_SIZE / 2:
                    break
                box = self._refine_box(parent, column)
                if self._is_violation(box):
                    boxes.append(box)
                    self.weights[self.columns.get_mask(box)] = 0
            if boxes:
                return boxes
            rate = weights @ self.is_success / weights.sum()
            splits = {column: _find_low_interval(*histograms[column], rate) for column in candidates}
            best = max(candidates, key=lambda column: splits[column][1])
            parent = parent | {best: splits[best][0]}
        return []

    def _count_bins(self, column: int, weights: Array) -> tuple[Array, Array]:
        """Return the weight of all rows, and of the successes, in each bin of the column."""
        bin_count = len(self.columns.thresholds[column]) + 1
        cells = 2 * self.columns.bins[column].astype(np.intp) + self.is_success
        failures, successes = np.bincount(cells, weights, 2 * bin_count).reshape(-1, 2).T
        return failures + successes, successes

    def _count_conditional_bins(self, box: Box, column: int) -> tuple[Array, Array]:
        others = {other: interval for other, interval in box.items() if other != column}
        return self._count_bins(column, self.weights * self.columns.get_mask(others))

    def _refine_box(self, parent: Box, new_column: int) -> Box:
        """Add a column, and choose each interval in turn given the others. A full interval is dropped."""
        box = dict(parent)
        rates = [self.min_outside_rate, 3 * self.floor, self.floor] if parent else [self.floor]
        for rate, column in product(rates, [new_column, *parent]):
            counts, successes = self._count_conditional_bins(box, column)
            box[column] = _find_low_interval(counts, successes, rate)[0]
            if box[column] == (0, len(counts)):
                del box[column]
        return box

    def _is_violation(self, box: Box) -> bool:
        """Test whether the rate jumps significantly at the box's edge in every one of its columns."""
        column_count = len(self.columns.bins)
        test_count = np.prod([column_count * (len(self.columns.thresholds[j]) + 1.0) for j in box])
        for column, (start, stop) in box.items():
            counts, successes = self._count_conditional_bins(box, column)
            inside = np.array([counts[start:stop].sum(), successes[start:stop].sum()])
            outside = np.zeros(2)
            for side in (np.arange(start)[::-1], np.arange(stop, len(counts))):
                distance = counts[side].cumsum() - counts[side]
                neighbours = side[distance < max(inside[0], MIN_NEIGHBOURHOOD_SIZE)]
                outside += counts[neighbours].sum(), successes[neighbours].sum()
            if inside[0] < MIN_REGION_SIZE or outside[1] <= self.min_outside_rate * outside[0]:
                return False
            total_count, total_successes = np.round(inside + outside)
            p_value = hypergeom.cdf(round(inside[1]), total_count, total_successes, round(inside[0]))
            is_saturated = np.count_nonzero(counts) <= MAX_SATURATED_BINS
            level = GROUP_SIGNIFICANCE_LEVEL if is_saturated and len(box) == 1 else SIGNIFICANCE_LEVEL
            if not p_value * test_count < level:
                return False
            if not is_saturated:
                expected = _fit_logistic_trend(self.columns.bin_means[column], counts, successes)[
                    start:stop
                ].sum()
                position_count = len(counts) if start > 0 and stop < len(counts) else 1  # a tail has one
                if position_count * pdtr(inside[1], expected) > TREND_SIGNIFICANCE_LEVEL:
                    return False
        return bool(box)


def _fit_logistic_trend(values: Array, counts: Array, successes: Array) -> Array:
    """Return each bin's expected successes under a logistic regression on the bins' standardised values."""
    design = np.column_stack([np.ones(len(values)), values])
    coef = np.zeros(2)
    for _ in range(TREND_ITER):
        probability = expit(design @ coef)
        hessian = (design.T * counts * probability * (1 - probability)) @ design
        step = np.linalg.solve(hessian + 1e-6 * np.eye(2), design.T @ (successes - counts * probability))
        coef += step / max(1, np.abs(step).max() / 2)  # a long step overshoots
    offsets = np.clip(coef[1], -MAX_TREND_SLOPE, MAX_TREND_SLOPE) * values
    limit = np.abs(offsets).max() + 30  # of the intercept, at which every probability is 0 or 1
    intercept = brentq(lambda value: counts @ expit(value + offsets) - successes.sum(), -limit, limit)
    return counts * expit(intercept + offsets)


def _find_low_interval(counts: Array, successes: Array, rate: float) -> tuple[tuple[int, int], float]:
    """Return the run of bins whose successes fall furthest short of `rate`, and that shortfall.

    The run extends to an end of the column if no row lies between.
    """
    cumulative = np.concatenate([[0], np.cumsum(rate * counts - successes)])
    shortfalls = cumulative - np.minimum.accumulate(cumulative)
    stop = int(shortfalls.argmax())
    start = int(cumulative[: stop + 1].argmin())
    interval = (start if counts[:start].any() else 0, stop if counts[stop:].any() else len(counts))
    return interval, float(shortfalls[stop])
