"""From the shrunk means to the CATE model, whose effects average to the doubly robust estimate."""

from dataclasses import dataclass, replace

import numpy as np

from itemix.arrays import Array
from itemix.cate.effect_model import CateModel, ExpansionCateModel
from itemix.cate.mean_model import MeanModel
from itemix.cate.residual_fitting import find_highest_values
from itemix.cate.residuals import ResidualModel
from itemix.cate.shrinkage import CateShrinkage
from itemix.inference.policy import OutOfFoldEffects
from itemix.inference.scores import Score
from itemix.learners.basis import BasisExpansion, make_linear_terms, sum_expansions
from itemix.learners.cross_fitting import CrossFitPlan, Predictor

# Standard errors. A term is selected from about 3.3 of them, so one that was not lies within twice this.
UNDETECTED_STD = 1.6
LIMIT_ITER = 6  # each closes the gap by the share of rows that no limit affects
MAX_COVARIANCE_RANK = 20  # directions in which the error varies between rows; the rest counts as shared
# Standard deviations. Far too small to see, but a regression on an exactly constant effect is singular.
TIE_BREAKING_SLOPE = 1e-8
RANGE_RESOLUTION = 0.5  # standard deviations, so that the stored range discloses no extreme outcome


@dataclass(frozen=True)
class EffectFit:
    """The parts of the effect that do not depend on the target."""

    plan: CrossFitPlan  # on the storable columns
    row_index: Array  # a sample of the rows, with or without an outcome, in random order
    mean_model: MeanModel
    shrinkage: CateShrinkage
    is_heterogeneous: bool
    contrast: Array  # the change in each arm's mean that raises the effect by 1 and keeps the overall mean


def calibrate_cate_to_ate(fit: EffectFit, score: Score, residual_model: ResidualModel) -> ExpansionCateModel:
    """Return the model whose effects average to the score's. They are constant unless the test rejected."""
    plan, contrast = fit.plan, fit.contrast
    outcome_std = plan.outcome_scaling.scale[0]
    shrunk = fit.shrinkage.apply(fit.mean_model.expansion, contrast)
    z = plan.train.z[:, fit.row_index]
    shares = score.target_weights[fit.row_index] / score.target_weights[fit.row_index].sum()
    average = score.estimate_average()
    ate, ate_variance = average.estimate / outcome_std, (average.std_error / outcome_std) ** 2
    covariance_factor, unexplained_variance = _factorize_covariance(shrunk, z, shares, fit.is_heterogeneous)
    expansion = replace(shrunk, coef=shrunk.coef.copy(), covariance=None)
    model = ExpansionCateModel(
        expansion if fit.is_heterogeneous else _make_effect_constant(expansion, contrast),
        covariance_factor,
        ate_variance + unexplained_variance,
        UNDETECTED_STD**2 * ate_variance,
        max(2 * min(score.design.count_arm_units()) - 2, 1),
        max(_compute_outcome_range(plan), abs(ate)) if fit.is_heterogeneous else None,
    )

    intercepts = model.expansion.coef[:, model.expansion.products.index(())]
    means = replace(model, max_effect=None).predict(plan.train.z.T)
    intercepts += contrast * (ate - np.average(means[:, 1] - means[:, 0], weights=score.target_weights))
    if fit.is_heterogeneous:  # restore what clipping to the outcome's limits takes from the average
        unclipped_ate = shares @ np.diff(model.expansion.predict(z.T))[:, 0]
        for _ in range(LIMIT_ITER):
            clipped = residual_model.clip_means(plan.unscale_outcome(model.predict(z.T)), outcome_std, False)
            intercepts += contrast * (unclipped_ate - shares @ np.diff(clipped)[:, 0] / outcome_std)
    return model


def compute_out_of_fold_effects(fit: EffectFit, score: Score, model: CateModel) -> OutOfFoldEffects:
    """Return each fold's effects, calibrated to the average of the rows that its fit saw."""
    plan = fit.plan
    row_index = fit.row_index
    folds, X = plan.folds[row_index], plan.train.z[:, row_index].T
    psi_a, psi_b, weights = (
        values[row_index] for values in (score.psi_a, score.psi_b, score.dataset.row_weights)
    )

    def predict_effects(predictor: Predictor) -> Array:
        return plan.outcome_scaling.scale[0] * np.diff(predictor.predict(X))[:, 0]

    fold_effects = []
    for fold, expansion in enumerate(fit.mean_model.fold_expansions):
        effects = predict_effects(fit.shrinkage.apply(expansion, fit.contrast, fold))
        train_weights = weights * (folds != fold)
        fold_effects.append(effects - train_weights @ (psi_b + psi_a * effects) / (train_weights @ psi_a))
    columns = plan.standardizer.columns.tolist()
    return OutOfFoldEffects(
        row_index, folds, -weights * psi_a, np.array(fold_effects), predict_effects(model), columns
    )


def _make_effect_constant(expansion: BasisExpansion, contrast: Array) -> BasisExpansion:
    """Return the expansion with the same mean in each arm, apart from slopes that break ties."""
    pooled = expansion.coef[0] - contrast[0] * (expansion.coef[1] - expansion.coef[0])
    products = [term.product for term in make_linear_terms(range(expansion.index_weights.shape[1]))]
    slopes = BasisExpansion(
        expansion.index_weights, products, np.outer(contrast, np.full(len(products), TIE_BREAKING_SLOPE))
    )
    constant = sum_expansions(
        [replace(expansion, coef=np.tile(pooled, (len(contrast), 1))), slopes], np.ones(2)
    )
    return replace(constant, covariance=None)


def _factorize_covariance(
    expansion: BasisExpansion, z: Array, shares: Array, is_heterogeneous: bool
) -> tuple[Array, float]:
    """Return a low-rank factor of the covariance of tau(x) minus its mean, and the mean variance it omits."""
    assert expansion.covariance is not None
    basis = expansion.evaluate_basis(z)
    basis_mean = basis @ shares
    centred = basis - basis_mean[:, None]
    gram = (centred * shares) @ centred.T
    eigenvalues, eigenvectors = np.linalg.eigh(expansion.covariance)
    factor = (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))).T
    variances, rotation = np.linalg.eigh(factor @ gram @ factor.T)
    if not is_heterogeneous:  # everyone gets the average, so the discarded variation adds to the error
        effect = expansion.coef[1] - expansion.coef[0]
        return factor[:0], float(np.maximum(variances, 0).sum() + effect @ gram @ effect)
    factor = rotation[:, -MAX_COVARIANCE_RANK:].T @ factor
    factor[:, expansion.products.index(())] -= factor @ basis_mean
    return factor, float(np.maximum(variances[:-MAX_COVARIANCE_RANK], 0).sum())


def _compute_outcome_range(plan: CrossFitPlan) -> float:
    """Return a lower approximation to the range of the standardised outcomes that discloses none of them."""
    has_weight = plan.train.weights > 0
    y, people = plan.train.y[has_weight], None if plan.train.people is None else plan.train.people[has_weight]
    trimmed_range = sum(find_highest_values(sign * y, people).mean() for sign in (1, -1))
    return float(max(np.floor(np.ptp(y) / RANGE_RESOLUTION) * RANGE_RESOLUTION, trimmed_range))
