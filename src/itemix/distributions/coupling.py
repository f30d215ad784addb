"""Joint distributions of the control and treated classes.

A table is (n_control_classes, n_treated_classes, n_rows). Its marginals are the arms' (n_classes, n_rows)
mixing proportions.
"""

from typing import Any

import numpy as np

from itemix.arrays import Array
from itemix.errors import InputError

IPF_TOL = 1e-6  # on a marginal: far less than the sampling error of a mixing proportion
IPF_MAX_ITER = 5000  # convergence is slow if the marginals force mass into a zero cell
ZERO_CELL_RATIO = 1e-9  # to the largest cell: lets a zero cell take the mass that the marginals force into it
EPSILON = 1e-300  # avoids division by zero


def build_class_table(classes: Any, control: Array, treated: Array) -> Array:
    """Return the table that classes specifies, with the marginals control and treated."""
    if not isinstance(classes, str):
        return _fit_marginals(classes, control, treated)
    if classes == "independent":
        return control[:, None] * treated
    if classes == "matched":  # the comonotone coupling
        control_cdf = control.cumsum(axis=0)[:, None]
        treated_cdf = treated.cumsum(axis=0)
        overlap_start = np.maximum(control_cdf - control[:, None], treated_cdf - treated)
        return np.maximum(np.minimum(control_cdf, treated_cdf) - overlap_start, 0)
    raise InputError(f"classes must be 'independent', 'matched' or a table, not {classes!r}.")


def _fit_marginals(classes: Any, control: Array, treated: Array) -> Array:
    """Rescale the user's table by iterative proportional fitting, which preserves its odds ratios."""
    try:
        seed_table = np.asarray(classes, dtype=float)
    except (TypeError, ValueError):
        seed_table = np.empty(0)
    if seed_table.shape != (len(control), len(treated)) or not (seed_table >= 0).all():
        raise InputError(
            f"classes must be a non-negative table with {len(control)} rows (control classes) "
            f"and {len(treated)} columns (treated classes)."
        )
    table = np.maximum(seed_table, ZERO_CELL_RATIO * seed_table.max() + EPSILON)[:, :, None] * treated
    for _ in range(IPF_MAX_ITER):
        table *= (control / np.maximum(table.sum(axis=1), EPSILON))[:, None]
        marginal = table.sum(axis=0)
        if np.abs(marginal - treated).max(initial=0) < IPF_TOL:
            break
        table *= treated / np.maximum(marginal, EPSILON)
    return table


def maximize_expectation(values: Array, control: Array, treated: Array) -> Array:
    """Return each row's maximum of sum(table * values) over all tables with these marginals.

    This transportation problem is solved exactly for up to two classes in each arm. With more, Lagrangian
    relaxation of the treated marginal gives an upper bound, so the ranges built on it are conservative.
    """
    if len(control) == 1 or len(treated) == 1:
        return (control[:, None] * treated * values).sum(axis=(0, 1))
    multipliers = values.mean(axis=0)
    bound = _allocate_greedily(values - multipliers, control, treated) + (treated * multipliers).sum(axis=0)
    if len(control) == len(treated) == 2:
        return bound
    return np.minimum(bound, _allocate_greedily(values, control, treated))


def _allocate_greedily(values: Array, supply: Array, capacity: Array) -> Array:
    """Return the total value if each control class separately fills the treated classes, best first."""
    preceding_capacity = np.zeros_like(values)
    for k in range(len(capacity)):
        for j in range(k):
            j_precedes = values[:, j] >= values[:, k]
            preceding_capacity[:, k] += j_precedes * capacity[j]
            preceding_capacity[:, j] += ~j_precedes * capacity[k]
    return (np.clip(supply[:, None] - preceding_capacity, 0, capacity) * values).sum(axis=(0, 1))
