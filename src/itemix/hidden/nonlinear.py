"""Forward selection of the nonlinear terms that best explain the outcome without a treatment."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.hidden.design import MIN_EIGENVALUE, NonlinearTerm
from itemix.hidden.likelihood import Evaluation, HiddenLikelihood
from itemix.hidden.newton import maximize_likelihood
from itemix.scaling import standardize_columns

MAX_TERMS = 12  # a regression function that needs more is beyond this model
MAX_INSIGNIFICANT_TERMS = 2  # selected despite weak evidence, since a term need not be significant to bias
SIGNIFICANT_CHI_SQUARE = 15.0  # the largest of 100 null statistics exceeds this with probability 0.01
MAX_CANDIDATE_VALUES = 20_000_000  # candidates times the rows on which they are compared: 160 MB
MAX_COLUMNS = 30  # those most associated with the linear predictor; their pairs grow with the square of this
QUARTILES = (0.25, 0.5, 0.75)
TERMS_PER_COLUMN = 3 + 2 * len(QUARTILES)  # two powers and an optimal step; a step and a hinge per quartile
KNOT_OFFSET = 1e-9  # keeps the values that tie with a quartile below its knot, despite rounding


def select_nonlinear_terms(
    likelihood: HiddenLikelihood, null_fit: Evaluation, x: Array
) -> list[NonlinearTerm]:
    """Add terms to the model with theta_0 = 0, each time the one with the largest score statistic.

    Parameters
    ----------
    likelihood : HiddenLikelihood
        The model that is linear in `x`.
    null_fit : Evaluation
        Its maximum at theta_0 = 0.
    x : ndarray of shape (n_rows, n_features)

    Returns
    -------
    list of NonlinearTerm
        At most MAX_TERMS, in the order of selection.
    """
    row_index = _select_rows(likelihood, null_fit, x.shape[1])
    z = np.asfortranarray(standardize_columns(x)[row_index])
    design = np.ascontiguousarray(likelihood.design[:, row_index])
    likelihood = HiddenLikelihood(design, likelihood.signs[row_index], likelihood.link)
    parameters = null_fit.parameters

    columns = np.argsort(-np.abs(parameters[2:] @ design @ z))[:MAX_COLUMNS].tolist()
    levels = {column: np.unique(z[:, column], return_inverse=True) for column in columns}
    numeric_columns = [j for j in columns if len(levels[j][0]) > 2 and len(z) > 2 * MIN_LEAF_SIZE]
    fixed_terms = _list_fixed_terms(z, columns, numeric_columns)
    if not fixed_terms:
        return []
    values = np.empty((len(fixed_terms) + len(numeric_columns), len(z)))
    for index, term in enumerate(fixed_terms):
        values[index] = term.evaluate(z)

    selected_terms: list[NonlinearTerm] = []
    insignificant_count = 0
    while insignificant_count < MAX_INSIGNIFICANT_TERMS and len(selected_terms) < MAX_TERMS:
        parameters = maximize_likelihood(likelihood, parameters, fix_effect=True).parameters
        scores, weights = _compute_scores_and_weights(likelihood, parameters)
        steps = [NonlinearTerm(j, 0, _find_step_knot(*levels[j], scores, weights)) for j in numeric_columns]
        for index, term in enumerate(steps, len(fixed_terms)):
            values[index] = term.evaluate(z)
        statistics = _compute_score_statistics(values, likelihood.design, scores, weights)
        best_index = statistics.argmax()
        selected_terms.append([*fixed_terms, *steps][best_index])
        insignificant_count += statistics[best_index] < SIGNIFICANT_CHI_SQUARE
        likelihood = replace(likelihood, design=_append_column(likelihood.design, values[best_index]))
        parameters = np.append(parameters, 0.0)
    return selected_terms


def _select_rows(likelihood: HiddenLikelihood, null_fit: Evaluation, feature_count: int) -> Array:
    """Return the indices of a systematic sample along `null_fit`'s predictor, whatever the row order."""
    column_count = min(feature_count, MAX_COLUMNS)
    candidate_count = column_count * (column_count - 1) // 2 + TERMS_PER_COLUMN * column_count
    order = np.lexsort((likelihood.signs, null_fit.parameters[2:] @ likelihood.design))
    return order[:: len(order) * candidate_count // MAX_CANDIDATE_VALUES + 1]


def _list_fixed_terms(z: Array, columns: list[int], numeric_columns: list[int]) -> list[NonlinearTerm]:
    """Return the products of `columns`, and the powers, steps and hinges of `numeric_columns` of `z`."""
    terms = [NonlinearTerm(i, 1, interaction_column=j) for i, j in combinations(columns, 2)]
    for column in numeric_columns:
        knots = np.quantile(z[:, column], QUARTILES) + KNOT_OFFSET
        terms += [NonlinearTerm(column, power) for power in (2, 3)]
        terms += [NonlinearTerm(column, power, knot) for knot in knots.tolist() for power in (0, 1)]
    return terms


def _compute_scores_and_weights(likelihood: HiddenLikelihood, parameters: Array) -> tuple[Array, Array]:
    """Return each row's score and Fisher information for its linear predictor, with theta_0 = 0."""
    probability, density, _ = likelihood.link.evaluate(parameters[2:] @ likelihood.design)
    density_ratio = density / np.maximum(probability * (1 - probability), 1e-12)
    return ((likelihood.signs > 0) - probability) * density_ratio, density * density_ratio


def _find_step_knot(levels: Array, level_index: Array, scores: Array, weights: Array) -> float:
    """Return the midpoint of adjacent `levels` at which the `scores` below and above differ most."""
    score_below = np.bincount(level_index, scores).cumsum()[:-1]
    cumulative_weight = np.bincount(level_index, weights).cumsum()
    weight_below = cumulative_weight[:-1]
    variance = weight_below * (1 - weight_below / cumulative_weight[-1]) + 1  # the 1 discounts extreme knots
    best_index = np.argmax(score_below**2 / variance)
    return float(levels[best_index : best_index + 2].mean())


def _compute_score_statistics(values: Array, design: Array, scores: Array, weights: Array) -> Array:
    """Return Rao's statistic for adding each row of `values` (n_candidates, n_rows) to `design`."""
    weighted_design = design * weights
    cross_information = weighted_design @ values.T
    projection = np.linalg.lstsq(weighted_design @ design.T, cross_information, rcond=MIN_EIGENVALUE)[0]
    efficient_scores = values @ scores - (design @ scores) @ projection
    information = np.einsum("cn,cn,n->c", values, values, weights)
    efficient_information = information - np.vecdot(projection.T, cross_information.T)
    return efficient_scores**2 / (np.abs(efficient_information) + 1e-6)  # 0 for a collinear candidate


def _append_column(design: Array, column: Array) -> Array:
    """Return `design` with the normalised part of `column` that is orthogonal to it, or zeros if none is."""
    residuals = column - np.linalg.lstsq(design @ design.T, design @ column)[0] @ design
    variance = residuals.var()
    is_independent = variance > MIN_EIGENVALUE * np.mean(column**2)
    return np.vstack([design, residuals / np.sqrt(variance) if is_independent else np.zeros(len(column))])
