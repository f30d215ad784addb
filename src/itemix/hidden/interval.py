"""The profile-likelihood interval for the population ATE.

The covariates' distribution is a nuisance parameter too. Moving the ATE by u standard errors of the mean of
the rows' effects costs u^2 in deviance. So each limit is the extreme of

    ATE(parameters) + u * std_error(parameters)    subject to    deviance(parameters) + u^2 <= cutoff.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from itemix.arrays import Array
from itemix.hidden.likelihood import Evaluation, HiddenLikelihood
from itemix.hidden.newton import MAX_LOGIT_SHARE
from itemix.hidden.search import Path

MIN_INFORMATION = 0.1  # in preconditioning: a unit step along a flat direction moves a parameter by about 3
MAX_ITERATIONS = 100  # of SLSQP; about ten are typical
TOLERANCE = 1e-5  # on a limit, in units of 1 / sqrt(n_rows)
FEASIBILITY_TOLERANCE = 1e-3  # in deviance: it moves a limit by under a thousandth of a standard error


def compute_ate_limits(
    likelihood: HiddenLikelihood, null_fit: Evaluation, paths: list[Path], min_objective: float
) -> list[float]:
    """Find the smallest and the largest ATE in a likelihood-ratio confidence region.

    Parameters
    ----------
    likelihood : HiddenLikelihood
    null_fit : Evaluation
        The maximum at theta_0 = 0.
    paths : list of list of Evaluation
        The result of `search_likelihood`. The region may be disconnected, so each path supplies starts.
    min_objective : float
        The region's boundary: the maximum of the objective, minus half the chi-square cutoff.

    Returns
    -------
    list of float
        The lower and the upper limit, between 0 and 1. Empty if the region is empty.
    """
    contains_zero = null_fit.objective >= min_objective
    limits = [0.0] if contains_zero else []
    for path in paths:
        feasible_fits = [fit for fit in path if fit.objective >= min_objective]
        if not feasible_fits:
            continue
        feasible_fits.sort(key=lambda fit: likelihood.compute_ate(fit.parameters))
        best_fit = max(feasible_fits, key=lambda fit: fit.objective)
        for direction in (1,) if contains_zero else (1, -1):
            extreme_fit = feasible_fits[-1 if direction == 1 else 0]
            for start in [best_fit] if extreme_fit is best_fit else [best_fit, extreme_fit]:
                limits.append(_optimize_limit(likelihood, start, min_objective, direction))
    return [max(min(limits), 0.0), min(max(limits), 1.0)] if limits else []


def _optimize_limit(
    likelihood: HiddenLikelihood, start: Evaluation, min_objective: float, direction: int
) -> float:
    """Return the upper (`direction` 1) or lower (-1) limit that SLSQP reaches from a feasible `start`."""
    transform = _make_preconditioner(likelihood, start)
    origin = np.r_[start.parameters, 0.0]  # the last variable is u
    scale = direction * np.sqrt(len(likelihood.signs))
    feasible_values = []

    @lru_cache(maxsize=1)  # SLSQP asks for each of the four results in turn
    def evaluate_problem(step: tuple[float, ...]) -> tuple[float, Array, Array, Array]:
        """Return the loss and its gradient, and the constraints and their Jacobian, at `step`."""
        variables = origin + transform @ step
        ate, ate_gradient = _compute_shifted_ate(likelihood, variables[:-1], variables[-1])
        slacks, jacobian = _compute_constraints(likelihood, variables[:-1], variables[-1], min_objective)
        if slacks.min() > -FEASIBILITY_TOLERANCE:
            feasible_values.append(direction * ate)
        return -scale * ate, -scale * ate_gradient @ transform, slacks, jacobian @ transform

    minimize(
        lambda step: evaluate_problem(tuple(step))[:2],
        np.zeros(transform.shape[1]),
        jac=True,
        method="SLSQP",
        constraints={
            "type": "ineq",
            "fun": lambda step: evaluate_problem(tuple(step))[2],
            "jac": lambda step: evaluate_problem(tuple(step))[3],
        },
        options={"maxiter": MAX_ITERATIONS, "ftol": TOLERANCE},
    )
    return direction * max(feasible_values)


def _make_preconditioner(likelihood: HiddenLikelihood, start: Evaluation) -> Array:
    """Return the (n_parameters + 1, n_free + 1) map from a step in standard errors at `start`."""
    size = len(start.parameters)
    free_index = np.arange(size) if likelihood.estimates_share else np.delete(np.arange(size), 1)
    eigenvalues, eigenvectors = np.linalg.eigh(start.information[free_index[:, None], free_index])
    transform = np.zeros((size + 1, len(free_index) + 1))
    transform[free_index, :-1] = eigenvectors / np.sqrt(np.maximum(np.abs(eigenvalues), MIN_INFORMATION))
    transform[-1, -1] = 1
    return transform


def _compute_shifted_ate(likelihood: HiddenLikelihood, parameters: Array, u: float) -> tuple[float, Array]:
    """Return the ATE plus `u` standard errors from sampling x, and its gradient in (`parameters`, `u`)."""
    cdf, density, _ = likelihood.link.evaluate(likelihood.compute_predictors(parameters))
    effects = cdf[1] - cdf[0]
    row_count = len(effects)
    deviations = effects - effects.mean()
    norm = np.sqrt(deviations @ deviations) + 1e-12  # the effects are constant without covariates
    std_error = norm / row_count
    row_weights = (1 + u * deviations / norm) / row_count
    theta_gradient = likelihood.design @ (row_weights * (density[1] - density[0]))
    gradient = np.concatenate([[row_weights @ density[1], 0], theta_gradient, [std_error]])
    return float(effects.mean() + u * std_error), gradient


def _compute_constraints(
    likelihood: HiddenLikelihood, parameters: Array, u: float, min_objective: float
) -> tuple[Array, Array]:
    """Return the slack in the deviance and in each bound, and the Jacobian in (`parameters`, `u`)."""
    evaluation = likelihood.evaluate(parameters)
    slacks = [2 * (evaluation.objective - min_objective) - u**2, parameters[0]]
    unit_vectors = np.eye(2, len(parameters) + 1)
    jacobian = [2 * np.append(evaluation.gradient, -u), unit_vectors[0]]
    if likelihood.estimates_share:
        slacks += [MAX_LOGIT_SHARE + parameters[1], MAX_LOGIT_SHARE - parameters[1]]
        jacobian += [unit_vectors[1], -unit_vectors[1]]
    return np.array(slacks), np.array(jacobian)
