"""Virtual twins, on scikit-learn's random forest."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from itemix.arrays import Array
from itemix.baselines.prediction import Prediction


def fit_virtual_twins(y: Array, t: Array, x: Array, *, seed: int = 0, trees: int = 300) -> Prediction:
    """Estimate the CATE with virtual twins (Foster, Taylor and Ruberg 2011).

    A random forest is fitted to x, t and their interactions. Factual predictions are out of bag.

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
    trees : int, default=300
        Number of trees.

    Returns
    -------
    Prediction
        The CATE and each arm's mean outcome at `x`.
    """
    forest = RandomForestRegressor(
        trees, min_samples_leaf=5, max_features=0.5, oob_score=True, random_state=seed
    )
    factual = forest.fit(_build_features(t, x), y).oob_prediction_
    counterfactual = forest.predict(_build_features(~t, x))
    return Prediction.from_means(np.where(t, counterfactual, factual), np.where(t, factual, counterfactual))


def _build_features(t: Array, x: Array) -> Array:
    """Return the columns x, t, x t and x (1 - t)."""
    return np.c_[x, t, x * t[:, None], x * ~t[:, None]]
