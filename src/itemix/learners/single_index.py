"""Single-index regression: a sparse linear combination of the columns, through a one-parameter link.

In each arm the mean is a + b (exp(c u) - 1) / c, where u is the index. The link is linear as c tends to 0.
"""

import math
from typing import Self

import numpy as np
from scipy.linalg.lapack import dposv

from itemix.arrays import MIN_LEAF_SIZE, Array, identity
from itemix.learners.basis import BasisExpansion, BasisFunction, Shape, Term, clip_index
from itemix.learners.training import EPSILON, ExpansionLearner, TrainingSet, tune_ridge
from itemix.ridge import partial_out

MAX_INDEX_COLUMNS = 30  # the strongest; the cost of a step is quadratic in this
MAX_ITER = 10  # Gauss-Newton steps, by when the weights have converged
TOLERANCE = 1e-4  # on the largest change in a weight, for an index of unit variance
SPARSITY = 2.0  # multiplies MacKay's penalty, which keeps every weight with a z-score above 1
RATE_PRIOR_STD = 0.5  # of c: the link's slope may well double within two standard deviations
MIN_RATE = 1e-4  # numerically linear
MAX_RATE = 2.0  # as steep as 1,000 rows can show
MAX_BACKTRACKS = 5  # each shortens a step that raises the objective to a third
MAX_PENALTY = 1e9  # holds a weight at zero
LINK_SIZE = 3  # a, b and c


class SingleIndexRegressor(ExpansionLearner):
    """One index shared by some arms, each with a link of its own.

    Parameters
    ----------
    arms : tuple of int, optional
        The arms to fit; by default all. Predictions for the others are zero.

    Attributes
    ----------
    weights_ : ndarray of shape (n_columns,)
        The index, scaled to unit variance.
    links_ : ndarray of shape (n_fitted_arms, 3)
        Each arm's a, b and c.
    active_columns_, penalties_ : ndarray
        The columns that may have a weight, and the ridge penalty on each.
    """

    def __init__(self, arms: tuple[int, ...] | None = None):
        self.arms = arms

    def fit_training_set(self, train: TrainingSet) -> Self:
        arms = list(range(train.arm_count) if self.arms is None else self.arms)
        moments = np.sum([partial_out(train.arm_moments[arm], 1, EPSILON) for arm in arms], axis=0)
        penalty = tune_ridge(moments, 0, np.isin(train.t, arms).sum() - len(arms))
        slopes = np.linalg.solve(moments[:-1, :-1] + penalty * identity(len(train.z)), moments[:-1, -1])
        is_estimable = train.informative_counts[arms].sum(axis=0) >= MIN_LEAF_SIZE
        strengths = (np.abs(slopes) * is_estimable).round(9)
        active_count = min(MAX_INDEX_COLUMNS, np.count_nonzero(strengths))
        active = np.sort(np.argsort(-strengths, kind="stable")[:active_count])

        solver = _GaussNewton(train, arms, active, slopes[active], penalty)
        for _ in range(MAX_ITER if len(active) else 0):
            if solver.take_step() < TOLERANCE:
                break
        self.patterns_ = [train.arm_count + arm for arm in arms]
        self.weights_ = np.zeros(len(train.z))
        self.weights_[active] = solver.weights
        self.links_ = solver.links.copy()
        self.active_columns_ = active
        self.penalties_ = solver.weight_penalties
        terms, coef = self.get_terms(len(train.z))
        self.expansion_ = BasisExpansion.from_terms(self.weights_[None], terms, coef, train.arm_count)
        return self

    def get_terms(self, column: int) -> tuple[list[Term], Array]:
        """Return the terms and their coefficients, where the index is `column` of an expansion."""
        terms = [
            Term(pattern, product)
            for pattern, rate in zip(self.patterns_, self.links_[:, 2].tolist(), strict=True)
            for product in ((), (BasisFunction(column, Shape.EXPONENTIAL, rate),))
        ]
        return terms, self.links_[:, :2].ravel()


class _ArmResiduals:
    """One arm's weighted residuals and their Jacobian."""

    def __init__(self, train: TrainingSet, arm: int, active_columns: Array):
        row_mask = train.t == arm
        self.z = train.z[active_columns].compress(row_mask, axis=1)
        self.y = train.y[row_mask]
        self.sqrt_weights = train.sqrt_weights[row_mask]
        self._buffer = np.empty((LINK_SIZE + len(active_columns) + 1, len(self.y)))
        self._buffer[0] = self.sqrt_weights

    def compute_moments(self, link: list[float], weights: Array) -> Array:
        """Return the Gram matrix of the derivatives by a, b, c and the weights, and of the residuals."""
        a, b, c = link
        index = clip_index(weights @ self.z)
        transformed = np.expm1(c * index) / c
        slope = 1 + c * transformed
        buffer = self._buffer
        np.multiply(self.sqrt_weights, transformed, out=buffer[1])
        np.multiply(self.sqrt_weights * (b / c), index * slope - transformed, out=buffer[2])
        np.multiply(self.z, self.sqrt_weights * b * slope, out=buffer[LINK_SIZE:-1])
        np.multiply(self.sqrt_weights, self.y - a - b * transformed, out=buffer[-1])
        return buffer @ buffer.T

    def sum_squares(self, link: list[float], weights: Array) -> float:
        """Return the weighted residual sum of squares."""
        a, b, c = link
        transformed = BasisFunction(0, Shape.EXPONENTIAL, c).evaluate(weights @ self.z)
        residuals = self.sqrt_weights * (self.y - a - b * transformed)
        return float(residuals @ residuals)


class _GaussNewton:
    """Penalised Gauss-Newton on each arm's (a, b, c), followed by the index weights.

    Each step also updates each weight's penalty by automatic relevance determination (MacKay 1992).
    """

    def __init__(self, train: TrainingSet, arms: list[int], active: Array, slopes: Array, penalty: float):
        self.arms = [_ArmResiduals(train, arm, active) for arm in arms]
        self.row_count = sum(len(arm.y) for arm in self.arms)
        columns = train.z[active]
        self.covariance = columns @ columns.T / len(train)
        index_std = self._compute_index_std(slopes)
        links = [(np.mean(arm.y - slopes @ arm.z), index_std, MIN_RATE) for arm in self.arms]
        self.parameters = np.concatenate([*links, slopes / index_std])
        self.weight_start = LINK_SIZE * len(arms)
        self.rate_slice = slice(LINK_SIZE - 1, self.weight_start, LINK_SIZE)
        self.links, self.weights = self._split_parameters(self.parameters)
        self.penalties = np.full(len(self.parameters), EPSILON)
        self.weight_penalties = self.penalties[self.weight_start :]
        self.weight_penalties[:] = penalty * index_std**2
        shared = range(self.weight_start, len(self.parameters) + 1)
        index = np.array([[*range(LINK_SIZE * k, LINK_SIZE * (k + 1)), *shared] for k in range(len(arms))])
        # The position of each arm's moments in the flattened moments of all parameters.
        self.flat_index = (index[:, :, None] * shared.stop + index[:, None]).ravel()

    def take_step(self) -> float:
        """Update the parameters, and return the largest change in a weight or a rate."""
        current, start, penalties = self.parameters, self.weight_start, self.penalties
        size = len(current)
        arm_moments = [
            arm.compute_moments(link, self.weights)
            for arm, link in zip(self.arms, self.links.tolist(), strict=True)
        ]
        moments = np.bincount(self.flat_index, np.concatenate(arm_moments, axis=None)).reshape(size + 1, -1)
        hessian, gradient, sum_of_squares = moments[:-1, :-1], moments[-1, :-1], moments[-1, -1]
        variance = sum_of_squares / self.row_count + EPSILON
        penalties[self.rate_slice] = variance / RATE_PRIOR_STD**2
        # Rescaling the index and b together changes nothing, so that direction is constrained.
        null_direction = self.covariance @ self.weights
        hessian[start:, start:] += self.row_count * null_direction[:, None] * null_direction
        hessian_inverse = dposv(hessian + penalties * identity(size), identity(size))[1]
        step = hessian_inverse @ (gradient - penalties * current)
        objective = sum_of_squares + penalties @ current**2
        for _ in range(MAX_BACKTRACKS):
            if self._compute_objective(current + step) <= objective:
                break
            step /= 3
        self.parameters[:] = self._clip_rates(current + step)
        index_std = self._compute_index_std(self.weights)
        self.weights /= index_std
        self.links[:, 1:] *= index_std
        relevance = np.maximum(1 - self.weight_penalties * hessian_inverse.diagonal()[start:], EPSILON)
        self.weight_penalties[:] = np.minimum(
            SPARSITY * relevance * variance / (self.weights**2 + EPSILON**3), MAX_PENALTY
        )
        return max(map(abs, step[self.rate_slice].tolist() + step[start:].tolist()))

    def _compute_index_std(self, weights: Array) -> float:
        return math.sqrt(max(weights @ self.covariance @ weights, 0)) + EPSILON

    def _split_parameters(self, parameters: Array) -> tuple[Array, Array]:
        """Return views of the links and the weights."""
        return parameters[: self.weight_start].reshape(-1, LINK_SIZE), parameters[self.weight_start :]

    def _clip_rates(self, parameters: Array) -> Array:
        clipped = parameters.copy()
        clipped[self.rate_slice] = [
            math.copysign(min(max(abs(rate), MIN_RATE), MAX_RATE), rate)
            for rate in parameters[self.rate_slice].tolist()
        ]
        return clipped

    def _compute_objective(self, parameters: Array) -> float:
        links, weights = self._split_parameters(self._clip_rates(parameters))
        sums = (arm.sum_squares(link, weights) for arm, link in zip(self.arms, links.tolist(), strict=True))
        return sum(sums) + self.penalties @ parameters**2
