"""Bounds on the probability of benefit that hold under every coupling of the two potential outcomes."""

import numpy as np

from itemix.arrays import Array, map_blocks
from itemix.distributions.normal_mixture import NormalMixture

REFINEMENT_STEPS = 5  # each halves the step, to within a thirtieth of a standard deviation of the extremum
BLOCK_ROWS = 2048  # so that all their density crossings stay in cache
MIN_WEIGHT = 1e-12  # keeps the logarithm of a ratio of mixing proportions finite
MIN_QUADRATIC_COEF = 1e-9  # avoids division by zero where two components have equal variances


def compute_makarov_bounds(
    control: NormalMixture, treated: NormalMixture, threshold: Array | float = 0.0
) -> tuple[Array, Array]:
    """Return (n_rows,) bounds on P(Y(1) - Y(0) > threshold) from the marginals (Makarov 1982).

    They are the extrema over y of F0(y - threshold) - F1(y) (Fan and Park 2010). Every y gives valid bounds,
    so an inexact extremum can only widen them.
    """
    shifted = NormalMixture(control.weights, control.means + threshold, control.stds)
    max_difference, min_difference = map_blocks(
        lambda block: _find_extrema(shifted[block], treated[block]), control.means.shape[1], BLOCK_ROWS
    )
    return np.maximum(max_difference, 0), 1 + np.minimum(min_difference, 0)


def _find_extrema(control: NormalMixture, treated: NormalMixture) -> Array:
    """Return the (2, n_rows) maximum and minimum over y of control.cdf(y) - treated.cdf(y)."""
    signs = np.array([[1.0], [-1.0]])

    def compute_objective(points: Array) -> Array:
        return signs * (control.cdf(points) - treated.cdf(points))

    crossings = _find_density_crossings(control, treated)
    point, objective = _select_maximum(crossings, compute_objective(crossings))
    if len(crossings) > 1:  # for two single normals, the crossings are the extrema
        step = np.minimum(control.std(), treated.std())
        for _ in range(REFINEMENT_STEPS):
            step = step / 2
            neighbors = np.stack([point - step, point + step])
            points = np.concatenate([point[None], neighbors])
            objectives = np.concatenate([objective[None], compute_objective(neighbors)])
            point, objective = _select_maximum(points, objectives)
    return signs * objective


def _select_maximum(points: Array, objectives: Array) -> tuple[Array, Array]:
    """Return the points that maximise the objectives along the first axis, and those maxima."""
    index = objectives.argmax(axis=0)[None]
    return np.take_along_axis(points, index, 0)[0], np.take_along_axis(objectives, index, 0)[0]


def _find_density_crossings(control: NormalMixture, treated: NormalMixture) -> Array:
    """Return the (n_pairs, 2, n_rows) points at which two components' weighted densities are equal."""
    control_means = control.means[:, None]
    control_stds = control.stds[:, None]
    shift = (treated.means - control_means) / control_stds
    std_ratio = treated.stds / control_stds
    weight_ratio = np.maximum(control.weights, MIN_WEIGHT)[:, None] / np.maximum(treated.weights, MIN_WEIGHT)
    # In the control's standard units u, the logarithm of the density ratio is a u^2 + b u + c.
    a = (std_ratio**-2 - 1) / 2
    b = -shift / std_ratio**2
    c = shift**2 / (2 * std_ratio**2) + np.log(weight_ratio * std_ratio)
    a = np.where(np.abs(a) < MIN_QUADRATIC_COEF, MIN_QUADRATIC_COEF, a)
    sqrt_discriminant = np.sqrt(np.maximum(b**2 - 4 * a * c, 0))
    points = [control_means + control_stds * (-b + sign * sqrt_discriminant) / (2 * a) for sign in (-1, 1)]
    return np.stack(points, axis=2).reshape(len(control.means) * len(treated.means), 2, -1)
