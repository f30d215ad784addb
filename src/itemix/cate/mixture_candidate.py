"""The thesis's GMLR or GMLR-UC as an alternative to the stacked mean and its residual model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from itemix.arrays import Array
from itemix.cate.measurement import MeasurementModel, MixtureData
from itemix.cate.residuals import ResidualClasses
from itemix.errors import InputError
from itemix.learners.basis import BasisExpansion, Product, make_linear_terms
from itemix.mixtures.gmlr import GMLR


@dataclass(frozen=True)
class MixtureCandidate:
    """A fitted mixture in the form that the stack's results have. Its means are linear in the columns."""

    expansion: BasisExpansion
    fold_expansions: list[BasisExpansion]
    classes: list[ResidualClasses]
    log_density: Array  # of each row, out of fold


def fit_mixture_candidate(
    model: GMLR, data: MixtureData, folds: Array, fold_count: int, measurement_model: MeasurementModel | None
) -> MixtureCandidate | None:
    """Fit and cross-validate the mixture. None if it has one class, since the ridge learner is that model."""
    try:
        data.fit_mixture(model)
    except InputError:
        return None
    if model.n_components_ == 1:
        return None
    train, fitted, inputs = data.train, model.fitted_, data.make_inputs()
    fold_thetas = model.refit_on_subsets(folds != np.arange(fold_count)[:, None])
    log_density = np.empty(len(train))
    for fold, theta in enumerate(fold_thetas):
        in_fold = folds == fold
        densities = [
            arm.marginalize().pdf(train.y[in_fold])
            for arm in fitted.predict_arms(inputs[in_fold], theta[None])
        ]
        log_density[in_fold] = np.log(np.choose(train.t[in_fold], densities) + 1e-300)

    column_count = len(train.z)
    unit_points = data.make_inputs(
        np.eye(column_count, 1 + column_count, 1)
    )  # the origin, then each unit vector
    arms, *fold_arms = (
        fitted.predict_arms(unit_points, theta[None]) for theta in (fitted.theta[0], *fold_thetas)
    )
    coef, *fold_coefs = (
        np.stack([_convert_to_coefficients(arm.marginalize().mean()) for arm in fit])
        for fit in (arms, *fold_arms)
    )
    jackknife_covariance = np.atleast_2d(np.cov(np.diff(fold_coefs, axis=1)[:, 0].T, ddof=0)) * (
        fold_count - 1
    )
    factor_effects = [np.zeros((len(arm.weights), 1)) for arm in arms]
    if measurement_model is not None:
        factor_effects = _rotate_factor_effects(model, measurement_model)
    classes = [
        ResidualClasses(
            arm.weights[:, 0],
            _convert_to_coefficients(arm.means) - mean,
            arm.marginalize().stds[:, 0],
            effects,
        )
        for arm, mean, effects in zip(arms, coef, factor_effects, strict=True)
    ]
    no_index = np.empty((0, column_count))
    products: list[Product] = [(), *(term.product for term in make_linear_terms(range(column_count)))]
    return MixtureCandidate(
        BasisExpansion(no_index, products, coef, jackknife_covariance),
        [BasisExpansion(no_index, products, fold_coef) for fold_coef in fold_coefs],
        classes,
        log_density,
    )


def _convert_to_coefficients(values: Array) -> Array:
    """Return the intercept and slopes of a linear function, from its values at the unit points."""
    return np.concatenate([values[..., :1], values[..., 1:] - values[..., :1]], axis=-1)


def _rotate_factor_effects(model: Any, measurement_model: MeasurementModel) -> list[Array]:
    """Return each arm's factor effects in the measurement model's rotation of the factors."""
    loadings = measurement_model.loadings
    rotation = np.linalg.lstsq(model.loadings_.reshape(loadings.shape), loadings, rcond=None)[0]
    return [effects.reshape(len(effects), -1) @ rotation for effects in model.factor_effects_]
