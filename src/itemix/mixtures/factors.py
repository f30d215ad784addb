"""The factor model of the measurements: the factors' posterior, and goodness of fit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from itemix.arrays import Array

MAX_FACTORS = 4  # distinguishing more takes about a dozen measurements
MAX_SRMR = 0.08  # the conventional cutoff (Hu and Bentler 1999)
FIT_TEST_LEVEL = 0.05  # the conventional significance level
MIN_LOG_DETERMINANT = -700  # keeps the test statistic finite if the sample covariance is singular


@dataclass(frozen=True)
class FactorFit:
    """Goodness of fit of the factor model to the measurements conditional on x, on complete rows.

    Attributes
    ----------
    n_rows : int
        Effective number of rows that have every measurement.
    n_factors : int
        Number of factors.
    explained : list of float
        Each measurement's communality: the proportion of its variance that is due to the factors.
    reliability : float
        Proportion of the factors' variance that the measurements recover.
    srmr, rmsea, p_value : float or None
        Standardised root mean square residual, root mean square error of approximation, and p-value of
        the likelihood-ratio test. None if the model is saturated or there are too few complete rows.
    """

    n_rows: int
    n_factors: int
    explained: list[float]
    reliability: float
    srmr: float | None
    rmsea: float | None
    p_value: float | None

    @classmethod
    def from_arrays(
        cls, loadings: Array, noise_variances: Array, covariance: Array, n: float, n_regressors: int
    ) -> "FactorFit":
        """Compare (Q, L) loadings with the measurements' (Q, Q) residual covariance on n rows."""
        Q, L = loadings.shape
        common_variances = (loadings**2).sum(axis=1)
        communalities = common_variances / (common_variances + noise_variances)
        posterior_covariance = np.linalg.inv(np.eye(L) + (loadings.T / noise_variances) @ loadings)
        reliability = float(1 - np.trace(posterior_covariance) / L)
        summary = (round(n), L, communalities.tolist(), reliability)
        degrees_of_freedom = count_degrees_of_freedom(Q, L)
        if not degrees_of_freedom or n <= n_regressors + Q:
            return cls(*summary, None, None, None)
        implied_covariance = loadings @ loadings.T + np.diag(noise_variances)
        ratio = np.linalg.solve(implied_covariance, covariance)
        statistic = n * (np.trace(ratio) - max(np.linalg.slogdet(ratio)[1], MIN_LOG_DETERMINANT) - Q)
        stds = np.sqrt(np.diag(covariance))
        residuals = ((covariance - implied_covariance) / np.outer(stds, stds))[np.triu_indices(Q)]
        srmr = float(np.sqrt(np.mean(residuals**2)))
        rmsea = float(np.sqrt(max(statistic / degrees_of_freedom - 1, 0) / n))
        return cls(*summary, srmr, rmsea, float(chdtrc(degrees_of_freedom, statistic)))

    @property
    def poor(self) -> bool:
        """Whether the SRMR exceeds its cutoff and the likelihood-ratio test rejects the model."""
        if self.srmr is None or self.p_value is None:
            return False
        return self.srmr > MAX_SRMR and self.p_value < FIT_TEST_LEVEL


def count_degrees_of_freedom(Q: int, L: int) -> float:
    """Return Ledermann's count for Q measurements of L factors. It is negative if they are unidentified."""
    return ((Q - L) ** 2 - (Q + L)) / 2 if L < Q else -1


def compute_factor_posterior(
    loadings: Array, noise_variances: Array, residuals: Array, prior_covariance: Array | None = None
) -> tuple[Array, Array]:
    """Return the factors' (B, L, n_rows) mean and (B, n_rows or 1, L, L) covariance, for a zero prior mean.

    loadings is (B, Q, L) and noise_variances (B, Q). residuals is (B, Q, n_rows), with NaN where missing.
    """
    is_observed = ~np.isnan(residuals[0])
    L = loadings.shape[-1]
    patterns, pattern_index = (
        (is_observed[:, :1].T, slice(None))
        if (is_observed == is_observed[:, :1]).all()
        else np.unique(is_observed.T, axis=0, return_inverse=True)
    )
    weighted_loadings = (loadings / noise_variances[..., None]).mT
    prior_precision = np.eye(L) if prior_covariance is None else np.linalg.inv(prior_covariance)[:, None]
    precision = prior_precision + (weighted_loadings[:, None] * patterns[:, None]) @ loadings[:, None]
    covariance = np.linalg.inv(precision)[:, pattern_index]
    information = weighted_loadings @ np.where(is_observed, residuals, 0)
    return np.vecdot(covariance, information.mT[:, :, None]).mT, covariance
