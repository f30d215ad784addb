"""The likelihood of a binary outcome whose treatment is hidden.

P(y = 1 | x) = p g(theta_0 + theta'x) + (1 - p) g(theta'x). A parameter vector is (theta_0, logit p, theta),
with theta_0 >= 0 and theta on orthonormal covariates. Where p is known for each row, its logit is an offset
and the second parameter stays at 0. Arrays over arms have shape (2, n_rows): untreated, then treated.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, ndtr

from itemix.arrays import Array, make_blocks

RIDGE_PENALTY = 1e-9  # keeps separated coefficients finite; one of 400 costs under 1e-4 in log-likelihood
MAX_EXPONENT = 350  # so that the product of two exponentials cannot overflow
MIN_LIKELIHOOD = 1e-300  # of one row, so that its logarithm is finite
BLOCK_SIZE = 4096  # rows whose intermediate arrays fit in the CPU cache


def _evaluate_logistic(predictor: Array) -> tuple[Array, Array, Array]:
    """Return the logistic CDF at `predictor`, and its first two derivatives."""
    cdf = 1 / (1 + np.exp(np.minimum(-predictor, MAX_EXPONENT)))
    density = cdf - cdf * cdf
    return cdf, density, density * (1 - 2 * cdf)


def _evaluate_normal(predictor: Array) -> tuple[Array, Array, Array]:
    """Return the standard normal CDF at `predictor`, and its first two derivatives."""
    density = np.exp(-0.5 * predictor**2) / np.sqrt(2 * np.pi)
    return ndtr(predictor), density, -predictor * density


@dataclass(frozen=True)
class Link:
    """An inverse link function g that is symmetric about 0.

    Attributes
    ----------
    evaluate : callable
        Maps a linear predictor to g and its first two derivatives, each of the predictor's shape.
    scale : float
        The coefficient that corresponds to 1 on the logit scale.
    """

    evaluate: Callable[[Array], tuple[Array, Array, Array]]
    scale: float


LINKS = {"logit": Link(_evaluate_logistic, 1.0), "probit": Link(_evaluate_normal, 0.6)}


@dataclass(frozen=True)
class Evaluation:
    """The likelihood and its derivatives at one parameter vector.

    Attributes
    ----------
    parameters : ndarray of shape (n_parameters,)
    log_likelihood : float
    objective : float
        The log-likelihood minus the ridge penalty.
    gradient : ndarray of shape (n_parameters,)
        The gradient of the objective.
    information : ndarray of shape (n_parameters, n_parameters)
        The negative Hessian of the objective.
    converged : bool
        Whether an optimiser met its stopping rule here.
    """

    parameters: Array
    log_likelihood: float
    objective: float
    gradient: Array
    information: Array
    converged: bool = False

    @property
    def theta_0(self) -> float:
        """The treatment's coefficient."""
        return float(self.parameters[0])


@dataclass(frozen=True)
class HiddenLikelihood:
    """The model on one data set. Each method takes `parameters` of shape (2 + n_columns,).

    Attributes
    ----------
    design : ndarray of shape (n_columns, n_rows)
        The transposed design matrix, with the intercept first.
    signs : ndarray of shape (n_rows,)
        +1 where y = 1, and -1 where y = 0.
    link : Link
    estimates_share : bool
        Whether logit p is a free parameter.
    offsets : ndarray of shape (n_rows,) or None
        The logit of each row's known propensity.
    """

    design: Array
    signs: Array
    link: Link
    estimates_share: bool = False
    offsets: Array | None = None

    def subsample(self, stride: int) -> Self:
        """Return the likelihood of every `stride`-th row."""
        return replace(
            self,
            design=np.ascontiguousarray(self.design[:, ::stride]),
            signs=self.signs[::stride],
            offsets=None if self.offsets is None else self.offsets[::stride],
        )

    def compute_propensity(self, parameters: Array, block: slice = slice(None)) -> Array:
        """Return p under `parameters`: a scalar, or with offsets one value for each row of `block`."""
        return expit(parameters[1] + (0.0 if self.offsets is None else self.offsets[block]))

    def compute_predictors(self, parameters: Array, block: slice = slice(None)) -> Array:
        """Return each arm's linear predictor under `parameters`, of shape (2, rows of `block`)."""
        return parameters[2:] @ self.design[:, block] + np.array([[0.0], [parameters[0]]])

    def compute_joint_probabilities(self, parameters: Array) -> Array:
        """Return P(arm, observed y | x) under `parameters`, of shape (2, n_rows)."""
        p = self.compute_propensity(parameters)
        cdf = self.link.evaluate(self.signs * self.compute_predictors(parameters))[0]
        cdf = np.maximum(cdf, MIN_LIKELIHOOD)
        return np.array([(1 - p) * cdf[0], p * cdf[1]])

    def compute_ate(self, parameters: Array) -> float:
        """Return the mean over the rows of g(theta_0 + theta'x) - g(theta'x) under `parameters`."""
        cdf = self.link.evaluate(self.compute_predictors(parameters))[0]
        return float(np.mean(cdf[1] - cdf[0]))

    def compute_effective_row_count(self, parameters: Array) -> float:
        """Return the number of rows at g = 1/2 that would have the same outcome variance within the arms."""
        p = self.compute_propensity(parameters)
        cdf = self.link.evaluate(self.compute_predictors(parameters))[0]
        variances = cdf * (1 - cdf)
        return float(4 * np.sum((1 - p) * variances[0] + p * variances[1]))

    def evaluate(self, parameters: Array) -> Evaluation:
        """Return the log-likelihood at `parameters`, with the objective and its derivatives.

        The derivatives in logit p are left at 0 unless `estimates_share`.
        """
        size = len(parameters)
        log_likelihood = 0.0
        gradient = np.zeros(size)
        information = np.zeros((size, size))
        for block in make_blocks(len(self.signs), BLOCK_SIZE):
            signs = self.signs[block]
            design = self.design[:, block]
            p = self.compute_propensity(parameters, block)
            predictors = signs * self.compute_predictors(parameters, block)
            cdf, slopes, curvatures = self.link.evaluate(predictors)
            row_likelihood = np.maximum((1 - p) * cdf[0] + p * cdf[1], MIN_LIKELIHOOD)
            log_likelihood += np.log(row_likelihood).sum()

            # Each arm's first and second derivatives in the predictor, relative to the row's likelihood.
            slopes *= signs / row_likelihood
            curvatures /= row_likelihood
            effect_score = p * slopes[1]
            predictor_score = (1 - p) * slopes[0] + effect_score
            treated_curvature = p * curvatures[1]
            predictor_information = predictor_score**2 - (1 - p) * curvatures[0] - treated_curvature
            gradient[0] += effect_score.sum()
            gradient[2:] += design @ predictor_score
            information[0, 0] += effect_score @ effect_score - treated_curvature.sum()
            information[0, 2:] += design @ (effect_score * predictor_score - treated_curvature)
            information[2:, 2:] += (design * predictor_information) @ design.T
            if self.estimates_share:
                variance = p * (1 - p)
                share_score = variance * (cdf[1] - cdf[0]) / row_likelihood
                cross_information = share_score * predictor_score - variance * (slopes[1] - slopes[0])
                gradient[1] += share_score.sum()
                information[0, 1] += effect_score @ share_score - variance * slopes[1].sum()
                information[1, 1] += share_score @ share_score - (1 - 2 * p) * share_score.sum()
                information[1, 2:] += design @ cross_information
        information[1:, 0] = information[0, 1:]
        information[2:, 1] = information[1, 2:]
        information.flat[:: size + 1] += RIDGE_PENALTY
        gradient -= RIDGE_PENALTY * parameters
        objective = log_likelihood - RIDGE_PENALTY * float(parameters @ parameters) / 2
        return Evaluation(parameters, log_likelihood, objective, gradient, information)
