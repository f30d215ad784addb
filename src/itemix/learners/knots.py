"""The basis functions of single columns that searches and tests try."""

import numpy as np

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.learners.basis import BasisFunction, Shape
from itemix.learners.training import EPSILON

KNOT_DECIMALS = 2  # a hundredth of a standard deviation, so that a knot discloses no row's value


def make_basis_functions(columns: list[Array], knot_count: int, offset: float) -> list[BasisFunction]:
    """Return each column's linear and quadratic function, and a step and a hinge at each knot.

    A binary column gets its two indicators instead. Knots lie at quantiles shifted by `offset`, from 0 to
    1, with at least MIN_LEAF_SIZE rows on each side. Steps and hinges are non-zero on the smaller side.
    """
    functions = []
    for column, values in enumerate(columns):
        ordered = np.sort(values)
        row_count = len(values)
        splits = (ordered[1:] - ordered[:-1] > EPSILON).nonzero()[0] + 1  # the rows below each gap
        usable = splits[
            splits.searchsorted(MIN_LEAF_SIZE) : splits.searchsorted(row_count - MIN_LEAF_SIZE, "right")
        ]
        if not len(usable):
            continue
        if len(splits) == 1:
            knot = _round_midpoint(ordered[0], ordered[-1])
            functions += [BasisFunction(column, shape, knot) for shape in (Shape.STEP_UP, Shape.STEP_DOWN)]
            continue
        functions += [BasisFunction(column, Shape.LINEAR), BasisFunction(column, Shape.QUADRATIC)]
        nearest = usable.searchsorted([row_count * (k + offset) / knot_count for k in range(knot_count)])
        for split in dict.fromkeys(usable.take(nearest, mode="clip").tolist()):
            knot = _round_midpoint(ordered[split - 1], ordered[split])
            is_upper = 2 * split >= row_count
            shapes = (Shape.STEP_UP, Shape.HINGE_UP) if is_upper else (Shape.STEP_DOWN, Shape.HINGE_DOWN)
            functions += [BasisFunction(column, shape, knot) for shape in shapes]
    return functions


def _round_midpoint(low: float, high: float) -> float:
    return round(float(low + high) / 2, KNOT_DECIMALS)
