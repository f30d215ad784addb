"""Newton's method for a local maximum of the hidden-treatment likelihood."""

from dataclasses import replace

import numpy as np

from itemix.arrays import Array
from itemix.hidden.likelihood import RIDGE_PENALTY, Evaluation, HiddenLikelihood

MAX_LOGIT_SHARE = 4.0  # an estimated share stays between 2% and 98%
MAX_ITERATIONS = 200  # about ten are typical; only separated outcomes come near this
MAX_HALVINGS = 30  # a step a billion times shorter is lost in rounding
TOLERANCE = 1e-7  # on the squared Newton decrement, which is twice the predicted gain in log-likelihood
MAX_EFFECT_DECREASE = 0.9  # the fraction of theta_0 that one step may remove, which keeps it positive
LOGISTIC_VARIANCE = 3.3  # about pi squared over 3
SATURATION_EFFECT = 6  # on the logit scale: a larger theta_0 attenuates the slopes no further


def maximize_likelihood(likelihood: HiddenLikelihood, start: Array, *, fix_effect: bool) -> Evaluation:
    """Find a local maximum by Newton's method with step halving.

    Parameters
    ----------
    likelihood : HiddenLikelihood
    start : ndarray of shape (n_parameters,)
    fix_effect : bool
        Whether theta_0 is held at its starting value.

    Returns
    -------
    Evaluation
        The last iterate. `converged` is false if the iteration limit was reached.
    """
    current = likelihood.evaluate(start)
    for _ in range(MAX_ITERATIONS):
        step = _compute_step(current, _select_free_parameters(likelihood, current, fix_effect))
        if step @ current.gradient < TOLERANCE:
            return replace(current, converged=True)
        improved = _search_line(likelihood, current, _limit_step(step, current.parameters))
        if improved is None:  # at the limit of floating point
            return replace(current, converged=True)
        current = improved
    return current


def fit_null_model(likelihood: HiddenLikelihood, logit_share: float = 0.0) -> Evaluation:
    """Fit the ordinary logit or probit regression, in which theta_0 = 0.

    Parameters
    ----------
    likelihood : HiddenLikelihood
    logit_share : float
        The value to store as logit p, on which this fit does not depend.

    Returns
    -------
    Evaluation
    """
    least_squares = likelihood.design @ likelihood.signs / len(likelihood.signs)
    start = np.r_[0, logit_share, 4 * likelihood.link.scale * least_squares]  # the logistic slope is 1/4
    return maximize_likelihood(likelihood, start, fix_effect=True)


def shift_effect(likelihood: HiddenLikelihood, parameters: Array, theta_0: float) -> Array:
    """Return starting values at another theta_0 that keep the fitted probabilities about the same.

    Parameters
    ----------
    likelihood : HiddenLikelihood
    parameters : ndarray of shape (n_parameters,)
    theta_0 : float

    Returns
    -------
    ndarray of shape (n_parameters,)
    """
    p = np.mean(likelihood.compute_propensity(parameters))

    def compute_attenuation(effect: float) -> float:
        """Return the factor by which a hidden `effect` flattens the link, as added noise would."""
        added_variance = p * (1 - p) * min(effect / likelihood.link.scale, SATURATION_EFFECT) ** 2
        return np.sqrt(1 + added_variance / LOGISTIC_VARIANCE)

    ratio = compute_attenuation(theta_0) / compute_attenuation(parameters[0])
    theta = parameters[2:] * ratio
    theta[0] += p * (parameters[0] * ratio - theta_0)
    return np.concatenate([[theta_0, parameters[1]], theta])


def _select_free_parameters(likelihood: HiddenLikelihood, current: Evaluation, fix_effect: bool) -> Array:
    """Return the indices of the parameters that the step from `current` may change."""
    logit_share = current.parameters[1]
    bound_is_active = abs(logit_share) >= MAX_LOGIT_SHARE and logit_share * current.gradient[1] > 0
    share_is_free = likelihood.estimates_share and current.theta_0 > 0 and not bound_is_active
    return np.flatnonzero([not fix_effect, share_is_free, *[True] * len(likelihood.design)])


def _compute_step(current: Evaluation, free_index: Array) -> Array:
    """Return the Newton step in the parameters at `free_index`. Absolute eigenvalues make it an ascent."""
    eigenvalues, eigenvectors = np.linalg.eigh(current.information[free_index[:, None], free_index])
    eigenvalues = np.maximum(np.abs(eigenvalues), RIDGE_PENALTY)
    step = np.zeros(len(current.parameters))
    step[free_index] = eigenvectors @ (current.gradient[free_index] @ eigenvectors / eigenvalues)
    return step


def _limit_step(step: Array, parameters: Array) -> Array:
    """Shorten `step` so that theta_0 stays positive and the largest of `parameters` at most about doubles."""
    effect_ratio = -step[0] / (MAX_EFFECT_DECREASE * parameters[0]) if step[0] < 0 else 0.0
    length_ratio = np.abs(step).max() / (2 + np.abs(parameters).max())
    return step / max(1, effect_ratio, length_ratio)


def _search_line(likelihood: HiddenLikelihood, current: Evaluation, step: Array) -> Evaluation | None:
    """Halve `step` until it improves on `current`, and return that iterate, or None if none does."""
    for halving_count in range(MAX_HALVINGS):
        parameters = current.parameters + step / 2**halving_count
        if likelihood.estimates_share:
            parameters[1] = np.clip(parameters[1], -MAX_LOGIT_SHARE, MAX_LOGIT_SHARE)
        if (candidate := likelihood.evaluate(parameters)).objective > current.objective:
            return candidate
    return None
