"""Penalised Gaussian regressions, computed from moment matrices whose last variable is the response."""

import numpy as np

from itemix.arrays import Array, identity
from itemix.ridge import partial_out, select_ridge_penalty

LOG_2PI = float(np.log(2 * np.pi))
INFINITE_RIDGE = 1e20  # constrains a coefficient to zero
RIDGE_GRID = np.logspace(-6, 6, 97)  # eight to a decade, from no shrinkage to nearly complete shrinkage


def fit_regression(moments: Array, ridge: Array) -> tuple[Array, Array]:
    """Return the (..., q) coefficients and the log-variance that maximise the penalised likelihood.

    moments is (..., q + 1, q + 1) with the count first. ridge is (..., q + 1): its last entry is added to
    the residual sum of squares, and so bounds the variance from below.
    """
    regularized = moments + ridge[..., None] * identity(moments.shape[-1])
    cross_moments = regularized[..., :-1, -1]
    coef = np.linalg.solve(regularized[..., :-1, :-1], cross_moments[..., None])[..., 0]
    rss = np.maximum(regularized[..., -1, -1] - np.vecdot(coef, cross_moments), ridge[..., -1])
    return coef, np.log(rss / np.maximum(moments[..., 0, 0], ridge[..., -1]))


def compute_penalty(coef: Array, log_var: Array, ridge: Array) -> Array:
    """Return the (B,) ridge penalties that `fit_regression` subtracts, summed over the regressions."""
    sum_squares = np.vecdot(coef * coef, ridge[..., :-1]) + ridge[..., -1]
    return sum_scaled_squares(sum_squares, log_var)


def sum_scaled_squares(sum_squares: Array, log_var: Array) -> Array:
    """Return the (B,) sums of sum_squares / (2 variance) over all axes but the first."""
    B = len(sum_squares)
    return 0.5 * np.vecdot(sum_squares.reshape(B, -1), np.exp(-log_var).reshape(B, -1))


def build_residual_coef(coef: Array) -> Array:
    """Return v = (-coef, 1), for which v'z is the residual."""
    residual_coef = np.empty((*coef.shape[:-1], coef.shape[-1] + 1))
    residual_coef[..., -1] = 1
    np.negative(coef, out=residual_coef[..., :-1])
    return residual_coef


def build_log_density_form(v: Array, log_var: Array, log_weight: Array) -> Array:
    """Return the (..., d, d) quadratic form in z of log(weight * N(v'z; 0, variance))."""
    form = (v * (-0.5 * np.exp(-log_var))[..., None])[..., :, None] * v[..., None, :]
    form[..., 0, 0] += log_weight - 0.5 * (log_var + LOG_2PI)
    return form


def select_slope_ridge(moments: Array, ridge: Array, slope_index: slice) -> Array:
    """Return the (..., 1) penalty on the slopes that maximises the marginal likelihood, at least ridge."""
    regularized = moments + ridge[..., None] * identity(moments.shape[-1])
    regressor_index = np.arange(moments.shape[-1] - 1)
    unpenalized_index = np.delete(regressor_index, slope_index)
    order = np.r_[unpenalized_index, regressor_index[slope_index], -1]
    partial_moments = partial_out(regularized[..., order[:, None], order], len(unpenalized_index))
    degrees_of_freedom = np.maximum(moments[..., 0, 0, None] - len(unpenalized_index), 1)
    best_ridge = select_ridge_penalty(RIDGE_GRID, partial_moments, degrees_of_freedom, ridge[..., -1:])
    return np.maximum(ridge[..., slope_index.start], best_ridge)[..., None]
