"""Least squares, and the kernel estimators that the thesis reviews."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression, LogisticRegression

from itemix.arrays import Array
from itemix.baselines.prediction import Prediction
from itemix.scaling import standardize_columns

MIN_PROPENSITY = 0.01  # caps the inverse probability weights at 100
BANDWIDTHS = np.geomspace(0.15, 5, 15)  # in standard deviations: from nearest neighbours to a constant fit
MIN_LOG_KERNEL = -25  # keeps the kernel weights of an isolated point from underflowing to zero


def fit_least_squares(y: Array, t: Array, x: Array) -> Prediction:
    """Estimate the CATE with a linear regression in each arm.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Observed outcome.
    t : ndarray of bool, shape (n_samples,)
        Treatment indicator.
    x : ndarray of shape (n_samples, n_features)
        Covariates.

    Returns
    -------
    Prediction
        The CATE and each arm's mean outcome at `x`.
    """
    control, treated = (LinearRegression().fit(x[arm_mask], y[arm_mask]).predict(x) for arm_mask in (~t, t))
    return Prediction.from_means(control, treated)


def fit_kernel_ipw(y: Array, t: Array, x: Array) -> Prediction:
    """Estimate the CATE by kernel regression of the inverse-probability-weighted outcome (equation 1.9).

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Observed outcome.
    t : ndarray of bool, shape (n_samples,)
        Treatment indicator.
    x : ndarray of shape (n_samples, n_features)
        Covariates.

    Returns
    -------
    Prediction
        The CATE at `x`.
    """
    return Prediction(_fit_kernel_regression(y * _compute_signed_ipw_weights(t, x), x))


def fit_kernel_doubly_robust(y: Array, t: Array, x: Array) -> Prediction:
    """Estimate the CATE by kernel regression of the AIPW score (equation 1.12).

    The outcome model is a linear regression in each arm.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Observed outcome.
    t : ndarray of bool, shape (n_samples,)
        Treatment indicator.
    x : ndarray of shape (n_samples, n_features)
        Covariates.

    Returns
    -------
    Prediction
        The CATE at `x`.
    """
    linear = fit_least_squares(y, t, x)
    scores = linear.effect + _compute_residuals(linear, y, t) * _compute_signed_ipw_weights(t, x)
    return Prediction(_fit_kernel_regression(scores, x))


def condition_on_observed_outcome(prediction: Prediction, y: Array, t: Array, x: Array) -> Array:
    """Predict each unit's effect from its CATE and its outcome residual (equation 1.13).

    Parameters
    ----------
    prediction : Prediction
        A baseline's result at `x`. If it has no `means`, the residuals are those of least squares.
    y : ndarray of shape (n_samples,)
        Observed outcome.
    t : ndarray of bool, shape (n_samples,)
        Treatment indicator.
    x : ndarray of shape (n_samples, n_features)
        Covariates.

    Returns
    -------
    ndarray of shape (n_samples,)
        Predicted Y(1) - Y(0).
    """
    outcome_prediction = fit_least_squares(y, t, x) if prediction.means is None else prediction
    residuals = _compute_residuals(outcome_prediction, y, t)
    return prediction.effect + np.where(t, residuals, -residuals)


def _compute_residuals(prediction: Prediction, y: Array, t: Array) -> Array:
    """Return y minus the mean that `prediction` has for the observed arm t."""
    assert prediction.means is not None
    return y - np.choose(t, prediction.means)


def _compute_signed_ipw_weights(t: Array, x: Array) -> Array:
    """Return 1 / e(x) for treated units and -1 / (1 - e(x)) for controls, with a logistic propensity e."""
    propensity = LogisticRegression(C=100).fit(x, t).predict_proba(x)[:, 1]
    propensity = np.clip(propensity, MIN_PROPENSITY, 1 - MIN_PROPENSITY)
    return np.where(t, 1 / propensity, -1 / (1 - propensity))


def _fit_kernel_regression(response: Array, x: Array) -> Array:
    """Return the Nadaraya-Watson fit of `response` on x, with a leave-one-out choice of bandwidth."""
    standardized = standardize_columns(x)
    distances = cdist(standardized, standardized, "sqeuclidean").astype(np.float32)  # for a faster exp
    loo_errors, fits = [], []
    for bandwidth in BANDWIDTHS:
        kernel = np.exp(np.maximum(distances * float(-0.5 / bandwidth**2), MIN_LOG_KERNEL))
        np.fill_diagonal(kernel, 0)
        weighted_sums = kernel @ response.astype(np.float32)
        total_weights = kernel.sum(axis=1).astype(float)
        loo_predictions = weighted_sums / total_weights
        loo_errors.append(np.mean((response - loo_predictions) ** 2))
        fits.append((weighted_sums + response) / (total_weights + 1))
    return fits[np.argmin(loo_errors)]
