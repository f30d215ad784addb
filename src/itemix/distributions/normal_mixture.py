"""A univariate Gaussian mixture for each row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp, ndtr, ndtri, softmax

from itemix.arrays import Array
from itemix.errors import InputError

QUANTILE_TOL = 1e-7  # relative to the bracket, and on the probit scale: far less than sampling error
BRACKET = (-0.01, 1.01)  # slightly wider than the components' quantiles, to allow for rounding
MIN_PROBABILITY = 1e-15  # keeps the probit finite


@dataclass(frozen=True)
class NormalMixture:
    """An `OutcomeDistribution` with (n_components, n_rows) weights, means and standard deviations."""

    weights: Array
    means: Array
    stds: Array

    def __getitem__(self, row_index: slice | Array) -> "NormalMixture":
        return NormalMixture(self.weights[:, row_index], self.means[:, row_index], self.stds[:, row_index])

    def mean(self) -> Array:
        """Return the (n_rows,) means."""
        return (self.weights * self.means).sum(axis=0)

    def std(self) -> Array:
        """Return the (n_rows,) standard deviations."""
        return np.sqrt((self.weights * (self.stds**2 + (self.means - self.mean()) ** 2)).sum(axis=0))

    def cdf(self, value: ArrayLike) -> Array:
        """Return P(Y <= value). value broadcasts against the rows."""
        return (self.weights * ndtr(self._standardize(value))).sum(axis=-2)

    def pdf(self, value: ArrayLike) -> Array:
        """Return the density at value, which broadcasts against the rows."""
        densities = np.exp(-0.5 * self._standardize(value) ** 2) / (self.stds * np.sqrt(2 * np.pi))
        return (self.weights * densities).sum(axis=-2)

    def logpdf(self, value: Array) -> Array:
        """Return the log density at value, without underflow in the tails."""
        coefficients = self.weights / (self.stds * np.sqrt(2 * np.pi))
        return logsumexp(-0.5 * self._standardize(value) ** 2, b=coefficients, axis=-2)

    def ppf(self, q: float) -> Array:
        """Return the (n_rows,) quantiles at probability q."""
        check_probability(q)
        component_quantiles = self.means + self.stds * ndtri(q)
        return invert_cdf(lambda value, row_index: self[row_index].cdf(value), q, component_quantiles)

    def compute_responsibilities(self, value: ArrayLike) -> Array:
        """Return the (n_components, n_rows) posterior probabilities of the components at value."""
        with np.errstate(divide="ignore"):
            return softmax(np.log(self.weights / self.stds) - 0.5 * self._standardize(value) ** 2, axis=-2)

    def _standardize(self, value: ArrayLike) -> Array:
        """Return the (..., n_components, n_rows) z-scores of value."""
        return (np.atleast_1d(np.asarray(value, dtype=float))[..., None, :] - self.means) / self.stds


def check_probability(q: float) -> None:
    """Raise InputError unless q is a scalar in (0, 1)."""
    if np.ndim(q) or not 0 < q < 1:
        raise InputError(f"q must be one number strictly between 0 and 1, not {q}.")


def invert_cdf(cdf: Callable[[Array, Array], Array], q: float, component_quantiles: Array) -> Array:
    """Solve cdf(value, row_index) = q in each row, between the (n_components, n_rows) quantiles."""
    low = component_quantiles.min(axis=0)
    high = component_quantiles.max(axis=0)
    if len(component_quantiles) == 1 or not len(low):
        return low
    from scipy.optimize.elementwise import find_root  # a slow import that fitting does not need

    width = high - low

    def compute_probit_error(fraction: Array, row_index: Array) -> Array:
        # Nearly linear in fraction, so the solver needs few evaluations.
        probability = cdf(low[row_index] + fraction * width[row_index], row_index)
        return ndtri(np.clip(probability, MIN_PROBABILITY, 1 - MIN_PROBABILITY)) - ndtri(q)

    tolerances = {"xatol": QUANTILE_TOL, "fatol": QUANTILE_TOL}
    solution = find_root(compute_probit_error, BRACKET, args=(np.arange(len(low)),), tolerances=tolerances)
    return low + np.nan_to_num(solution.x) * width  # NaN means that the components coincide
