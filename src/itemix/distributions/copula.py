"""The distribution of Y(1) - Y(0) for non-normal outcomes, under a Gaussian copula.

It is computed on a Fibonacci lattice of pairs of ranks. So probabilities are multiples of 1/144, and every
effect is the difference of two values in the outcome's support.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from itemix.arrays import Array, check_level, map_blocks
from itemix.distributions.class_pairs import compute_covariance
from itemix.distributions.distribution import EffectDistribution
from itemix.distributions.normal_mixture import check_probability
from itemix.distributions.quantile_transform import MAX_SCORE, TransformedNormal
from itemix.errors import InputError

LATTICE_SIZE, LATTICE_GENERATOR = 144, 89  # consecutive Fibonacci numbers give the lowest discrepancy
RANKS = ((np.arange(LATTICE_SIZE) + 0.5) / LATTICE_SIZE)[:, None]
INDEPENDENT_SCORES = ndtri(RANKS[np.arange(LATTICE_SIZE) * LATTICE_GENERATOR % LATTICE_SIZE])
RHO_GRID = (-1.0, -0.8, -0.45, 0.0, 0.45, 0.8, 1.0)  # denser where the extrema change fastest
BOUND_SCORES = np.linspace(-3.3, 3.3, 34)[:, None]  # a step of 0.2 locates an extremum to about 0.001
BLOCK_ROWS = 256  # so that their lattice stays in cache
MIN_POINT_MASS = 1e-6  # a smaller jump of the CDF is rounding error


@dataclass(frozen=True, eq=False)
class CopulaEffectDistribution(EffectDistribution):
    """An `EffectDistribution` with non-normal marginals.

    control and treated have one class each, and determine only the copula's correlation.
    """

    marginals: tuple[TransformedNormal, TransformedNormal] = field(kw_only=True)

    def __getitem__(self, row_index: slice | Array) -> Self:
        marginals = self.marginals[0][row_index], self.marginals[1][row_index]
        return replace(super().__getitem__(row_index), marginals=marginals)

    def outcome(self, arm: int) -> TransformedNormal:
        return self.marginals[arm]

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        check_level(level, "level")
        tail_count = int(LATTICE_SIZE * (1 - level) / 2)
        order_index = [tail_count, -1 - tail_count]

        def compute_limits(block: slice) -> Array:
            limits = [np.sort(effects.T)[:, order_index].T for effects in self[block]._generate_effects()]
            low, high = np.stack(limits, axis=1)
            return np.stack([low.min(axis=0), high.max(axis=0)])

        low, high = map_blocks(compute_limits, len(self), BLOCK_ROWS)
        return low, high

    def cdf_range(self, value: float) -> tuple[Array, Array]:
        def compute_limits(block: slice) -> Array:
            counts = [(effects <= value).sum(axis=0) for effects in self[block]._generate_effects()]
            probabilities = np.stack(counts) / LATTICE_SIZE
            return np.stack([probabilities.min(axis=0), probabilities.max(axis=0)])

        low, high = map_blocks(compute_limits, len(self), BLOCK_ROWS)
        return low, high

    def _generate_effects(self) -> Iterator[Array]:
        """Yield the (LATTICE_SIZE, n_rows) effects for rho or, if it is None, for each value in RHO_GRID."""
        std_product = self.control.marginalize().stds[0] * self.treated.marginalize().stds[0]
        is_treated = np.zeros(len(self), bool) if self.t is None else self.t == 1
        observed_scores, observed_outcomes = self._compute_observed_scores(is_treated)
        for rho in RHO_GRID if self.rho is None else (self.rho,):
            r = np.clip(compute_covariance(self.control, self.treated, rho)[0, 0] / std_product, -1, 1)
            counterfactual_scores = r * observed_scores + np.sqrt(1 - r**2) * INDEPENDENT_SCORES
            differences = np.empty_like(counterfactual_scores)
            for marginal, row_mask in zip(self.marginals, (is_treated, ~is_treated), strict=True):
                if row_mask.any():
                    differences[:, row_mask] = marginal[row_mask].transform(
                        counterfactual_scores[:, row_mask]
                    )
            differences -= observed_outcomes
            yield differences * np.where(is_treated, -1.0, 1.0)

    def _compute_observed_scores(self, is_treated: Array) -> tuple[Array, Array]:
        """Return the normal scores and values of y, or of a lattice of control outcomes if y is None.

        At a point mass, y determines only an interval of ranks, which the lattice then covers.
        """
        if self.y is None:
            return ndtri(RANKS), self.marginals[0].transform(ndtri(RANKS))
        control, treated = self.marginals
        low = np.where(is_treated, treated.compute_strict_cdf(self.y), control.compute_strict_cdf(self.y))
        high = np.where(is_treated, treated.cdf(self.y), control.cdf(self.y))
        ranks = low + (high - low) * (RANKS if (high - low).max(initial=0) > MIN_POINT_MASS else 0.5)
        return np.clip(ndtri(ranks), -MAX_SCORE, MAX_SCORE), self.y

    def _build_point_distribution(self) -> "EmpiricalDistribution":
        effects = map_blocks(lambda block: next(self[block]._generate_effects()), len(self), BLOCK_ROWS)
        return EmpiricalDistribution(effects)

    def _compute_bounds(
        self, baseline_arm: int, target_arm: int, threshold: Array | float
    ) -> tuple[Array, Array]:
        """Return Makarov's bounds, with a tie as no benefit. For a binary outcome they are Frechet's."""
        thresholds = np.broadcast_to(threshold, len(self))

        def compute_limits(block: slice) -> Array:
            baseline, target = self.marginals[baseline_arm][block], self.marginals[target_arm][block]
            values = baseline.transform(BOUND_SCORES)
            if baseline.is_discrete:
                cdf, strict_cdf = baseline.cdf(values), baseline.compute_strict_cdf(values)
            else:
                cdf = np.maximum(ndtr(BOUND_SCORES), values >= baseline.upper_limit)
                strict_cdf = ndtr(BOUND_SCORES) * (values > baseline.lower_limit)
            target_cdf = target.cdf(values + thresholds[block])
            return np.stack([(cdf - target_cdf).max(axis=0), 1 + (strict_cdf - target_cdf).min(axis=0)])

        low, high = np.clip(map_blocks(compute_limits, len(self), 4 * BLOCK_ROWS), 0, 1)
        return low, high


@dataclass(frozen=True)
class EmpiricalDistribution:
    """Equally likely (n_points, n_rows) effects, with the methods of `NormalMixture`."""

    effects: Array

    def __getitem__(self, block: slice) -> "EmpiricalDistribution":
        return EmpiricalDistribution(self.effects[:, block])

    def mean(self) -> Array:
        """Return the (n_rows,) means."""
        return self.effects.mean(axis=0)

    def std(self) -> Array:
        """Return the (n_rows,) standard deviations."""
        return self.effects.std(axis=0)

    def cdf(self, value: ArrayLike) -> Array:
        """Return the proportion of each row's effects that are at most value."""
        return (self.effects <= np.atleast_1d(value)[..., None, :]).mean(axis=-2)

    def ppf(self, q: float) -> Array:
        """Return the (n_rows,) quantiles at probability q."""
        check_probability(q)
        return np.quantile(self.effects, q, axis=0, method="inverted_cdf")

    def pdf(self, value: ArrayLike) -> Array:
        """Raise InputError, since a discrete distribution has no density."""
        raise InputError(
            "This outcome is not normal, so its effect has no density in closed form. Use cdf or ppf."
        )
