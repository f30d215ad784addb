"""The one positivity check, which serves the treatment, the response and the follow-up.

It takes an indicator that must have a positive probability for every kind of row: being in an arm, having
an outcome, or being followed to the horizon. It returns the regions in which that fails.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.data.encoding import MIN_CELL_SIZE
from itemix.inference.half_space import find_empty_direction
from itemix.inference.region_search import MIN_REGION_SIZE, BinnedColumns, RegionSearch
from itemix.inference.support import BoxRegion, TailRegion
from itemix.learners.basis import BasisExpansion, make_linear_terms
from itemix.learners.canonical import Standardizer
from itemix.learners.cross_fitting import CrossFitPlan
from itemix.learners.propensity import Calibration, PropensityModel

PROBABILITY_FLOOR = 0.01  # so that no row stands for more than a hundred
RELATIVE_FLOOR = 0.2  # of the prevalence, where that is lower: in a rare arm every row stands for many
MAX_TAIL_SHARE = 0.1  # of the rows; a smaller smooth tail is extrapolated from its neighbours
SEARCH_CELLS = 2_000_000  # rows times columns, which bounds the search's time
MIN_SEARCH_ROWS = 20_000
MAX_SEARCH_ROWS = 200_000  # enough to find a region of one row in ten thousand


def compute_floor(prevalence: float) -> float:
    """Return the probability under which an indicator with this prevalence counts as never true."""
    return min(PROBABILITY_FLOOR, RELATIVE_FLOOR * prevalence)


@dataclass(frozen=True)
class PositivityCheck:
    """Searches the features that a saved model may hold, so that each region can be named and saved."""

    plan: CrossFitPlan
    features: Array  # (rows, columns), in the user's units
    storable_columns: Array  # of the plan's z

    def find_regions(self, is_success: Array, row_mask: Array) -> list[BoxRegion | TailRegion]:
        """Return the boxes, and any half-space, in which the masked rows have next to no success."""
        regions: list[BoxRegion | TailRegion] = [*self._find_boxes(is_success, row_mask)]
        if half_space := self._find_half_space(is_success, row_mask):
            in_boxes = np.any([box.contains(self.features) for box in regions], axis=0)
            if np.count_nonzero(half_space.contains(self.features) & ~in_boxes) >= MIN_REGION_SIZE:
                regions.append(half_space)
        return [region for region in regions if self._has_enough_people(region)]

    def find_tail(
        self,
        labels: Array,
        row_mask: Array,
        probability: Array,
        model: PropensityModel,
        label: bool = True,
        is_overlap_poor: bool = False,
    ) -> TailRegion | None:
        """Return the tail of a probability model that lacks `label`, if that is a violation.

        `probability` is `model`'s out-of-fold probability that `labels` is true. A tail is a violation if it
        ends at a discontinuity, or if it holds MAX_TAIL_SHARE of the masked rows and either has hardly any
        row with `label` or `is_overlap_poor`.
        """
        is_success = labels == label
        success_probability = np.clip(probability if label else 1 - probability, 1e-12, 1 - 1e-12)
        weights = self.plan.train.weights * row_mask
        floor = compute_floor(float(np.average(is_success, weights=weights)))
        in_tail = row_mask & (success_probability < floor)
        is_empty = np.count_nonzero(is_success & in_tail) < MIN_LEAF_SIZE
        is_large = np.average(in_tail, weights=weights) >= MAX_TAIL_SHARE
        thresholds = [floor] if is_large and (is_empty or is_overlap_poor) else []
        edge = self._find_lower_edge(logit(success_probability[self._row_index]), is_success, row_mask)
        if edge is not None:
            thresholds.append(float(expit(edge)))
        if not thresholds:
            return None
        region = TailRegion(
            self._standardizer,
            replace(model, log_odds=model.log_odds.select_columns(self.storable_columns)),
            (max(thresholds), 1.0) if label else (0.0, 1 - max(thresholds)),
        )
        return region if self._has_enough_people(region) else None

    def _find_half_space(self, is_success: Array, row_mask: Array) -> TailRegion | None:
        """Return the region beyond an oblique discontinuity, as the tail of a linear logistic model."""
        row_index = self._row_index[row_mask[self._row_index]][:MIN_SEARCH_ROWS]
        if (
            len(self.storable_columns) < 2
            or np.bincount(is_success[row_index], minlength=2).min() < MIN_LEAF_SIZE
        ):
            return None
        z = self.plan.train.z
        weights = find_empty_direction(z[np.ix_(self.storable_columns, row_index)], is_success[row_index])
        if weights is None:
            return None
        threshold = self._find_lower_edge(
            weights @ z[np.ix_(self.storable_columns, self._row_index)], is_success, row_mask
        )
        if threshold is None:
            return None
        terms = make_linear_terms(range(len(weights)))
        index = BasisExpansion.from_terms(np.empty((0, len(weights))), terms, weights, arm_count=1)
        model = PropensityModel(index, Calibration(centre=0, slope=1, lower_margin=0, upper_margin=0))
        return TailRegion(self._standardizer, model, (float(expit(threshold)), 1.0))

    def _find_lower_edge(self, index: Array, is_success: Array, row_mask: Array) -> float | None:
        """Return the value of the subsample's `index` below which successes stop abruptly, if any."""
        for box in self._search_columns(BinnedColumns(index[:, None]), is_success, row_mask):
            if len(box.conditions) == 1 and not box.conditions[0].is_greater:
                return box.conditions[0].threshold
        return None

    def _find_boxes(self, is_success: Array, row_mask: Array) -> list[BoxRegion]:
        feature_index = self._standardizer.columns.tolist()
        regions = []
        for region in self._search_columns(self._binned_features, is_success, row_mask):
            conditions = [replace(part, column=feature_index[part.column]) for part in region.conditions]
            regions.append(BoxRegion(sorted(conditions, key=lambda part: part.column)))
        return regions

    def _search_columns(self, columns: BinnedColumns, is_success: Array, row_mask: Array) -> list[BoxRegion]:
        """Run the region search on the subsample's masked rows."""
        sample_success, sample_mask = is_success[self._row_index], row_mask[self._row_index]
        if np.bincount(sample_success[sample_mask], minlength=2).min() < MIN_LEAF_SIZE:
            return []
        weights = sample_mask.astype(float)
        if self.plan.fold_units is not None:
            units = self.plan.fold_units[self._row_index]
            weights[sample_mask] = _compute_information_weights(
                sample_success[sample_mask], units[sample_mask]
            )
        floor = compute_floor(float(np.average(sample_success, weights=weights)))
        boxes = RegionSearch(columns, sample_success, weights, floor).find_boxes()
        return [BoxRegion(columns.make_conditions(box)) for box in boxes]

    def _has_enough_people(self, region: BoxRegion | TailRegion) -> bool:
        return self.plan.train.count_people(region.contains(self.features)) >= MIN_CELL_SIZE

    @cached_property
    def _standardizer(self) -> Standardizer:
        return self.plan.standardizer.select_columns(self.storable_columns)

    @cached_property
    def _row_index(self) -> Array:
        max_row_count = SEARCH_CELLS // max(len(self.storable_columns), 1)
        return self.plan.select_subsample(int(np.clip(max_row_count, MIN_SEARCH_ROWS, MAX_SEARCH_ROWS)))

    @cached_property
    def _binned_features(self) -> BinnedColumns:
        feature_index = self._standardizer.columns
        return BinnedColumns(self.features[self._row_index][:, feature_index])


def _compute_information_weights(indicator: Array, units: Array) -> Array:
    """Return one over each row's design effect, from the indicator's correlation within its unit."""
    sizes = np.bincount(units)
    centred = indicator - indicator.mean()
    pair_count = sizes @ (sizes - 1)
    covariance = (np.sum(np.bincount(units, centred) ** 2) - centred @ centred) / max(pair_count, 1)
    correlation = np.clip(covariance / centred.var(), 0, 1)
    return 1 / (1 + (sizes[units] - 1) * correlation)
