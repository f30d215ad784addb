"""Estimates aligned with the true parameters, under stable keys such as parallel/control/slope/x1."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from itemix.arrays import Array
from itemix.replication.wang.parameters import (
    GMLRParameters,
    GMRParameters,
    MixtureDesign,
    MixtureParameters,
    get_true_parameters,
)

ARMS = ("control", "treated")


@dataclass(frozen=True)
class Parameter:
    """One scalar parameter of a model."""

    quantity: str
    part: str  # selects the thesis's table that reports it
    value: float
    identified: bool = True
    truth: float = np.nan


def compare_with_truth(fit: MixtureParameters, design: MixtureDesign) -> list[Parameter]:
    """Return each scalar parameter of `fit` with its true value in `design`."""
    truth = get_true_parameters(design)
    estimates = flatten_parameters(align_components(fit, truth), design)
    pairs = zip(estimates, flatten_parameters(truth, design), strict=True)
    return [replace(estimate, truth=true_parameter.value) for estimate, true_parameter in pairs]


def align_components(fit: MixtureParameters, truth: MixtureParameters) -> MixtureParameters:
    """Return `fit` with the class order and factor sign of `truth`, which undoes label switching."""
    orders = match_components(fit, truth)
    if isinstance(fit, GMRParameters):
        blocks = (fit.weights, fit.means, fit.covariances)
        return GMRParameters(*(_reorder_components(block, orders[0]) for block in blocks))
    sign = _compute_factor_sign(fit, truth)
    weights, slopes, variances, factor_effects = (
        np.stack([_reorder_components(arm, order) for arm, order in zip(block, orders, strict=True)])
        for block in (fit.weights, fit.slopes, fit.variances, sign * fit.factor_effects)
    )
    return GMLRParameters(
        weights, slopes, variances, factor_effects, 0.0, sign * fit.loadings, fit.measurement_variances
    )


def match_components(fit: MixtureParameters, truth: MixtureParameters) -> list[Array]:
    """Return, for each arm, the index of the class of `fit` that matches each class of `truth`.

    If the arms share their mixing proportions, both get the same permutation. Separate permutations would
    change the pairing of the arms' regressions, and so report a model that was not fitted.
    """
    distances = _compute_distances(fit, truth)
    if isinstance(fit, GMRParameters) or np.allclose(fit.weights[0], fit.weights[1], rtol=1e-12):
        return [_solve_assignment(distances.sum(axis=0))] * 2
    return [_solve_assignment(arm_distances) for arm_distances in distances]


def is_pairing_correct(fit: MixtureParameters, truth: MixtureParameters) -> bool:
    """Return whether both arms of each class of `fit` match the same class of `truth`."""
    control, treated = _compute_distances(fit, truth)
    return bool((_solve_assignment(control) == _solve_assignment(treated)).all())


def _compute_distances(fit: MixtureParameters, truth: MixtureParameters) -> Array:
    """Return squared distances of shape (arms, classes of `truth`, classes of `fit`)."""
    true_coordinates = _compute_coordinates(truth, 1)
    fitted_coordinates = _compute_coordinates(fit, _compute_factor_sign(fit, truth))
    return ((true_coordinates[:, :, None] - fitted_coordinates[:, None]) ** 2).sum(axis=-1)


def _compute_coordinates(parameters: MixtureParameters, factor_sign: int) -> Array:
    """Return the location `parameters` that classes are matched on, of shape (arms, classes, coordinates)."""
    if isinstance(parameters, GMLRParameters):
        return np.dstack([parameters.slopes, factor_sign * parameters.factor_effects])
    x_means = parameters.means[:, :-2] / np.sqrt(2)  # common to both arms, so each arm counts half
    outcome_means = parameters.means[:, -2:]
    return np.stack([np.column_stack([x_means, arm_means]) for arm_means in outcome_means.T])


def _compute_factor_sign(fit: MixtureParameters, truth: MixtureParameters) -> int:
    """Return -1 if the loadings of `fit` have the opposite sign to those of `truth`, and otherwise 1."""
    if isinstance(fit, GMLRParameters) and isinstance(truth, GMLRParameters):
        return -1 if fit.loadings @ truth.loadings < 0 else 1
    return 1


def _solve_assignment(distances: Array) -> Array:
    """Return the fitted class for each true class that minimises total `distances`, or -1 if unmatched."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and unused by tables of true values

    order = np.full(len(distances), -1)
    true_index, fitted_index = linear_sum_assignment(distances)
    order[true_index] = fitted_index
    return order


def _reorder_components(values: Array, order: Array) -> Array:
    """Return `values[order]`, with NaN where `order` is -1."""
    return np.concatenate([values, np.full_like(values[:1], np.nan, dtype=float)])[order]


def flatten_parameters(parameters: MixtureParameters, design: MixtureDesign) -> list[Parameter]:
    """Return each scalar of `parameters`, keyed by the class names of `design`."""
    covariates = [f"x{j + 1}" for j in range(len(design.assignment))]
    scalars: list[Parameter] = []
    for k, name in enumerate(design.classes):
        if isinstance(parameters, GMRParameters):
            scalars += _flatten_gaussian_component(parameters, k, name, [*covariates, "y0", "y1"])
        else:
            scalars += _flatten_regression_component(parameters, k, name, covariates)
    if isinstance(parameters, GMLRParameters):
        for kind, values in (("loading", parameters.loadings), ("noise", parameters.measurement_variances)):
            scalars += [
                Parameter(f"m{j + 1}/{kind}", "measurements", value) for j, value in enumerate(values)
            ]
    return scalars


def _flatten_gaussian_component(
    parameters: GMRParameters, k: int, name: str, columns: list[str]
) -> Iterator[Parameter]:
    """Yield the scalar `parameters` of class k, with keys that start with `name`."""
    yield Parameter(f"{name}/weight", "means", parameters.weights[k])
    for column, mean in zip(columns, parameters.means[k], strict=True):
        yield Parameter(f"{name}/mean/{column}", "means", mean)
    for (i, first), (j, second) in combinations_with_replacement(enumerate(columns), 2):
        key = f"{name}/variance/{first}" if i == j else f"{name}/covariance/{first}/{second}"
        identified = (first, second) != ("y0", "y1")
        yield Parameter(key, "covariances", parameters.covariances[k, i, j], identified)


def _flatten_regression_component(
    parameters: GMLRParameters, k: int, name: str, covariates: list[str]
) -> Iterator[Parameter]:
    """Yield the scalar `parameters` of class k, with keys that start with `name`."""
    has_factor = len(parameters.loadings) > 0
    if has_factor:
        yield Parameter(f"{name}/weight", "lines", parameters.weights[0, k])
        yield Parameter(f"{name}/correlation", "correlations", parameters.compute_correlations()[k])
    for t, arm in enumerate(ARMS):
        for column, slope in zip(covariates, parameters.slopes[t, k], strict=True):
            yield Parameter(f"{name}/{arm}/slope/{column}", "lines", slope)
        if has_factor:
            yield Parameter(f"{name}/{arm}/factor_effect", "lines", parameters.factor_effects[t, k])
        else:
            yield Parameter(f"{name}/{arm}/weight", "weights", parameters.weights[t, k])
        yield Parameter(f"{name}/{arm}/variance", "lines", parameters.variances[t, k])
