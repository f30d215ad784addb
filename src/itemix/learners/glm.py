"""Generalised linear models with ridge slopes and selected nonlinear terms: logistic and log-link."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from itemix.arrays import Array
from itemix.learners.basis import BasisEvaluator, BasisExpansion, make_intercept_terms, make_linear_terms
from itemix.learners.mars import MARSRegressor
from itemix.learners.training import EPSILON, ExpansionLearner, TrainingSet, tune_ridge

MAX_ITER = 25  # Newton's method needs about six; only separated classes come near this
TOLERANCE = 1e-3  # on the Newton decrement
TUNING_ITER = 3  # the penalty is retuned in the first steps; it hardly moves after them
MIN_BERNOULLI_VARIANCE = 1e-6  # so that a working response stays finite
MAX_LOG_MEAN = 30  # only a divergent first step comes near it
MAX_WORKING_RESIDUAL = 10  # times the expected size, which a normal residual never reaches
TERM_PENALTY = 0.3  # on a selected term: only enough to keep a separating one finite


class _GeneralizedMARS(ExpansionLearner):
    """Iteratively reweighted least squares, with one MARS search on the working regression.

    `predict` gives the linear predictor. `linear_expansion_` is the fit without the selected terms.
    """

    def __init__(self, nonlinear: bool = True, random_state: Any = None):
        self.nonlinear = nonlinear
        self.random_state = random_state

    @abstractmethod
    def _initialize_intercept(self, train: TrainingSet) -> float:
        """Return the linear predictor of a model with no columns."""

    @abstractmethod
    def _linearize(self, y: Array, predictor: Array) -> tuple[Array, Array]:
        """Return the working residuals and the working weights."""

    def fit_training_set(self, train: TrainingSet) -> Self:
        no_index = np.empty((0, len(train.z)))
        evaluator = BasisEvaluator(train.z)
        terms = make_intercept_terms(train.arm_count) + make_linear_terms(range(len(train.z)))
        design = evaluator.evaluate_terms(terms, train.t, train.arm_count)
        penalties = np.zeros(len(terms))
        start = np.r_[self._initialize_intercept(train), np.zeros(len(terms) - 1)]
        coef = self._run_newton(train, design, start, penalties, TUNING_ITER)
        self.linear_expansion_ = BasisExpansion.from_terms(no_index, terms, coef, train.arm_count)
        self.expansion_ = self.linear_expansion_
        if not self.nonlinear:
            return self

        residuals, weights = self._linearize(train.y, coef @ design)
        working_set = replace(train, y=coef @ design + residuals, weights=train.weights * weights)
        search = MARSRegressor(penalties[-1], single_arm_terms=False, random_state=self.random_state)
        if selected := search.fit_training_set(working_set).terms_[len(terms) :]:
            design = np.vstack([design, evaluator.evaluate_terms(selected, train.t, train.arm_count)])
            penalties = np.r_[penalties, np.full(len(selected), TERM_PENALTY)]
            coef = self._run_newton(train, design, np.pad(coef, (0, len(selected))), penalties, 0)
            self.expansion_ = BasisExpansion.from_terms(no_index, terms + selected, coef, train.arm_count)
        return self

    def _run_newton(
        self, train: TrainingSet, design: Array, coef: Array, penalties: Array, tuning_iter: int
    ) -> Array:
        """Return the penalised maximum. The first `tuning_iter` steps update `penalties` in place."""
        for iteration in range(MAX_ITER):
            predictor = coef @ design
            residuals, weights = self._linearize(train.y, predictor)
            variables = np.vstack([design, predictor + residuals]) * np.sqrt(weights * train.weights)
            moments = variables @ variables.T
            if iteration < tuning_iter:
                penalties[train.arm_count :] = tune_ridge(moments, train.arm_count, len(train))
            hessian = moments[:-1, :-1] + np.diag(penalties + EPSILON)
            step = np.linalg.solve(hessian, moments[:-1, -1]) - coef
            coef = coef + step / max(1, np.abs(step @ design).mean())  # a long step overshoots
            if step @ hessian @ step < TOLERANCE:
                break
        return coef


class LogisticMARS(_GeneralizedMARS):
    """The log-odds that y is 1.

    Parameters
    ----------
    nonlinear : bool
        Whether to search for nonlinear terms.
    random_state : int, Generator or None
        Shifts the knots.
    """

    def _initialize_intercept(self, train: TrainingSet) -> float:
        return float(logit((train.weights @ train.y + 0.5) / (train.weights.sum() + 1)))

    def _linearize(self, y: Array, predictor: Array) -> tuple[Array, Array]:
        probability = expit(predictor)
        variance = np.maximum(probability * (1 - probability), MIN_BERNOULLI_VARIANCE)
        return (y - probability) / variance, variance


class GammaMARS(_GeneralizedMARS):
    """The logarithm of the mean of a positive y, as in a gamma regression. Parameters as in LogisticMARS."""

    def _initialize_intercept(self, train: TrainingSet) -> float:
        return float(np.log(np.average(train.y, weights=train.weights) + EPSILON))

    def _linearize(self, y: Array, predictor: Array) -> tuple[Array, Array]:
        residuals = y * np.exp(-np.clip(predictor, -MAX_LOG_MEAN, MAX_LOG_MEAN)) - 1
        return np.minimum(residuals, MAX_WORKING_RESIDUAL), np.ones(len(y))
