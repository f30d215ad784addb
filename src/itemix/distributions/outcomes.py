"""A model's predictive distributions of each row's two potential outcomes."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from itemix.arrays import Array
from itemix.distributions.normal_mixture import NormalMixture


class OutcomeDistribution(Protocol):
    """The distribution of one potential outcome for each row, in the outcome's units.

    A value broadcasts against the rows: a (n_points, 1) grid gives a (n_points, n_rows) result.
    """

    def mean(self) -> Array:
        """Return the (n_rows,) means."""

    def std(self) -> Array:
        """Return the (n_rows,) standard deviations."""

    def cdf(self, value: ArrayLike) -> Array:
        """Return P(Y <= value)."""

    def pdf(self, value: ArrayLike) -> Array:
        """Return the density at value or, for a discrete outcome, its probability."""

    def logpdf(self, value: Array) -> Array:
        """Return the log density of each row's value, or its log probability at a point mass."""

    def ppf(self, q: float) -> Array:
        """Return the (n_rows,) quantiles at probability q. Raise InputError unless 0 < q < 1."""


@dataclass(frozen=True)
class ArmMixture:
    """One arm's outcome. In each class it is mean + factor_loadings'u + residual_stds e + mean_std_errors d.

    u, e and d are standard normal. u is the factors' posterior error, and is common to a unit's two arms.
    The two arms' e have correlation rho. Their d, the sampling error of the mean, are independent.
    Arrays are (n_classes, n_rows), and factor_loadings has a leading axis for the factors.
    """

    weights: Array
    means: Array
    factor_loadings: Array
    residual_stds: Array
    mean_std_errors: Array

    @classmethod
    def from_arrays(
        cls,
        weights: Array,
        means: Array,
        factor_loadings: Array,
        residual_stds: Array,
        mean_std_errors: Array | float = 0.0,
    ) -> "ArmMixture":
        """Broadcast the arrays to their full shapes. A single factor's loadings need no leading axis."""
        weights, means, residual_stds, mean_std_errors = np.broadcast_arrays(
            weights, means, residual_stds, mean_std_errors
        )
        factor_count = len(factor_loadings) if np.ndim(factor_loadings) == 3 else 1
        factor_loadings = np.broadcast_to(factor_loadings, (factor_count, *means.shape))
        return cls(weights, means, factor_loadings, residual_stds, mean_std_errors)

    def __getitem__(self, row_index: slice | Array) -> "ArmMixture":
        return ArmMixture(*(values[..., row_index] for values in vars(self).values()))

    @property
    def row_count(self) -> int:
        return self.means.shape[1]

    def marginalize(self) -> NormalMixture:
        """Return the outcome's distribution with u, e and d integrated out."""
        variances = (self.factor_loadings**2).sum(axis=0) + self.residual_stds**2 + self.mean_std_errors**2
        return NormalMixture(self.weights, self.means, np.sqrt(variances))

    def rescale(self, centre: float, scale: float) -> "ArmMixture":
        """Return the mixture of centre + scale * outcome."""
        return ArmMixture(
            self.weights,
            centre + scale * self.means,
            scale * self.factor_loadings,
            scale * self.residual_stds,
            scale * self.mean_std_errors,
        )


def combine_mixtures(mixtures: list[ArmMixture], probabilities: Array) -> ArmMixture:
    """Return one mixture with the classes of all the mixtures, each weighted by its probability."""
    weights = [probability * arm.weights for arm, probability in zip(mixtures, probabilities, strict=True)]
    parameters = (
        np.concatenate([getattr(arm, name) for arm in mixtures], axis=-2)
        for name in ("means", "factor_loadings", "residual_stds", "mean_std_errors")
    )
    return ArmMixture(np.concatenate(weights), *parameters)


def compute_class_probabilities(arms: list[ArmMixture], y: Array, t: Array | None) -> Array:
    """Return the (n_rows, n_classes) posterior class probabilities given outcome y in arm t."""
    probabilities = np.zeros((max(len(arm.weights) for arm in arms), len(y)))
    for arm_index, arm in enumerate(arms):
        row_mask = np.ones(len(y), bool) if t is None else t == arm_index
        marginal = arm[row_mask].marginalize()
        probabilities[: len(arm.weights), row_mask] = marginal.compute_responsibilities(y[row_mask])
    return probabilities.T
