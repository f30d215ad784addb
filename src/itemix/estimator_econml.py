"""The methods through which EconML's scorers and interpreters use an estimator."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from itemix.arrays import Array
from itemix.errors import NotIdentifiedError


@dataclass(frozen=True)
class AteInference:
    """The members of EconML's `PopulationSummaryResults` that its tree interpreters read.

    Attributes
    ----------
    mean_point, std_point : float
        Mean and standard deviation of tau(x) over the rows.
    conf_int_mean : callable
        Maps `alpha` to the confidence interval for the mean.
    """

    mean_point: float
    std_point: float
    conf_int_mean: Callable[..., tuple[float, float]]


class EconMLMixin:
    """Implements EconML's marginal-effect methods with the three methods below."""

    effect: Callable[..., Array]
    effect_interval: Callable[..., tuple[Array, Array]]
    ate_interval: Callable[..., tuple[float, float]]

    def const_marginal_effect(self, X: Any = None) -> Array:
        """Return `effect(X)`, under the name that EconML's scorers and interpreters call."""
        _register_with_econml()
        return self.effect(X)

    def const_marginal_effect_interval(self, X: Any = None, *, alpha: float = 0.05) -> tuple[Array, Array]:
        """Return `effect_interval(X, alpha=alpha)`, which EconML's policy interpreter calls by this name."""
        return self.effect_interval(X, alpha=alpha)

    def marginal_effect(self, T: Any, X: Any = None) -> Array:
        """Return `effect(X)` for each entry of T, which EconML's ensembles call by this name."""
        return self.effect(X) * np.ones(np.shape(T)[:1])

    def const_marginal_ate_inference(self, X: Any = None) -> AteInference:
        """Summarise tau(x) over the rows of X, for EconML's tree interpreters.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features), optional
            Covariates. The rows have equal weights, as they do in the interpreters.

        Returns
        -------
        AteInference
            Its interval is that of `ate_interval`, and is unbounded outside common support.
        """

        def compute_interval(alpha: float = 0.05) -> tuple[float, float]:
            try:
                return self.ate_interval(X, alpha=alpha, sample_weight=1)
            except NotIdentifiedError:
                return -np.inf, np.inf

        effects = self.effect(X)
        return AteInference(float(effects.mean()), float(effects.std()), compute_interval)


def _register_with_econml() -> None:
    """Make EconMLMixin a virtual subclass of EconML's base class, if EconML is loaded.

    `RScorer.ensemble` checks that class after it has called `const_marginal_effect`. Inheriting from it
    would add seconds to every import.
    """
    if module := sys.modules.get("econml._cate_estimator"):
        module.BaseCateEstimator.register(EconMLMixin)
