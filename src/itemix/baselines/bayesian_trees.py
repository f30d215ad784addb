"""Bayesian additive regression trees (BART) and Bayesian causal forests (BCF), from stochtree."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from stochtree import BARTModel, BCFModel

from itemix.arrays import Array
from itemix.baselines.prediction import Prediction
from itemix.scaling import Scaling

WARM_START_SWEEPS = 10  # grow-from-root sweeps, which start the chain near its stationary distribution


@dataclass
class _PosteriorEstimator(ABC):
    """EconML's interface, from posterior draws of the CATE. The fields are as in `fit_bart`."""

    trees: int = 200
    burn_in: int = 100
    draws: int = 500
    random_state: int = 0

    def effect(self, X: Array) -> Array:
        """Return the posterior mean of the CATE at each row of X."""
        return self._draw_effects(X).mean(axis=1)

    def effect_interval(self, X: Array, alpha: float = 0.05) -> tuple[Array, Array]:
        """Return the limits of the equal-tailed 1 - alpha credible interval of the CATE at each row of X."""
        low, high = np.quantile(self._draw_effects(X), [alpha / 2, 1 - alpha / 2], axis=1)
        return low, high

    def ate_interval(self, X: Array, alpha: float = 0.05) -> tuple[float, float]:
        """Return the limits of the equal-tailed 1 - alpha credible interval of the mean CATE over X."""
        low, high = np.quantile(self._draw_effects(X).mean(axis=0), [alpha / 2, 1 - alpha / 2])
        return float(low), float(high)

    def _get_sampler_options(self) -> dict[str, Any]:
        """Return the arguments of `sample` that stochtree's models share."""
        return {
            "num_gfr": WARM_START_SWEEPS,
            "num_burnin": self.burn_in,
            "num_mcmc": self.draws,
            "general_params": {"random_seed": self.random_state, "num_threads": 1},
        }

    @abstractmethod
    def _draw_effects(self, X: Array) -> Array:
        """Return posterior draws of the CATE, of shape (n_rows, draws)."""


class BART(_PosteriorEstimator):
    """The model of `fit_bart`, with EconML's interface.

    Parameters
    ----------
    trees, burn_in, draws : int
        As in `fit_bart`.
    random_state : int, default=0
        Seed of the sampler.
    """

    def fit(self, Y: Array, T: Array, X: Array) -> Self:
        """Sample the posterior given the outcome Y, binary treatment T and covariates X."""
        self.model_ = self._sample_posterior(Y, T, X)
        return self

    def _sample_posterior(self, y: Array, t: Array, x: Array, **options: Any) -> BARTModel:
        """Return the regression of y on (x, t). `options` go to stochtree's `sample`."""
        model = BARTModel()
        model.sample(
            X_train=np.c_[x, t].astype(float),
            y_train=y,
            mean_forest_params={"num_trees": self.trees},
            **self._get_sampler_options() | options,
        )
        return model

    def _draw_effects(self, X: Array) -> Array:
        control, treated = (
            self.model_.predict(np.c_[X, np.full(len(X), arm)], terms="y_hat") for arm in (0.0, 1.0)
        )
        return treated - control


@dataclass
class BCF(_PosteriorEstimator):
    """The model of `fit_bcf`, with EconML's interface.

    Parameters
    ----------
    trees, burn_in, draws : int
        As in `fit_bcf`.
    random_state : int, default=0
        Seed of the sampler.
    """

    trees: int = 250
    draws: int = 400

    def fit(self, Y: Array, T: Array, X: Array) -> Self:
        """Sample the posterior given the outcome Y, binary treatment T and covariates X."""
        self.scaling_ = Scaling.from_arrays(X)
        self.propensity_model_ = LogisticRegression(max_iter=1000).fit(self.scaling_.apply(X), T)
        self.model_ = BCFModel()
        self.model_.sample(
            X_train=X.astype(float),
            Z_train=T.astype(float),
            y_train=Y,
            propensity_train=self._predict_propensity(X),
            prognostic_forest_params={"num_trees": self.trees},
            **self._get_sampler_options(),
        )
        return self

    def _predict_propensity(self, X: Array) -> Array:
        """Return the propensity score of each row of X."""
        return self.propensity_model_.predict_proba(self.scaling_.apply(X))[:, 1]

    def _draw_effects(self, X: Array) -> Array:
        return self.model_.predict(
            X.astype(float), np.ones(len(X)), self._predict_propensity(X), terms="cate"
        )


def fit_bart(
    y: Array,
    t: Array,
    x: Array,
    x_test: Array | None = None,
    *,
    weights: Array | None = None,
    seed: int = 0,
    trees: int = 200,
    burn_in: int = 100,
    draws: int = 500,
) -> Prediction:
    """Estimate the CATE with one BART regression of the outcome on (x, t), as in Hill (2011).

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
        Seed of the sampler.
    trees : int, default=200
        Number of trees.
    burn_in : int, default=100
        Number of MCMC iterations to discard.
    draws : int, default=500
        Number of MCMC iterations to retain.

    Returns
    -------
    Prediction
        Posterior means of the CATE and of each arm's mean outcome.
    """
    if x_test is None:  # the sampler already predicts the factual arm of the training data
        test_features = np.c_[x, ~t]
    else:
        test_features = np.c_[np.tile(x_test, (2, 1)), np.repeat([0, 1], len(x_test))]
    model = BART(trees, burn_in, draws, seed)._sample_posterior(
        y,
        t,
        x,
        X_test=test_features.astype(float),
        observation_weights=None if weights is None else weights / weights.mean(),
    )
    test_means = model.y_hat_test.mean(axis=1)
    if x_test is not None:
        return Prediction.from_means(*test_means.reshape(2, -1))
    train_means = model.y_hat_train.mean(axis=1)
    return Prediction.from_means(np.where(t, test_means, train_means), np.where(t, train_means, test_means))


def fit_bcf(
    y: Array, t: Array, x: Array, *, seed: int = 0, trees: int = 250, burn_in: int = 100, draws: int = 400
) -> Prediction:
    """Estimate the CATE with a Bayesian causal forest (Hahn, Murray and Carvalho 2020).

    The propensity score comes from a logistic regression.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Observed outcome.
    t : ndarray of bool, shape (n_samples,)
        Treatment indicator.
    x : ndarray of shape (n_samples, n_features)
        Covariates.
    seed : int, default=0
        Seed of the sampler.
    trees : int, default=250
        Number of trees in the prognostic forest.
    burn_in : int, default=100
        Number of MCMC iterations to discard.
    draws : int, default=400
        Number of MCMC iterations to retain.

    Returns
    -------
    Prediction
        Posterior mean and 95% credible interval of the CATE at `x`.
    """
    model = BCF(trees, burn_in, draws, seed).fit(y, t, x).model_
    low, high = np.quantile(model.tau_hat_train, [0.025, 0.975], axis=1)
    return Prediction(model.tau_hat_train.mean(axis=1), interval=(low, high))
