"""The E-step's pass over the data: from log-densities as quadratic forms to weighted moment matrices.

Shapes use B for the parameter vectors in a batch, K for the components and d for the length of a row z.
A packed matrix is the upper triangle of a symmetric one, with d (d + 1) / 2 entries.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from itemix.arrays import Array, make_blocks, map_parallel

BLOCK_ELEMENTS = 250_000  # a block's working set stays in cache
BLOCK_ROW_LIMITS = (1024, 8192)  # shorter blocks are mostly overhead, and longer ones are no faster
COLUMNS_PER_CONTRAST = 5  # measured: on wider rows, applying each form is faster than forming the products
MAX_CACHED_PRODUCTS = 2_000_000  # beyond this, reading cached products is slower than recomputing them
BLOCKS_PER_TASK = 8  # amortises the cost of dispatching a task to a thread
MAX_EXPONENT = 600  # exp overflows at about 709


@dataclass(frozen=True)
class TriangleIndex:
    """Indices that convert between symmetric (d, d) matrices and their packed form."""

    flat_index: Array  # of each packed entry in the flattened matrix
    multiplicity: Array  # of each packed entry: 1 on the diagonal and 2 off it
    square_index: Array  # (d, d): of each matrix entry in the packed form

    def pack(self, matrices: Array) -> Array:
        """Return the packed form of (..., d, d) matrices."""
        return matrices.reshape(*matrices.shape[:-2], -1).take(self.flat_index, axis=-1)


@cache
def get_triangle_index(d: int) -> TriangleIndex:
    """Return the cached indices for (d, d) matrices."""
    row_index, column_index = np.triu_indices(d)
    square_index = np.empty((d, d), dtype=int)
    square_index[row_index, column_index] = square_index[column_index, row_index] = np.arange(len(row_index))
    multiplicity = np.where(row_index == column_index, 1.0, 2.0)
    return TriangleIndex(row_index * d + column_index, multiplicity, square_index)


def compute_outer_products(z: Array) -> Array:
    """Return the packed z z' of each column of z: (d, n_rows) -> (n_packed, n_rows)."""
    d = len(z)
    products = np.empty((d * (d + 1) // 2, z.shape[1]))
    start = 0
    for i in range(d):
        np.multiply(z[i], z[i:], out=products[start : start + d - i])
        start += d - i
    return products


@dataclass(frozen=True)
class RowGroup:
    """Rows that share their quadratic forms."""

    z: Array  # (d, n_rows), with the constant 1 first
    weights: Array | None = None  # (1, n_rows), or (B, n_rows) for separate weights across a batch
    expansion_factor: float = 1.0  # the inverse of a subsample's sampling fraction

    @property
    def row_count(self) -> int:
        return self.z.shape[1]

    @property
    def row_weights(self) -> Array:
        """The (n_rows,) weights of a group that has at most one set of them."""
        return np.ones(self.row_count) if self.weights is None else self.weights[0]

    @cached_property
    def packed_moments(self) -> Array:
        """The (1 or B, n_packed) sums of w z z'."""
        if self.weights is None:
            return get_triangle_index(len(self.z)).pack(self.z @ self.z.T)[None]
        return self.sum_outer_products(self.weights)

    def sum_outer_products(self, weights: Array) -> Array:
        """Return the (..., n_packed) sums of w z z' under (..., n_rows) weights."""
        if self._cached_products is not None:
            return weights @ self._cached_products.T
        blocks = make_blocks(self.row_count, BLOCK_ROW_LIMITS[0])
        return np.sum([weights[..., block] @ self._get_products(block).T for block in blocks], axis=0)

    def select_rows(self, row_index: Array | slice, expansion_factor: float) -> "RowGroup":
        """Return the rows at row_index, each of which represents expansion_factor rows of this group."""
        weights = None if self.weights is None else self.weights[:, row_index]
        z = np.ascontiguousarray(self.z[:, row_index])
        return RowGroup(z, weights, self.expansion_factor * expansion_factor)

    def accumulate_sufficient_statistics(
        self, forms: Array, batch_index: Array | None
    ) -> tuple[Array, Array]:
        """Return (K, B, n_packed) moments and (B,) log-likelihoods from (K, B, n_packed) forms.

        Only contrasts with the first component are evaluated on the rows. Its moments are the remainder.
        """
        K, B, packed_size = forms.shape
        has_batch_weights = len(self.packed_moments) > 1
        weight_index = batch_index if batch_index is not None and has_batch_weights else slice(None)
        moments = np.zeros(forms.shape)
        total_moments = self.packed_moments[weight_index]
        log_likelihood = np.vecdot(forms[0], total_moments)
        if K > 1:
            contrasts = (forms[1:] - forms[0]).reshape(-1, packed_size)
            tasks = _partition_rows(self.row_count, BLOCK_ELEMENTS // (packed_size + K * B))
            task_sums = map_parallel(lambda task: self._sum_blocks(task, contrasts, B, weight_index), tasks)
            for task_moments, log_normalizer in task_sums:
                moments[1:] += task_moments.reshape(K - 1, B, packed_size)
                log_likelihood += log_normalizer
        moments[0] = total_moments - moments.sum(axis=0)
        return moments * self.expansion_factor, log_likelihood * self.expansion_factor

    @cached_property
    def _cached_products(self) -> Array | None:
        """The packed z z' of all rows, or None if they would exceed MAX_CACHED_PRODUCTS."""
        is_small = len(self.z) ** 2 * self.row_count <= 2 * MAX_CACHED_PRODUCTS
        return compute_outer_products(self.z) if is_small else None

    def _get_products(self, block: slice) -> Array:
        """Return the packed z z' of the rows in block."""
        if self._cached_products is None:
            return compute_outer_products(self.z[:, block])
        return self._cached_products[:, block]

    @np.errstate(all="ignore")  # an extrapolated theta may overflow, and is then rejected
    def _sum_blocks(
        self, blocks: list[slice], contrasts: Array, B: int, weight_index: Array | slice
    ) -> tuple[Array, Array]:
        """Return each contrast's packed moments and the (B,) log-normalisers, summed over the blocks."""
        np.setbufsize(128)  # NumPy would otherwise copy every row shorter than its buffer
        moments = np.zeros(contrasts.shape)
        log_normalizer = np.zeros(B)
        for block in blocks:
            buffer, compute_moments = self._compute_log_odds(contrasts, block)
            weights = None if self.weights is None else self.weights[weight_index, block]
            log_normalizer += _convert_to_responsibilities(buffer.reshape(-1, B, buffer.shape[1]), weights)
            moments += compute_moments(buffer)
        return moments, log_normalizer

    def _compute_log_odds(self, contrasts: Array, block: slice) -> tuple[Array, Callable[[Array], Array]]:
        """Return each contrast's value at each row of block, and a function from row weights to moments."""
        d = len(self.z)
        if self._cached_products is not None or COLUMNS_PER_CONTRAST * len(contrasts) > d:
            products = self._get_products(block)
            return contrasts @ products, lambda weights: weights @ products.T
        z = np.ascontiguousarray(self.z[:, block])
        triangle = get_triangle_index(d)
        forms = (contrasts / triangle.multiplicity)[:, triangle.square_index]
        log_odds = np.einsum("cdn,dn->cn", forms @ z, z)
        return log_odds, lambda weights: triangle.pack(weights[:, None] * z @ z.T)


@lru_cache
def _partition_rows(row_count: int, rows_in_cache: int) -> list[list[slice]]:
    """Split row_count rows into blocks of about rows_in_cache, and return the blocks of each task."""
    min_rows, max_rows = BLOCK_ROW_LIMITS
    blocks = make_blocks(row_count, min(max(rows_in_cache, min_rows), max_rows))
    return [blocks[task] for task in make_blocks(len(blocks), BLOCKS_PER_TASK)]


def _convert_to_responsibilities(buffer: Array, weights: Array | None) -> Array:
    """Overwrite (K - 1, B, n_rows) log-odds with weighted responsibilities.

    Returns the (B,) weighted sums of the softmax's log-normalisers.
    """
    shift = None
    if not buffer.max() < MAX_EXPONENT:
        shift = np.maximum(buffer.max(axis=0), 0)
        buffer -= shift
    np.exp(buffer, out=buffer)
    normalizer = buffer[0] + (1 if shift is None else np.exp(-shift))
    for odds in buffer[1:]:
        normalizer += odds
    buffer *= (1 if weights is None else weights) / normalizer
    log_normalizer = np.log(normalizer, out=normalizer)
    if shift is not None:
        log_normalizer += shift
    return log_normalizer.sum(axis=1) if weights is None else np.vecdot(log_normalizer, weights)


class EMData:
    """All the row groups of one data set."""

    def __init__(self, groups: Sequence[RowGroup]):
        self.groups = list(groups)
        self.row_count = sum(group.row_count for group in groups)
        self.column_count = len(groups[0].z)
        self.expansion_factors = np.array([group.expansion_factor for group in groups])
        self._triangle = get_triangle_index(self.column_count)

    @cached_property
    def moments(self) -> Array:
        """The (n_groups, d, d) sums of w z z'."""
        packed = np.stack([group.packed_moments[0] * group.expansion_factor for group in self.groups])
        return packed[:, self._triangle.square_index]

    @cached_property
    def total_weight(self) -> float:
        """The sum of the row weights. A subsample's estimates that of the full data."""
        return float(self.moments[:, 0, 0].sum())

    def accumulate_sufficient_statistics(
        self, forms: Array, batch_index: Array | None = None
    ) -> tuple[Array, Array]:
        """Return the responsibility-weighted sums of z z', and the (B, n_groups) log-likelihoods.

        forms and the sums are (B, n_groups, K, d, d). batch_index selects each batch member's row weights.
        """
        packed = self._triangle.pack(forms).transpose(1, 2, 0, 3)
        packed = np.multiply(packed, self._triangle.multiplicity, order="C")
        log_likelihood = np.empty(forms.shape[:2])
        for g, group in enumerate(self.groups):
            packed[g], log_likelihood[:, g] = group.accumulate_sufficient_statistics(packed[g], batch_index)
        return packed.transpose(2, 0, 1, 3).take(self._triangle.square_index, axis=-1), log_likelihood

    def draw_subsample(self, size: int, rng: np.random.Generator) -> "EMData":
        """Return a stratified subsample of about size rows, or self if it has at most twice as many."""
        if self.row_count <= 2 * size:
            return self
        min_count = max(size // (2 * len(self.groups)), 1)  # oversamples small groups
        groups = []
        for group in self.groups:
            proportional_count = size * group.row_count // self.row_count
            count = min(max(proportional_count, min_count), group.row_count)
            row_index = np.sort(rng.choice(group.row_count, count, replace=False, shuffle=False))
            groups.append(group.select_rows(row_index, group.row_count / count))
        return EMData(groups)
