"""Doudchenko's EM (his section 2.1): impute the treatment, then fit a weighted logit.

The coefficients are (theta_0, theta). Arrays over arms have shape (2, n_rows): untreated, then treated.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import expit

from itemix.arrays import Array, identity
from itemix.em.sufficient_statistics import RowGroup, get_triangle_index
from itemix.hidden.likelihood import MAX_EXPONENT, Evaluation, HiddenLikelihood
from itemix.hidden.newton import MAX_EFFECT_DECREASE, maximize_likelihood, shift_effect

MAX_M_STEP_ITERATIONS = 25  # Newton's method needs under five; gradient ascent has the same limit
M_STEP_TOLERANCE = 1e-4  # on the last step's predicted gain; Newton's next would gain about its square
DAMPING = 1e-8  # keeps the information matrix positive definite under separation
ATE_TOLERANCE = 0.02  # the distance from the local maximum's ATE within which a run may stop
CHECK_INTERVAL = 10  # iterations between convergence checks, since a check costs as much as an iteration
LOOKAHEAD_BACKOFF = 2  # the local maximum is located again after this multiple of the iterations so far
MIN_LOOKAHEAD_EFFECT = 0.05  # a theta_0 at which the gradient shows whether 0 is a maximum or a saddle


def run_em(
    likelihood: HiddenLikelihood, start: Array, tol: float, max_iter: int, gradient_ascent: bool = False
) -> tuple[Evaluation, int]:
    """Run EM until an iteration gains under `tol` near a local maximum.

    A small gain alone does not show convergence: EM is also slow near theta_0 = 0 and along the ridge
    beyond. So Newton's method locates the local maximum, and the run continues while its ATE is far from
    that maximum's. This lookahead never changes the iterates.

    Parameters
    ----------
    likelihood : HiddenLikelihood
        With the logit link and one known share.
    start : ndarray of shape (n_parameters,)
    tol : float
        The gain in log-likelihood under which a run may stop.
    max_iter : int
    gradient_ascent : bool
        Whether the M-step uses gradient ascent in place of Newton's method.

    Returns
    -------
    fit : Evaluation
        The last iterate.
    iteration_count : int
    """
    logit_share = start[1]
    arm_shares = expit([[-logit_share], [logit_share]])
    m_step = _WeightedLogit(likelihood, gradient_ascent)
    coef = np.delete(start, 1)
    limit_ate = np.nan
    next_lookahead = 0
    previous_log_likelihood = -np.inf

    def insert_share(coef: Array) -> Array:
        """Return the full parameter vector for `coef`."""
        return np.concatenate([coef[:1], [logit_share], coef[1:]])

    for iteration in range(max_iter):
        probabilities = m_step.compute_probabilities(coef)
        joint = arm_shares * probabilities
        marginal = joint[0] + joint[1]
        if iteration % CHECK_INTERVAL == CHECK_INTERVAL - 1:
            previous_log_likelihood = np.log(marginal).sum()
        elif iteration % CHECK_INTERVAL == 0 and np.log(marginal).sum() - previous_log_likelihood < tol:
            ate = likelihood.signs @ (probabilities[1] - probabilities[0]) / len(marginal)
            if iteration >= next_lookahead or abs(ate - limit_ate) < ATE_TOLERANCE:
                limit_ate = _compute_limit_ate(likelihood, insert_share(coef))
                next_lookahead = LOOKAHEAD_BACKOFF * iteration
            if abs(ate - limit_ate) < ATE_TOLERANCE:
                return replace(likelihood.evaluate(insert_share(coef)), converged=True), iteration
        coef = m_step.maximize(joint / marginal, coef, probabilities)
    return likelihood.evaluate(insert_share(coef)), max_iter


def _compute_limit_ate(likelihood: HiddenLikelihood, parameters: Array) -> float:
    """Return the ATE at the local maximum that Newton's method reaches from `parameters`."""
    start = shift_effect(likelihood, parameters, max(parameters[0], MIN_LOOKAHEAD_EFFECT))
    return likelihood.compute_ate(maximize_likelihood(likelihood, start, fix_effect=False).parameters)


class _WeightedLogit:
    """The M-step: each row appears in both arms, weighted by its responsibilities."""

    def __init__(self, likelihood: HiddenLikelihood, gradient_ascent: bool):
        self.gradient_ascent = gradient_ascent
        self.signs = likelihood.signs
        self.outcomes = (self.signs > 0).astype(np.intp)
        self.signed_design = likelihood.design * self.signs
        self.row_group = RowGroup(likelihood.design)

    def compute_probabilities(self, coef: Array) -> Array:
        """Return the (2, n_rows) probabilities of the observed outcomes in each arm, under `coef`."""
        odds_against = np.empty((2, len(self.signs)))
        np.exp(np.minimum(-coef[1:] @ self.signed_design, MAX_EXPONENT), out=odds_against[0])
        odds_ratio = math.exp(min(coef[0], MAX_EXPONENT))
        ratio_by_outcome = np.array([odds_ratio, 1 / odds_ratio])
        np.multiply(odds_against[0], ratio_by_outcome[self.outcomes], out=odds_against[1])
        odds_against += 1
        return np.reciprocal(odds_against, out=odds_against)

    def maximize(self, responsibilities: Array, coef: Array, probabilities: Array) -> Array:
        """Return the coefficients that maximise the Q-function, from `coef` and its `probabilities`."""
        gradient = np.empty(len(coef))
        for _ in range(MAX_M_STEP_ITERATIONS):
            residuals = responsibilities - responsibilities * probabilities
            gradient[0] = self.signs @ residuals[1]
            gradient[1:] = self.signed_design @ (residuals[0] + residuals[1])
            min_effect_step = -MAX_EFFECT_DECREASE * coef[0]
            if self.gradient_ascent:
                # The information's eigenvalues are under n_rows / 2, so a step of this length is an ascent.
                step = gradient * (4 / len(self.signs))
                step[0] = max(step[0], min_effect_step)
            else:
                information = self._compute_information(residuals * probabilities)
                step = _compute_bounded_step(information, gradient, min_effect_step)
                while step @ gradient > 1 and self._is_descent(responsibilities, coef + step, probabilities):
                    step /= 2
            coef = coef + step
            if step @ gradient < M_STEP_TOLERANCE:
                break
            probabilities = self.compute_probabilities(coef)
        return coef

    def _is_descent(self, responsibilities: Array, coef: Array, previous_probabilities: Array) -> bool:
        """Return whether the Q-function is lower at `coef` than at `previous_probabilities`."""
        predictors = coef[1:] @ self.signed_design + np.outer([0, coef[0]], self.signs)
        log_ratios = np.logaddexp(0, -predictors) + np.log(previous_probabilities)
        return bool(np.vdot(responsibilities, log_ratios) > 0)

    def _compute_information(self, variances: Array) -> Array:
        """Return the upper triangle of the Q-function's negative Hessian, from weighted `variances`."""
        column_count = len(self.signed_design)
        information = np.zeros((column_count + 1, column_count + 1))
        information[0, 1:] = self.row_group.z @ variances[1]
        information[0, 0] = information[0, 1]  # the first column is the intercept
        moments = self.row_group.sum_outer_products(variances[0] + variances[1])
        information[1:, 1:] = moments.take(get_triangle_index(column_count).square_index)
        return information + DAMPING * identity(column_count + 1)


def _compute_bounded_step(information: Array, gradient: Array, min_effect_step: float) -> Array:
    """Return the Newton step, subject to a change in theta_0 of at least `min_effect_step`."""
    step = dposv(information, gradient)[1]
    if step[0] < min_effect_step:
        step[0] = min_effect_step
        step[1:] = dposv(information[1:, 1:], gradient[1:] - min_effect_step * information[0, 1:])[1]
    return step
