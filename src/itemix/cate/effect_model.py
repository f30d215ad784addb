"""The model of the conditional average treatment effect (CATE), and its sampling variance."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from itemix.arrays import Array, map_blocks
from itemix.learners.basis import BasisExpansion


class CateModel(Protocol):
    """Conditional means and the standard error of their difference, for standardised (rows, columns) X."""

    @property
    def is_constant(self) -> bool:
        """Whether every row has the same effect."""

    @property
    def selection_variance(self) -> float:
        """A further allowance in confidence intervals, for undetected heterogeneity."""

    @property
    def degrees_of_freedom(self) -> float: ...

    def predict(self, X: Array) -> Array:
        """Return each arm's (rows, arms) conditional mean, in standard units."""

    def predict_std(self, X: Array) -> Array:
        """Return the standard error of each row's effect, in standard units."""

    def compute_mean_variances(self, X: Array, shares: Array) -> tuple[float, float]:
        """Return the variance that all rows share, and the further variance of their weighted mean effect."""


@dataclass(frozen=True)
class ExpansionCateModel:
    """A CateModel that is linear in a basis.

    A row's variance is `shared_variance` plus the squared norm of `covariance_factor` times its basis.
    """

    expansion: BasisExpansion
    covariance_factor: Array  # (directions, products); it has no directions if the effect is constant
    shared_variance: float
    selection_variance: float
    degrees_of_freedom: float
    max_effect: float | None  # in size: about the range of the training outcomes

    @property
    def is_constant(self) -> bool:
        return not self.covariance_factor.size

    def predict(self, X: Array) -> Array:
        """Return each arm's (rows, arms) conditional mean, in standard units."""
        means = map_blocks(lambda block: self.expansion.predict(X[block]).T, len(X))
        if self.max_effect is not None:
            effect = means[1] - means[0]
            means -= np.outer([-0.5, 0.5], effect - np.clip(effect, -self.max_effect, self.max_effect))
        return means.T

    def predict_std(self, X: Array) -> Array:
        """Return the standard error of each row's effect, in standard units."""
        if self.is_constant:
            return np.full(len(X), np.sqrt(self.shared_variance))
        variance = map_blocks(lambda block: np.sum(self._compute_loadings(X[block]) ** 2, axis=0), len(X))
        return np.sqrt(self.shared_variance + variance)

    def compute_mean_variances(self, X: Array, shares: Array) -> tuple[float, float]:
        """Return the variance that all rows share, and the further variance of their weighted mean effect."""
        return self.shared_variance, float(np.sum((self._compute_loadings(X) @ shares) ** 2))

    def _compute_loadings(self, X: Array) -> Array:
        """Return the (directions, rows) loadings of each row's error on independent standard normals."""
        basis = self.expansion.evaluate_basis(X.T)
        return self.covariance_factor.reshape(-1, len(basis)) @ basis
