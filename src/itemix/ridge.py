"""Regression on moment matrices: partialling out variables, and selecting a ridge penalty."""

import numpy as np

from itemix.arrays import Array, identity

TIE_DECIMALS = 6  # of a log-likelihood, so that rounding error on another processor cannot break a tie


def partial_out(moments: Array, count: int, ridge: Array | float = 0.0) -> Array:
    """Return the moments of the other variables' residuals on the first count: a Schur complement."""
    regressor_moments = moments[..., :count, :count] + ridge * identity(count)
    cross_moments = moments[..., :count, count:]
    return moments[..., count:, count:] - cross_moments.mT @ np.linalg.solve(regressor_moments, cross_moments)


def select_ridge_penalty(penalties: Array, moments: Array, n: Array | float, min_rss: Array | float) -> Array:
    """Return the penalty with the highest marginal likelihood, from moments of n rows with the response last.

    Under slopes ~ N(0, variance / penalty), it has a closed form in the eigenvalues of the regressors'
    moments. min_rss bounds the residual sum of squares from below.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(moments[..., :-1, :-1])
    eigenvalues = np.maximum(eigenvalues, 0)[..., None, :]
    explained = (moments[..., -1:, :-1] @ eigenvectors) ** 2 / (eigenvalues + penalties[:, None])
    rss = np.maximum(moments[..., -1, -1, None] - explained.sum(axis=-1), min_rss)
    log_evidence = -np.log1p(eigenvalues / penalties[:, None]).sum(axis=-1) - n * np.log(rss)
    return penalties[log_evidence.round(TIE_DECIMALS).argmax(axis=-1)]
