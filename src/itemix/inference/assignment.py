"""The model of the treatment: each row's propensity scores, and the rows that no arm comparison covers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.data.dataset import Dataset
from itemix.errors import InputError
from itemix.inference.positivity import PositivityCheck, compute_floor
from itemix.inference.support import Exclusion, find_supported_rows
from itemix.learners.adapters import ArmClassifier
from itemix.learners.basis import BasisEvaluator
from itemix.learners.cross_fitting import CrossFitPlan, cross_fit_user_model
from itemix.learners.knots import make_basis_functions
from itemix.learners.propensity import cross_fit_probability

MAX_UNSUPPORTED_SHARE = 0.2  # of a target; from this on, its supported part no longer resembles it
MAX_EXPLAINED_SHARE = 0.98  # of the treatment's variance, by the covariates
CONTRADICTION_Z = 5.0  # standard errors between a known propensity and the rows' arms
MIN_CONTRADICTION = 0.03  # in probability per standard deviation; a smaller error is rounding
CONTRADICTION_ROWS = 20_000  # enough to detect that error
CONTRADICTION_KNOTS = 2  # the quartiles


@dataclass(frozen=True)
class AssignmentModel:
    """Arrays have shape (rows, arms)."""

    propensity: Array  # out of fold or known, before clipping
    floors: Array  # (arms,) the least propensity that is used; zero where it is known
    has_arm: Array  # whether rows like this one occur in the arm
    exclusions: list[Exclusion]
    is_known: bool

    @property
    def clipped_propensity(self) -> Array:
        return np.clip(self.propensity, self.floors, 1 - self.floors.sum() + self.floors)


def fit_assignment(dataset: Dataset, check: PositivityCheck, propensity_model: Any = None) -> AssignmentModel:
    """Estimate or verify the propensity scores, and find the regions from which an arm is absent.

    Raises InputError if the covariates determine the treatment, or contradict a known propensity.
    """
    all_rows = np.ones(len(dataset), bool)
    known_propensity = _get_known_propensity(dataset, check.plan)
    exclusions = [
        Exclusion("treatment", arm, region)
        for arm in range(dataset.arm_count)
        for region in check.find_regions(dataset.arms == arm, all_rows)
    ]
    has_arm = _find_available_arms(exclusions, dataset)
    if known_propensity is not None:
        propensity = np.column_stack([1 - known_propensity, known_propensity])
        has_arm &= propensity > 0
        _check_overlap(dataset, np.all(has_arm, axis=1))
        return AssignmentModel(propensity, np.zeros(dataset.arm_count), has_arm, exclusions, True)

    row_mask = np.all(has_arm, axis=1)
    _check_overlap(dataset, row_mask)
    treated = dataset.arms == 1
    probability, model = cross_fit_probability(check.plan.reweight_rows(row_mask), treated)
    propensity = np.column_stack([1 - probability, probability])
    prevalences = np.bincount(dataset.arms, dataset.row_weights * row_mask) / (dataset.row_weights @ row_mask)
    floors = np.array([compute_floor(prevalence) for prevalence in prevalences])
    is_extreme = ~row_mask | (propensity < floors).any(axis=1)
    is_overlap_poor = bool(np.average(is_extreme, weights=dataset.row_weights) >= MAX_UNSUPPORTED_SHARE)
    for arm in range(dataset.arm_count):
        if tail := check.find_tail(treated, row_mask, probability, model, arm == 1, is_overlap_poor):
            exclusions.append(Exclusion("treatment", arm, tail))
    if propensity_model is not None:
        propensity = cross_fit_user_model(ArmClassifier(propensity_model), dataset, check.plan)
    propensity = np.where(has_arm, np.maximum(propensity, 1e-12), 1e-300)
    propensity /= propensity.sum(axis=1, keepdims=True)
    _check_explained_share(dataset, propensity[:, 1])
    return AssignmentModel(propensity, floors, _find_available_arms(exclusions, dataset), exclusions, False)


def _find_available_arms(exclusions: list[Exclusion], dataset: Dataset) -> Array:
    """Return the (rows, arms) mask of the arms that no exclusion removes."""
    by_arm = ([part for part in exclusions if part.arm == arm] for arm in range(dataset.arm_count))
    return np.array([find_supported_rows(parts, dataset.features) for parts in by_arm]).T


def _get_known_propensity(dataset: Dataset, plan: CrossFitPlan) -> Array | None:
    """Return the verified propensity that the user gave, or that the strata imply."""
    if dataset.known_propensity is not None:
        _check_known_propensity(dataset, plan, dataset.known_propensity, "The known propensity")
    if dataset.strata is None:
        return dataset.known_propensity
    weights = dataset.row_weights
    shares = np.bincount(dataset.strata, weights * dataset.arms) / np.bincount(dataset.strata, weights)
    _check_known_propensity(dataset, plan, shares[dataset.strata], "Randomisation within the strata")
    return shares[dataset.strata]


def _check_known_propensity(dataset: Dataset, plan: CrossFitPlan, propensity: Array, subject: str) -> None:
    """Raise InputError if a constant, the propensity or a function of one column predicts t - propensity."""
    row_index = plan.select_subsample(CONTRADICTION_ROWS)
    sample = replace(plan.train, clusters=plan.fold_units)[row_index]
    propensity = propensity[row_index]
    storable = plan.find_storable_columns()
    functions = make_basis_functions(list(sample.z[storable]), CONTRADICTION_KNOTS, 0.5)
    predictors = np.vstack([propensity, BasisEvaluator(sample.z[storable]).evaluate_float32(functions)])
    predictors -= predictors.mean(axis=1, keepdims=True)
    predictors /= np.maximum(predictors.std(axis=1, keepdims=True), 1e-9)
    predictors = np.vstack([np.ones(len(sample)), predictors])

    def compute_z_scores(weights: Array) -> Array:
        scores = sample.sum_by_cluster(predictors * (weights * (sample.t - propensity) / weights.sum()))
        gaps = np.abs(scores.sum(axis=1))
        variances = np.maximum(scores.var(axis=1) * scores.shape[1], 1e-300)
        return gaps / np.sqrt(variances) * (gaps > MIN_CONTRADICTION)

    # Sample weights may correct for sampling that depends on the arm, or may be irrelevant to it.
    z_scores = min(compute_z_scores(np.ones(len(sample))), compute_z_scores(sample.weights), key=np.max)
    if z_scores.max() <= CONTRADICTION_Z:
        return
    evidence = f"it has a mean of {propensity.mean():.0%}, but {sample.t.mean():.0%} of the rows are treated"
    if z_scores[1] > CONTRADICTION_Z:
        evidence = "the treated share does not follow it, as if it were another arm's or another column"
    elif z_scores[0] <= CONTRADICTION_Z:
        column = storable[functions[int(z_scores.argmax()) - 2].column]
        name = dataset.feature_sources[plan.standardizer.columns[column]]
        evidence = f"{name!r} predicts the treatment beyond it"
    raise InputError(
        f"{subject} is contradicted by the data: {evidence}. Correct it, name the clusters"
        " if whole groups were assigned, or leave it out so that the propensity is estimated."
    )


def _check_overlap(dataset: Dataset, row_mask: Array) -> None:
    """Raise InputError if the masked rows leave an arm next to empty."""
    counts = np.bincount(dataset.arms[row_mask], minlength=dataset.arm_count)
    if not row_mask.all() and counts.min() < MIN_LEAF_SIZE:
        raise InputError(
            "Positivity violation: the covariates or strata determine the treatment, so its effect cannot be"
            " told from theirs. If whole groups were assigned, name them as the clusters."
        )


def _check_explained_share(dataset: Dataset, propensity: Array) -> None:
    """Raise InputError if the propensity explains nearly all of the treatment's variance."""
    t, weights = dataset.arms, dataset.row_weights
    explained = 1 - np.average((t - propensity) ** 2, weights=weights) / np.cov(t, aweights=weights, ddof=0)
    if explained > MAX_EXPLAINED_SHARE:
        raise InputError(
            f"Positivity violation: the covariates explain {explained:.1%} of the variance of the treatment"
            f" (maximum {MAX_EXPLAINED_SHARE:.0%}). If whole groups were assigned, name them as the clusters."
        )
