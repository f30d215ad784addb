"""Assigning rows to folds, so that clusters stay whole unless that would hide a covariate."""

import numpy as np

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.data.dataset import is_constant_by_group
from itemix.learners.training import TrainingSet

FOLD_COUNT = 10  # a small table cannot spare a fifth of its rows
LARGE_TABLE_FOLD_COUNT = 5
LARGE_TABLE_SIZE = 2500  # rows
MIN_CLUSTERS_PER_LEVEL = 5  # with fewer, holding out whole clusters removes much of the level


def assign_folds(train: TrainingSet, row_keys: Array) -> tuple[Array, Array | None]:
    """Return each row's fold, and the unit that is held out whole: None where that is the row.

    Folds are balanced by arm. A cluster is split into its rows if its treatment varies and a covariate is
    nested in it, because no other cluster could then tell the learners that covariate's effect.
    """
    fold_count = FOLD_COUNT if len(train) < LARGE_TABLE_SIZE else LARGE_TABLE_FOLD_COUNT
    clusters = train.clusters
    if clusters is None:
        return _assign_cyclically(fold_count, row_keys, train.t), None
    sizes = np.bincount(clusters)
    blocks = _find_nested_covariates(train.z, clusters, sizes)
    is_split = ((blocks > 0) & ~is_constant_by_group(train.t, clusters))[clusters]
    labels = np.where(is_split, len(sizes) + np.arange(len(train)), clusters)
    _, first_row, units = np.unique(labels, return_index=True, return_inverse=True)
    unit_keys = np.zeros(len(first_row), np.uint64)
    np.add.at(unit_keys, units, row_keys)
    unit_arms = np.round(np.bincount(units, train.t) / np.bincount(units))
    unit_folds = _assign_cyclically(
        min(fold_count, len(first_row)), unit_keys, unit_arms, blocks[clusters[first_row]]
    )
    return unit_folds[units], units


def _assign_cyclically(fold_count: int, *sort_keys: Array) -> Array:
    """Assign folds cyclically in the order of `sort_keys`, of which the last is the most significant."""
    folds = np.empty(len(sort_keys[0]), np.int8)
    folds[np.lexsort(sort_keys)] = np.arange(len(folds)) % fold_count
    return folds


def _find_nested_covariates(z: Array, clusters: Array, sizes: Array) -> Array:
    """For each cluster, return 1 + the index of a column that is specific to it, or 0 if there is none."""
    blocks = np.zeros(len(sizes), int)
    for column, values in enumerate(z):
        is_maximum = values == values.max()
        if (is_maximum | (values == values.min())).all():
            for level_mask in (is_maximum, ~is_maximum):
                has_level = np.bincount(clusters, level_mask) > 0
                if has_level.sum() < MIN_CLUSTERS_PER_LEVEL:
                    blocks[has_level] = 1 + column
        elif sizes.mean() >= MIN_LEAF_SIZE and is_constant_by_group(values, clusters).all():
            blocks[blocks == 0] = 1 + column
    return blocks
