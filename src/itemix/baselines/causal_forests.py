"""Causal forests, from EconML."""

import warnings
from dataclasses import dataclass
from typing import Self

from econml import grf
from econml.dml import CausalForestDML

from itemix.arrays import Array
from itemix.baselines.prediction import Prediction
from itemix.scaling import Scaling

SUBFOREST_SIZE = 4  # EconML requires the number of trees to be a multiple of this


@dataclass
class CausalForest:
    """The model of `fit_causal_forest`, with EconML's interface.

    Parameters
    ----------
    trees : int, default=500
        Number of trees, rounded down to a multiple of `SUBFOREST_SIZE`.
    random_state : int, default=0
        Seed of the folds and the forest.
    """

    trees: int = 500
    random_state: int = 0

    def fit(self, Y: Array, T: Array, X: Array, *, sample_weight: Array | None = None) -> Self:
        """Fit the forest to the outcome Y, binary treatment T and covariates X."""
        self.scaling_ = Scaling.from_arrays(X)
        tree_count = self.trees - self.trees % SUBFOREST_SIZE
        self.model_ = CausalForestDML(
            discrete_treatment=True, n_estimators=tree_count, n_jobs=1, random_state=self.random_state
        )
        with warnings.catch_warnings(action="ignore"):  # scikit-learn warns about EconML's internal calls
            self.model_.fit(Y, T.astype(int), X=self.scaling_.apply(X), sample_weight=sample_weight)
        return self

    def effect(self, X: Array) -> Array:
        """Return the CATE at each row of X."""
        return self.model_.effect(self.scaling_.apply(X))

    def effect_interval(self, X: Array, alpha: float = 0.05) -> tuple[Array, Array]:
        """Return the limits of the 1 - alpha confidence interval of the CATE at each row of X."""
        return self.model_.effect_interval(self.scaling_.apply(X), alpha=alpha)

    def ate_interval(self, X: Array, alpha: float = 0.05) -> tuple[float, float]:
        """Return the limits of EconML's conservative 1 - alpha interval of the mean CATE over X."""
        return self.model_.ate_interval(self.scaling_.apply(X), alpha=alpha)


def fit_causal_forest(
    y: Array,
    t: Array,
    x: Array,
    x_test: Array | None = None,
    *,
    weights: Array | None = None,
    seed: int = 0,
    trees: int = 500,
) -> Prediction:
    """Estimate the CATE with an honest causal forest on the residualised outcome and treatment.

    EconML selects linear or forest nuisance models by cross-validation.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Observed outcome.
    t : ndarray of bool, shape (n_samples,)
        Treatment indicator.
    x : ndarray of shape (n_samples, n_features)
        Covariates.
    x_test : ndarray of shape (n_test, n_features), optional
        Evaluation points. The default is `x`.
    weights : ndarray of shape (n_samples,), optional
        Sample weights.
    seed : int, default=0
        Seed of the folds and the forest.
    trees : int, default=500
        Number of trees, rounded down to a multiple of `SUBFOREST_SIZE`.

    Returns
    -------
    Prediction
        The CATE at the evaluation points.
    """
    forest = CausalForest(trees, seed).fit(y, t, x, sample_weight=weights)
    return Prediction(forest.effect(x if x_test is None else x_test))


def fit_uncentred_forest(y: Array, t: Array, x: Array, *, seed: int = 0, trees: int = 500) -> Prediction:
    """Estimate the CATE with a causal forest without local centring, as in Wager and Athey (2018).

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Observed outcome.
    t : ndarray of bool, shape (n_samples,)
        Treatment indicator.
    x : ndarray of shape (n_samples, n_features)
        Covariates.
    seed : int, default=0
        Seed of the forest.
    trees : int, default=500
        Number of trees, rounded down to a multiple of `SUBFOREST_SIZE`.

    Returns
    -------
    Prediction
        The CATE at `x`.
    """
    forest = grf.CausalForest(n_estimators=trees - trees % SUBFOREST_SIZE, n_jobs=1, random_state=seed)
    return Prediction(forest.fit(x, t.astype(float), y).predict(x)[:, 0])
