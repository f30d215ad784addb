"""A canonical order of a table's rows and columns, from their values alone.

Folds, subsamples and ties follow this order, so results do not depend on how the table was sorted, on its
units, or on how a binary column was coded. The hashes are integers, so no processor changes them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.util import hash_array

from itemix.arrays import Array, make_blocks
from itemix.scaling import Scaling

RESOLUTION = 1000  # per standard deviation: far coarser than rounding error, yet it tells rows apart
BLOCK_SIZE = 8192  # rows transposed at a time, which stay in cache


@dataclass(frozen=True)
class Standardizer:
    """Maps the user's columns to the learners': those that vary, in canonical order, sign and scale."""

    columns: Array  # the source of each output column
    scaling: Scaling  # a negative scale reverses a column

    def transform(self, x: Array) -> Array:
        """Return z, of shape (columns, rows), from the user's (rows, columns) matrix."""
        z = np.empty((len(self.columns), len(x)))
        for block in make_blocks(len(x), BLOCK_SIZE):
            z[:, block] = self.scaling.apply(x[block][:, self.columns]).T
        return z

    def fill_missing(self, x: Array, z: Array) -> Array:
        """Return a copy of x whose NaNs are replaced by the values in z, in the user's units."""
        filled = x.copy()
        restored = z.T * self.scaling.scale + self.scaling.centre
        filled[:, self.columns] = np.where(np.isnan(x[:, self.columns]), restored, x[:, self.columns])
        return filled

    def get_output_names(self, input_names: Sequence[str]) -> list[str]:
        """Return the name of each output column's source."""
        return [input_names[column] for column in self.columns]

    def select_columns(self, column_index: Array) -> "Standardizer":
        """Return the standardizer that gives only these output columns."""
        scaling = Scaling(self.scaling.centre[column_index], self.scaling.scale[column_index])
        return Standardizer(self.columns[column_index], scaling)


def canonicalize_table(x: Array, y: Array, t: Array, weights: Array, seed: int) -> tuple[Standardizer, Array]:
    """Return the standardizer of x, and a pseudo-random key for each row. y is standardised."""
    scaling = Scaling.from_arrays(x)
    # An irrational combination, so that hardly any column is exactly uncorrelated with it.
    sign_reference = y + np.sqrt(2) * (t - t.mean())
    base_keys = hash_array(
        _hash_values(y) + _hash_values(weights / weights.mean(), 1) + _hash_values(t, seed % 2**63 + 2)
    )
    columns = []
    scales = []
    signatures = []
    column_keys = np.zeros_like(base_keys)
    for column in range(x.shape[1]):
        z = (x[:, column] - scaling.centre[column]) / scaling.scale[column]
        if np.ptp(z) * RESOLUTION > 1:
            sign = -1 if round(z @ sign_reference / len(y), 9) < 0 else 1
            hashes = _hash_values(sign * z)
            signatures.append(hash_array(hashes + base_keys).sum())
            column_keys += hash_array(hashes + signatures[-1])
            columns.append(column)
            scales.append(sign * scaling.scale[column])
    order = np.argsort(signatures, kind="stable")
    ordered = np.array(columns, int)[order]
    standardizer = Standardizer(ordered, Scaling(scaling.centre[ordered], np.array(scales)[order]))
    return standardizer, hash_array(base_keys + column_keys)


def deduplicate_keys(keys: Array) -> Array:
    """Give identical rows independent keys, so that a subsample does not take or omit them all together."""
    series = pd.Series(keys)
    if series.is_unique:
        return keys
    occurrences = series.groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
    return np.where(occurrences > 0, hash_array(keys + occurrences), keys)


def select_smallest_keys(keys: Array, max_count: int) -> Array:
    """Return the index of at most `max_count` rows, in the order of their keys."""
    index = np.argpartition(keys, max_count)[:max_count] if len(keys) > max_count else np.arange(len(keys))
    return index[np.argsort(keys[index])]


def select_balanced_keys(keys: Array, max_count: int, labels: Array) -> Array:
    """Like `select_smallest_keys`, but the classes in `labels` get equal shares where they have the rows."""
    if len(keys) <= max_count:
        return select_smallest_keys(keys, max_count)
    classes = sorted((np.flatnonzero(labels == label) for label in range(labels.max() + 1)), key=len)
    selected: list[Array] = []
    for position, index in enumerate(classes):
        quota = (max_count - sum(map(len, selected))) // (len(classes) - position)
        selected.append(index[select_smallest_keys(keys[index], quota)])
    return np.concatenate(selected)


def _hash_values(values: Array, salt: int = 0) -> Array:
    quantized = np.floor(values * RESOLUTION + 1 / np.pi).astype(np.int64)  # no round number is on an edge
    return hash_array(hash_array(quantized) + np.uint64(salt))
