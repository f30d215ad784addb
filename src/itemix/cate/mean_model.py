"""The conditional means from which the effect starts: the stack refitted to all rows, with a covariance."""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array, map_parallel
from itemix.learners.basis import (
    BasisEvaluator,
    BasisExpansion,
    BasisFunction,
    Shape,
    Term,
    align_expansions,
    sum_expansions,
)
from itemix.learners.cross_fitting import CrossFitPlan
from itemix.learners.mars import MARSRegressor
from itemix.learners.ridge import RidgeRegressor
from itemix.learners.single_index import MAX_PENALTY, SingleIndexRegressor
from itemix.learners.stacking import CANDIDATE_NAMES, CandidateRegressors, StackedRegressor
from itemix.learners.training import EPSILON, TrainingSet

REFIT_MULTIPLE = 10  # times as many rows fit the terms as selected them


@dataclass(frozen=True)
class MeanModel:
    """Each arm's mean in standard units, on the storable columns."""

    expansion: BasisExpansion  # from all the rows
    fold_expansions: list[BasisExpansion]
    out_of_fold_means: Array  # (rows, arms), with any adjustments
    learner_weights: dict[str, float]


def refit_stack(stack: StackedRegressor, plan: CrossFitPlan, storable_columns: Array) -> MeanModel:
    """Refit every candidate's terms. The covariance includes the disagreement between the candidates."""
    train = plan.train[plan.select_subsample(REFIT_MULTIPLE * plan.search_size, plan.train.t)]
    candidates = CandidateRegressors(select_terms=False).fit_training_set(train)
    index_weights = candidates.index_weights_
    shared_index, *arm_indices = (
        _linearize_index_model(model, train, column, index_weights)
        for column, model in enumerate(candidates.index_models_, len(train.z))
    )
    expansions = [
        _refit_terms(candidates.ridge_, train, index_weights),
        shared_index,
        sum_expansions(arm_indices, np.ones(train.arm_count)),
        *map_parallel(lambda fold: _refit_terms(fold.mars_, train, index_weights), stack.fold_candidates_),
    ]
    weights = np.r_[stack.weights_[:-1], np.full(plan.fold_count, stack.weights_[-1] / plan.fold_count)]
    products, coefs, covariance = align_expansions(expansions, weights)
    mean_coef = np.tensordot(weights, coefs, 1)
    deviations = np.diff(coefs - mean_coef, axis=1)[:, 0]
    expansion = BasisExpansion(
        index_weights, products, mean_coef, covariance + (deviations.T * weights) @ deviations
    )
    return MeanModel(
        expansion.select_columns(storable_columns),
        [model.select_columns(storable_columns) for model in stack.fold_models_],
        plan.predict_outcome(stack.fold_models_),
        dict(zip(CANDIDATE_NAMES, stack.weights_.tolist(), strict=True)),
    )


def _refit_terms(
    learner: RidgeRegressor | MARSRegressor, train: TrainingSet, index_weights: Array
) -> BasisExpansion:
    """Return the penalised least-squares fit of the learner's terms, with its sandwich covariance."""
    design = train.make_design(BasisEvaluator(train.z, index_weights), learner.terms_)
    y = train.y * train.sqrt_weights
    gram_inverse = np.linalg.inv(design @ design.T + np.diag(learner.penalties_ + EPSILON))
    coef = gram_inverse @ (design @ y)
    covariance = _compute_sandwich(train, design, gram_inverse, y - coef @ design, learner.penalties_)
    return BasisExpansion.from_terms(index_weights, learner.terms_, coef, train.arm_count, covariance)


def _linearize_index_model(
    model: SingleIndexRegressor, train: TrainingSet, column: int, index_weights: Array
) -> BasisExpansion:
    """Return the fit with a delta-method covariance, on the terms that changes in c and the weights add."""
    terms, coef = model.get_terms(column)
    slopes = [BasisFunction(column, Shape.EXPONENTIAL_SLOPE, rate) for rate in model.links_[:, 2].tolist()]
    arm_slopes = list(zip(model.patterns_, slopes, strict=True))
    is_free = model.penalties_ < MAX_PENALTY
    free_columns = [BasisFunction(int(j), Shape.LINEAR) for j in model.active_columns_[is_free]]
    terms += [Term(pattern, (slope, BasisFunction(column, Shape.LINEAR))) for pattern, slope in arm_slopes]
    link_count = len(terms)
    terms += [Term(pattern, (slope, linear)) for pattern, slope in arm_slopes for linear in free_columns]
    # Each parameter's loading on each term: an index weight moves every arm, each by its own b.
    loadings = np.zeros((link_count + len(free_columns), len(terms)))
    loadings[:link_count, :link_count] = np.eye(link_count)
    loadings[link_count:, link_count:] = np.kron(model.links_[:, 1], np.eye(len(free_columns)))
    values = train.make_design(BasisEvaluator(train.z, index_weights), terms)
    coef = np.pad(coef, (0, len(terms) - len(coef)))
    design = loadings @ values
    residuals = (
        train.y * train.sqrt_weights * np.isin(train.arm_count + train.t, model.patterns_) - coef @ values
    )
    penalties = np.r_[np.zeros(link_count - len(slopes)), np.ones(len(slopes)), model.penalties_[is_free]]
    gram_inverse = np.linalg.inv(design @ design.T + np.diag(penalties + EPSILON))
    covariance = loadings.T @ _compute_sandwich(train, design, gram_inverse, residuals, penalties) @ loadings
    return BasisExpansion.from_terms(index_weights, terms, coef, train.arm_count, covariance)


def _compute_sandwich(
    train: TrainingSet, design: Array, gram_inverse: Array, residuals: Array, penalties: Array
) -> Array:
    """Return a cluster-robust covariance. The pooled variance stands in for leverage and shrinkage."""
    influence = gram_inverse @ design
    leverage = np.vecdot(influence.T, design.T)
    variance = residuals @ residuals / max(len(train) - leverage.sum(), 1)
    scores = train.sum_by_cluster(influence * residuals)
    return scores @ scores.T + variance * (
        (influence * leverage) @ influence.T + (gram_inverse * penalties) @ gram_inverse
    )
