"""A dataset, standardised and split into row groups by arm and by pattern of missing measurements."""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array, make_blocks
from itemix.data.dataset import Dataset
from itemix.em.sufficient_statistics import EMData, RowGroup
from itemix.errors import InputError
from itemix.scaling import BLOCK_ROWS, Scaling

MIN_ARM_SIZE = 5  # fewer rows give no usable estimate of a variance


@dataclass(frozen=True)
class TrainingData:
    """The rows that a mixture is fitted to. Each z is (1, x, M, y), with zeros for missing measurements."""

    em_data: EMData
    scaling: Scaling
    arm_of_group: Array
    observed: Array  # (n_groups, Q) mask of the measurements that each group has
    row_indices: list[Array]  # of each group's rows in the dataset
    clusters: Array | None
    weight_scale: float  # the ratio of the user's weights to those in em_data

    @property
    def n_covariates(self) -> int:
        return len(self.scaling.scale) - self.observed.shape[1] - 1

    @property
    def arms(self) -> range:
        return range(self.arm_of_group.max() + 1)

    @property
    def arm_sizes(self) -> list[int]:
        """The number of rows in each arm."""
        group_sizes = [len(row_index) for row_index in self.row_indices]
        return np.bincount(self.arm_of_group, group_sizes).astype(int).tolist()

    @property
    def arm_moments(self) -> Array:
        """The (n_arms, d, d) sums of w z z'."""
        return np.stack([self.em_data.moments[self.arm_of_group == arm].sum(axis=0) for arm in self.arms])

    @property
    def unit_ids(self) -> list[Array]:
        """Each row's sampling unit, by group: its cluster, or else its index."""
        if self.clusters is None:
            return self.row_indices
        return [self.clusters[row_index] for row_index in self.row_indices]

    def compute_canonical_unit_ids(self) -> list[Array]:
        """Return unit_ids renumbered by a hash of the data, so that row order cannot affect the bootstrap."""
        unit_ids = self.unit_ids
        hashes = np.zeros(max(ids.max() for ids in unit_ids) + 1)
        for ids, group in zip(unit_ids, self.em_data.groups, strict=True):
            hashes += np.bincount(ids, np.sin(1000 * group.z[-1]) + np.abs(group.z).sum(axis=0), len(hashes))
        ranks = np.argsort(np.argsort(hashes.round(7), kind="stable"))
        return [ranks[ids] for ids in unit_ids]


def group_dataset(dataset: Dataset, centred: bool) -> TrainingData:
    """Standardise and group the dataset's rows of positive weight. Raise InputError for an unusable y."""
    y, x, m, weights = dataset.y, dataset.x, dataset.m, dataset.weights
    row_arms = np.zeros(len(y), dtype=int) if dataset.t is None else (dataset.t == 1).astype(int)
    included = slice(None) if weights is None else weights > 0
    for arm, arm_name in enumerate(["sample"] if dataset.t is None else ["control arm", "treated arm"]):
        _check_arm(y[included][row_arms[included] == arm], arm_name)
    _check_not_binary(y[included])

    # The rescaled weights sum to the effective sample size, which is the n that BIC needs.
    weight_scale = 1.0 if weights is None else float(weights @ weights / weights.sum())
    scaling = Scaling.from_arrays(x, m, y[:, None], weights=weights, centred=centred)
    patterns, pattern_index = _find_missingness_patterns(m)
    row_keys = row_arms + 2 * pattern_index
    key_count = 2 * len(patterns)
    if weights is not None:
        row_keys[weights == 0] = key_count  # belongs to no group
    keys = np.flatnonzero(np.bincount(row_keys)[:key_count])
    row_indices = [np.flatnonzero(row_keys == key) for key in keys]
    groups = []
    for row_index in row_indices:
        group_weights = None if weights is None else weights[None, row_index] / weight_scale
        groups.append(RowGroup(_standardize_rows(x, m, y, row_index, scaling), group_weights))
    return TrainingData(
        EMData(groups), scaling, keys % 2, patterns[keys // 2], row_indices, dataset.clusters, weight_scale
    )


def _find_missingness_patterns(m: Array) -> tuple[Array, Array | int]:
    """Return the distinct (n_patterns, Q) masks of observed entries of m, and each row's pattern index."""
    is_missing = np.isnan(m)
    if not is_missing.any():
        return np.ones((1, m.shape[1]), dtype=bool), 0
    packed = np.ascontiguousarray(np.packbits(is_missing, axis=1))
    row_bytes = packed.view(f"V{packed.shape[1]}")
    _, first_index, pattern_index = np.unique(row_bytes, return_index=True, return_inverse=True)
    return ~is_missing[first_index], pattern_index.reshape(-1)


def _check_arm(y: Array, arm_name: str) -> None:
    """Raise InputError if an arm's outcomes y are too few or constant."""
    if len(y) < MIN_ARM_SIZE:
        raise InputError(f"The {arm_name} has {len(y)} rows; at least {MIN_ARM_SIZE} are needed.")
    if y.min() == y.max():
        raise InputError(f"The outcome is constant in the {arm_name}.")


def _check_not_binary(y: Array) -> None:
    """Raise InputError if y has only two distinct values."""
    if ((y == y.min()) | (y == y.max())).all():
        raise InputError(
            "The outcome takes only two values, so the likelihood of a Gaussian mixture is unbounded. Use"
            " AdaptiveMixture for a binary outcome."
        )


def _standardize_rows(x: Array, m: Array, y: Array, row_index: Array, scaling: Scaling) -> Array:
    """Return the standardised (d, n_rows) z = (1, x, m, y) at row_index, with zeros for NaN in m."""
    q = x.shape[1] + 1
    z = np.empty((len(scaling.scale) + 1, len(row_index)))
    for block in make_blocks(len(row_index), BLOCK_ROWS):
        z_block = z[:, block]
        block_index = row_index[block]
        z_block[0] = 1
        z_block[1:q] = x[block_index].T
        z_block[q:-1] = m[block_index].T
        z_block[-1] = y[block_index]
        z_block[1:] -= scaling.centre[:, None]
        z_block[1:] /= scaling.scale[:, None]
        measurements = z_block[q:-1]
        measurements[np.isnan(measurements)] = 0
    return z
