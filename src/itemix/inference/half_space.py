"""The direction in which an indicator comes closest to vanishing beyond a hyperplane."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from itemix.arrays import Array

MIN_Z_SCORE = 4.0  # of a column's linear slope; a weaker column would only blur the hyperplane
MAX_COLUMNS = 5  # with more, a hyperplane can isolate failures by chance
EDGE_WIDTHS = (0.3, 0.1, 0.03)  # of the smoothed edge, in standard deviations, from coarse to fine
START_QUANTILE = 0.05  # of the index, at which the edge starts
SUCCESS_COST = 20  # failures that one success inside offsets; at 100 the first steps would empty the region
MAX_ITER = 30  # the direction needs only two digits


def find_empty_direction(z: Array, is_success: Array) -> Array | None:
    """Return unit-variance weights on the (columns, rows) z, whose index is lowest where successes vanish.

    None if under two columns predict the indicator, since a threshold on one column then suffices.
    """
    centred = z - z.mean(axis=1, keepdims=True)
    gram_inverse = np.linalg.inv(centred @ centred.T + np.eye(len(z)))
    slopes = gram_inverse @ (centred @ is_success)
    z_scores = np.abs(slopes) / (np.sqrt(np.diag(gram_inverse)) * is_success.std())
    active = np.argsort(-z_scores.round(6), kind="stable")[: min(MAX_COLUMNS, np.sum(z_scores > MIN_Z_SCORE))]
    if len(active) < 2:
        return None
    columns = z[active]
    costs = np.where(is_success, SUCCESS_COST, -1) / len(is_success)

    def compute_objective(parameters: Array, width: float) -> tuple[float, Array]:
        """Return the smoothed cost of the rows below the edge, and its gradient."""
        direction, edge = parameters[:-1], parameters[-1]
        norm = np.linalg.norm(direction)
        index = direction @ columns / norm
        membership = expit((edge - index) / width)
        slope = costs * membership * (1 - membership) / width
        return costs @ membership, np.r_[
            (direction / norm * (slope @ index) - columns @ slope) / norm, slope.sum()
        ]

    direction = slopes[active] / np.linalg.norm(slopes[active])
    parameters = np.r_[direction, np.quantile(direction @ columns, START_QUANTILE)]
    for width in EDGE_WIDTHS:
        parameters[-1] = max(parameters[-1], np.quantile(direction @ columns, START_QUANTILE))
        parameters = minimize(
            compute_objective, parameters, (width,), "L-BFGS-B", jac=True, options={"maxiter": MAX_ITER}
        ).x
    weights = np.zeros(len(z))
    weights[active] = parameters[:-1] / np.std(parameters[:-1] @ columns)
    return weights
