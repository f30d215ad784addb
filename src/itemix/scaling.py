"""Standardising columns."""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array, make_blocks
from itemix.errors import InputError

BLOCK_ROWS = 8192  # so that a block stays in cache
CONSTANT_RTOL = 1e-14  # a standard deviation this small relative to the mean is rounding error


@dataclass(frozen=True)
class Scaling:
    """Each column's centre and scale. A constant column standardises to zeros."""

    centre: Array
    scale: Array

    @classmethod
    def from_arrays(cls, *tables: Array, weights: Array | None = None, centred: bool = True) -> "Scaling":
        """Return the scaling of the tables' concatenated columns, ignoring NaN.

        If not centred, the centre is zero and the scale is the root mean square.
        """
        moments = [_compute_column_moments(table, weights) for table in tables if table.shape[1]]
        means, variances = np.concatenate([np.empty((2, 0)), *moments], axis=1)
        scale: Array = np.sqrt(variances if centred else variances + means**2)
        is_constant: Array = scale <= CONSTANT_RTOL * np.abs(means)
        return cls(means * centred, np.where(is_constant, np.maximum(np.abs(means), 1.0), scale))

    def apply(self, table: Array, first_column: int = 0) -> Array:
        """Standardise an (n_rows, n_columns) table whose columns start at index first_column."""
        column_index = slice(first_column, first_column + table.shape[1])
        return (table - self.centre[column_index]) / self.scale[column_index]

    def make_design_matrix(self, table: Array) -> Array:
        """Return the (1 + n_columns, n_rows) design: ones, then the table's standardised columns."""
        return np.vstack([np.ones(len(table)), self.apply(table).T])


def standardize_columns(table: Array) -> Array:
    """Return the table with each column at mean 0 and, unless it is constant, variance 1."""
    return Scaling.from_arrays(table).apply(table)


def _compute_column_moments(table: Array, weights: Array | None) -> Array:
    """Return the (2, n_columns) weighted means and variances, in one pass.

    Each column is shifted by one of its values, which avoids catastrophic cancellation.
    """
    pivot = table[0] if not np.isnan(table[0]).any() else np.nan_to_num(np.fmax.reduce(table, axis=0))
    weight_sums, sums, sum_squares = np.zeros((3, table.shape[1]))
    for block in make_blocks(len(table), BLOCK_ROWS):
        deviations = np.subtract(table[block], pivot, dtype=float)
        block_weights = np.ones(len(deviations)) if weights is None else weights[block]
        if (is_missing := np.isnan(deviations)).any():
            deviations[is_missing] = 0
            weight_sums += block_weights @ ~is_missing
        else:
            weight_sums += block_weights.sum()
        sums += block_weights @ deviations
        sum_squares += block_weights @ np.square(deviations, out=deviations)
    if not weight_sums.all():
        raise InputError("A column is missing in every row.")
    mean_deviation = sums / weight_sums
    return np.array([pivot + mean_deviation, np.maximum(sum_squares / weight_sums - mean_deviation**2, 0)])
