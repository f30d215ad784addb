"""An outcome with any distribution, as a nondecreasing function of a standard normal score.

The score is the probit of the outcome's rank. It can carry a correlation whether the outcome is skewed,
zero-inflated, a count or binary.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr, ndtri

from itemix.arrays import Array
from itemix.distributions.normal_mixture import check_probability

MAX_SCORE = 8.0  # a larger score has a probability under 1e-15
LOOKUP_SIZE = 4096  # resolves a score to 0.002, and is much faster than a binary search
EPSILON = 1e-16  # a difference of two CDF values is not resolved below this
QUADRATURE_NODES = ndtri((np.arange(512) + 0.5) / 512)[:, None]  # give a moment to three digits


@dataclass(frozen=True)
class QuantileTransform:
    """A nondecreasing function of a score: piecewise linear, or a step function if values has one more."""

    knots: Array
    values: Array

    @property
    def is_discrete(self) -> bool:
        return len(self.values) > len(self.knots)

    def transform(self, scores: Array) -> Array:
        """Return the function's values at the scores."""
        index = scores * (LOOKUP_SIZE / (2 * MAX_SCORE)) + LOOKUP_SIZE / 2
        return self._lookup_table.take(index.astype(np.intp), mode="clip")

    def inverse_transform(self, value: Array) -> Array:
        """Return the largest score at which the function is at most value."""
        if self.is_discrete:
            return np.r_[-np.inf, self.knots, np.inf][np.searchsorted(self.values, value, side="right")]
        return np.interp(value, self.values, self.knots, left=-np.inf, right=np.inf)

    @cached_property
    def _lookup_table(self) -> Array:
        """The function's values at the midpoints of LOOKUP_SIZE equal intervals of the score."""
        scores = np.linspace(-MAX_SCORE, MAX_SCORE, LOOKUP_SIZE, endpoint=False) + MAX_SCORE / LOOKUP_SIZE
        if self.is_discrete:
            return self.values[np.searchsorted(self.knots, scores)]
        return np.interp(scores, self.knots, self.values)


@dataclass(frozen=True)
class TransformedNormal:
    """An `OutcomeDistribution`: location + scale * quantile_transform(shift + score), clipped to limits."""

    quantile_transform: QuantileTransform
    location: Array  # (n_rows,), as are scale and shift
    scale: Array
    shift: Array
    lower_limit: float = -np.inf
    is_integer: bool = False  # whether the outcome is rounded
    upper_limit: float = np.inf

    def __getitem__(self, row_index: slice | Array) -> "TransformedNormal":
        location, scale, shift = self.location[row_index], self.scale[row_index], self.shift[row_index]
        return replace(self, location=location, scale=scale, shift=shift)

    @property
    def is_discrete(self) -> bool:
        return self.quantile_transform.is_discrete

    def transform(self, scores: Array | float) -> Array:
        """Return the outcomes at the scores, which broadcast against the rows."""
        values = self.quantile_transform.transform(self.shift + scores)
        values *= self.scale
        values += self.location
        if self.is_integer:
            return np.rint(values, out=values)
        return np.clip(values, self.lower_limit, self.upper_limit, out=values)

    def inverse_transform(self, value: ArrayLike) -> Array:
        """Return the largest score at which each row's outcome is at most value."""
        value = np.asarray(value, dtype=float)
        unrounded = np.floor(value) + 0.499 if self.is_integer else value
        standardized = (unrounded - self.location) / self.scale
        scores = self.quantile_transform.inverse_transform(standardized) - self.shift
        scores = np.where(value >= self.upper_limit, np.inf, scores)
        return np.where(value < self.lower_limit, -np.inf, scores)

    def cdf(self, value: ArrayLike) -> Array:
        """Return P(Y <= value)."""
        return ndtr(self.inverse_transform(value))

    def compute_strict_cdf(self, value: ArrayLike) -> Array:
        """Return P(Y < value)."""
        value = np.asarray(value, dtype=float)
        return self.cdf(value - 1e-9 * (np.abs(value) + self.scale))

    def pdf(self, value: ArrayLike) -> Array:
        """Return the density at value or, for a discrete outcome, its probability."""
        if self.is_discrete:
            return (self.cdf(value) - self.compute_strict_cdf(value)).round(7)
        step = 1e-4 * self.scale
        return (self.cdf(np.add(value, step)) - self.cdf(value)) / step

    def logpdf(self, value: Array) -> Array:
        """Return the log density of each row's value, or the log probability of a limit that it reaches.

        A discrete outcome has the log probability of the nearest support point.
        """
        knots, values = self.quantile_transform.knots, self.quantile_transform.values
        standardized = (np.clip(value, self.lower_limit, self.upper_limit) - self.location) / self.scale
        if self.is_discrete:
            index = np.searchsorted((values[:-1] + values[1:]) / 2, standardized)
            edges = np.r_[-np.inf, knots, np.inf]
            probability = ndtr(edges[index + 1] - self.shift) - ndtr(edges[index] - self.shift)
            return np.log(np.maximum(probability, EPSILON))
        index = np.searchsorted(values[1:-1], standardized)  # the end segments extrapolate
        slope = (np.diff(knots) / np.maximum(np.diff(values), EPSILON))[index]
        score = knots[index] + slope * (standardized - values[index]) - self.shift
        log_density = np.log(slope / (self.scale * np.sqrt(2 * np.pi))) - score**2 / 2
        limit_masks = [value <= self.lower_limit, value >= self.upper_limit]
        return np.select(limit_masks, [log_ndtr(score), log_ndtr(-score)], log_density)

    def ppf(self, q: float) -> Array:
        """Return the (n_rows,) quantiles at probability q."""
        check_probability(q)
        return self.transform(ndtri(q))

    def mean(self) -> Array:
        """Return the (n_rows,) means."""
        return self._compute_moment(1)

    def std(self) -> Array:
        """Return the (n_rows,) standard deviations."""
        return np.sqrt(np.maximum(self._compute_moment(2) - self._compute_moment(1) ** 2, 0))

    def _compute_moment(self, order: int) -> Array:
        """Return the (n_rows,) values of E[Y^order]."""
        if not self.is_discrete:
            total = sum((self.transform(node) ** order for node in QUADRATURE_NODES), np.zeros(1))
            return total / len(QUADRATURE_NODES)
        powers = (self.location + self.scale * self.quantile_transform.values[:, None]) ** order
        survival = ndtr(self.shift - self.quantile_transform.knots[:, None])
        return powers[0] + (np.diff(powers, axis=0) * survival).sum(axis=0)
