"""The nuisance stage: out-of-fold outcome means, propensity scores and observation weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from itemix.arrays import Array
from itemix.data.dataset import Dataset
from itemix.data.validation import check_outcome_leakage
from itemix.errors import InputError
from itemix.inference.assignment import AssignmentModel, fit_assignment
from itemix.inference.observation import ObservationModel, fit_observation
from itemix.inference.positivity import PositivityCheck
from itemix.inference.support import Exclusion
from itemix.inference.variance import check_arm_sizes, count_effective_units
from itemix.learners.adapters import PerArmRegressor
from itemix.learners.cross_fitting import CrossFitPlan, cross_fit_user_model
from itemix.learners.stacking import StackedRegressor

MIN_ROWS_PER_COLUMN = 2  # in the smaller arm; with fewer, shrinkage leaves confounding in
OUTCOME_RNG_KEY = 0


@dataclass(frozen=True)
class NuisancePredictions:
    """Everything that a score needs, predicted for each row without its fold.

    Attributes
    ----------
    outcome_means : ndarray of shape (n_rows, n_arms)
        In the outcome's units.
    assignment : AssignmentModel
        The (n_rows, n_arms) propensity scores, and where each arm occurs.
    observation : ObservationModel
        The weights for missing and censored outcomes.
    plan : CrossFitPlan
        The folds, and the training rows weighted as the outcome model saw them.
    stack : StackedRegressor or None
        The default outcome model, unless the user's took its place.
    """

    outcome_means: Array
    assignment: AssignmentModel
    observation: ObservationModel
    plan: CrossFitPlan
    stack: StackedRegressor | None

    @property
    def exclusions(self) -> list[Exclusion]:
        return self.assignment.exclusions + self.observation.exclusions

    @cached_property
    def is_supported(self) -> Array:
        """Whether each row passes every positivity check."""
        return self.assignment.has_arm.all(axis=1) & self.observation.is_observable


def make_plan(dataset: Dataset, seed: int) -> CrossFitPlan:
    """Return the dataset's cross-fitting plan. Raise InputError if it cannot give a valid average."""
    t, weights = dataset.arms, dataset.row_weights * dataset.is_observed
    check_arm_sizes(t, weights, dataset.clusters)
    plan = CrossFitPlan.from_dataset(dataset, seed)
    min_arm_size = min(count_effective_units(weights * (t == arm), None) for arm in range(dataset.arm_count))
    column_count = len(plan.train.z)
    is_randomized = dataset.known_propensity is not None or dataset.strata is not None
    if not is_randomized and min_arm_size < MIN_ROWS_PER_COLUMN * column_count:
        raise InputError(
            f"The smaller arm has {min_arm_size:.0f} rows, too few to adjust for {column_count} covariate"
            " columns. Use fewer covariates or, if the treatment was randomised, give its propensity."
        )
    check_outcome_leakage(dataset, plan.reweight_rows(dataset.is_observed).search_index)
    return plan


def fit_nuisances(
    dataset: Dataset, plan: CrossFitPlan, outcome_model: Any = None, propensity_model: Any = None
) -> NuisancePredictions:
    """Cross-fit every nuisance function on the plan's folds, with the user's estimators where given."""
    storable_columns = plan.find_storable_columns()
    check = PositivityCheck(plan, dataset.features, storable_columns)
    assignment = fit_assignment(dataset, check, propensity_model)
    observation = fit_observation(dataset, check)
    check_arm_sizes(dataset.arms, dataset.row_weights * observation.weights, dataset.clusters)
    plan = plan.reweight_rows(observation.weights)
    if outcome_model is not None:
        outcome_means = cross_fit_user_model(PerArmRegressor(outcome_model), dataset, plan)
        if not np.isfinite(outcome_means).all():
            raise InputError("outcome_model predicted a missing or infinite value.")
        return NuisancePredictions(outcome_means, assignment, observation, plan, None)
    stack = fit_default_outcome_model(plan)
    outcome_means = plan.unscale_outcome(plan.predict_outcome(stack.fold_models_))
    return NuisancePredictions(outcome_means, assignment, observation, plan, stack)


def fit_default_outcome_model(plan: CrossFitPlan) -> StackedRegressor:
    """Cross-fit the stacked regressor on the plan's search sample."""
    row_index = plan.search_index
    stack = StackedRegressor(plan.make_rng(OUTCOME_RNG_KEY))
    return stack.fit_training_set(plan.train[row_index], plan.folds[row_index], plan.fold_count)
