"""Missing and censored outcomes: weights that let the observed rows stand for them, where any can."""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.data.dataset import Dataset
from itemix.errors import InputError
from itemix.inference.censoring import estimate_follow_up, estimate_survival, select_nonlinear_terms
from itemix.inference.positivity import PROBABILITY_FLOOR, PositivityCheck
from itemix.inference.support import BoxRegion, Cause, Exclusion, TailRegion
from itemix.inference.variance import count_effective_units
from itemix.learners.propensity import cross_fit_probability

MIN_FOLLOW_UP = 0.05  # of an arm; with fewer followed to the horizon, the curve's last part is a guess
MIN_UNRESOLVED_SURVIVAL = 0.05  # when follow-up ends; with less, the rest of the curve hardly matters


@dataclass(frozen=True)
class ObservationModel:
    """Weights are one over a probability, and zero for a row that is unobserved or not observable."""

    response_probability: Array  # (rows, arms), out of fold
    response_weights: Array
    censoring_weights: Array
    is_observable: Array  # whether rows like this one have observed outcomes in every arm
    exclusions: list[Exclusion]

    @property
    def weights(self) -> Array:
        return self.response_weights * self.censoring_weights


def fit_observation(dataset: Dataset, check: PositivityCheck) -> ObservationModel:
    """Model the response and the follow-up within each arm, and find the regions that lack either.

    Raises InputError if hardly anyone in an arm was followed to the horizon.
    """
    search = _ExclusionSearch(dataset, check)
    response_probability = np.broadcast_to(1.0, (len(dataset), dataset.arm_count))
    if not dataset.has_outcome.all():
        search.exclude_regions("response", dataset.has_outcome, np.ones(len(dataset), bool))
        response_probability = np.column_stack(
            [
                search.exclude_tail("response", arm, dataset.has_outcome, dataset.arms == arm)
                for arm in range(dataset.arm_count)
            ]
        )
    observed_arm_probability = response_probability[np.arange(len(dataset)), dataset.arms]
    response_weights = dataset.has_outcome / np.maximum(observed_arm_probability, PROBABILITY_FLOOR)

    censoring_weights = np.ones(len(dataset))
    if dataset.is_censored is not None and dataset.is_censored.any():
        reached_horizon = dataset.y == dataset.horizon
        is_event_free = reached_horizon | dataset.is_censored
        search.exclude_regions("follow_up", reached_horizon, is_event_free)
        search.exclude_tail("follow_up", None, reached_horizon, is_event_free)
        weights = dataset.row_weights * response_weights * search.is_observable
        censoring_weights = _compute_censoring_weights(dataset, check, weights)
    is_observable = search.is_observable
    return ObservationModel(
        response_probability,
        response_weights * is_observable,
        censoring_weights,
        is_observable,
        search.exclusions,
    )


class _ExclusionSearch:
    """Accumulates exclusions. Each search sees only the rows that the earlier ones leave."""

    def __init__(self, dataset: Dataset, check: PositivityCheck):
        self.dataset = dataset
        self.check = check
        self.exclusions: list[Exclusion] = []
        self.is_observable = np.ones(len(dataset), bool)

    def exclude_regions(self, cause: Cause, is_success: Array, row_mask: Array) -> None:
        """Search the arms together, which has more power, and then each arm."""
        for arm in (None, *range(self.dataset.arm_count)):
            arm_mask = row_mask if arm is None else row_mask & (self.dataset.arms == arm)
            for region in self.check.find_regions(is_success, arm_mask & self.is_observable):
                self._add_exclusion(cause, arm, region)

    def exclude_tail(self, cause: Cause, arm: int | None, is_success: Array, row_mask: Array) -> Array:
        """Fit the probability of success in the masked rows, exclude its tail if need be, and return it."""
        row_mask = row_mask & self.is_observable
        weights = self.dataset.row_weights * row_mask
        sizes = [
            count_effective_units(weights * mask, self.dataset.clusters) for mask in (is_success, ~is_success)
        ]
        if min(sizes) < MIN_LEAF_SIZE:
            return np.full(len(weights), weights @ is_success / max(weights.sum(), 1e-300))
        probability, model = cross_fit_probability(self.check.plan.reweight_rows(row_mask), is_success)
        if tail := self.check.find_tail(is_success, row_mask, probability, model):
            self._add_exclusion(cause, arm, tail)
        return probability

    def _add_exclusion(self, cause: Cause, arm: int | None, region: BoxRegion | TailRegion) -> None:
        """Exclude the region, unless nobody reaches the horizon there because nearly all had the event."""
        dataset = self.dataset
        in_region = region.contains(dataset.features)
        if cause == "follow_up":
            row_mask = in_region & dataset.has_outcome & (True if arm is None else dataset.arms == arm)
            is_event = dataset.is_observed & (dataset.y != dataset.horizon)
            _, survival = estimate_survival(
                dataset.y[row_mask], is_event[row_mask], dataset.row_weights[row_mask]
            )
            if survival.min(initial=1) < MIN_UNRESOLVED_SURVIVAL:
                return
        self.exclusions.append(Exclusion(cause, arm, region))
        self.is_observable &= ~in_region


def _compute_censoring_weights(dataset: Dataset, check: PositivityCheck, weights: Array) -> Array:
    """Return one over each uncensored row's probability of follow-up, from a Cox model in each arm."""
    plan = check.plan
    censoring_weights = np.zeros(len(dataset))
    shuffled_index = plan.reweight_rows(weights > 0).select_subsample(len(dataset))
    arm_indexes = [shuffled_index[dataset.arms[shuffled_index] == arm] for arm in range(dataset.arm_count)]
    _check_horizon(dataset, arm_indexes, weights)
    for row_index in arm_indexes:
        is_observed = dataset.is_observed[row_index]
        time, z, arm_weights = dataset.y[row_index], plan.train.z[:, row_index], weights[row_index]
        follow_up = estimate_follow_up(time, ~is_observed, z, arm_weights)
        terms = select_nonlinear_terms(~is_observed + np.log(follow_up + 1e-300), z, arm_weights)
        if len(terms):
            follow_up = estimate_follow_up(time, ~is_observed, np.vstack([z, terms]), arm_weights)
        censoring_weights[row_index] = is_observed / np.maximum(follow_up, PROBABILITY_FLOOR)
    return censoring_weights


def _check_horizon(dataset: Dataset, arm_indexes: list[Array], weights: Array) -> None:
    """Raise InputError, with the longest usable horizon, if an arm's follow-up ends before the horizon."""
    limits = []
    for row_index in arm_indexes:
        times, follow_up = estimate_survival(
            dataset.y[row_index], ~dataset.is_observed[row_index], weights[row_index]
        )
        limits += times[follow_up < MIN_FOLLOW_UP][:1].tolist()
    if limits:
        raise InputError(
            f"Positivity violation: in one arm, under {MIN_FOLLOW_UP:.0%} of the rows were followed for"
            f" {dataset.horizon:g}. The longest usable horizon is {min(limits):.6g}."
        )
