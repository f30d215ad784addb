"""The array type, limits that all layers share, and parallel computation in blocks."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from itemix.errors import InputError

Array = NDArray[Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_LEAF_SIZE = 10  # rows: the fewest from which a leaf, level or component is estimated
MAX_COLUMNS = 500  # the cost of an EM step is quadratic in the number of columns
DEFAULT_BLOCK_ROWS = 8192  # a block of a few columns stays in cache

_thread_count: ContextVar[int] = ContextVar("thread_count", default=0)


def make_blocks(length: int, block_size: int) -> list[slice]:
    """Return consecutive slices of at most block_size that cover range(length)."""
    return [slice(start, min(start + block_size, length)) for start in range(0, length, max(block_size, 1))]


@cache
def identity(size: int) -> Array:
    """Return a cached read-only identity matrix. In a small fit, allocation costs as much as its use."""
    matrix = np.eye(size)
    matrix.flags.writeable = False
    return matrix


@cache
def _get_blas_controller() -> ThreadpoolController:
    """Return the cached controller of the loaded BLAS libraries."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def manage_threads() -> Iterator[None]:
    """Limit BLAS to one thread, and let `map_parallel` use as many as BLAS had.

    That number honours OMP_NUM_THREADS, which Snakemake sets for each job. The matrix products here are too
    small for a threaded BLAS, whose rounding would also depend on the number of threads.
    """
    if _thread_count.get():
        yield
        return
    blas_threads = [pool.num_threads for pool in _get_blas_controller().lib_controllers]
    thread_count = min(blas_threads, default=0) or os.cpu_count() or 1
    token = _thread_count.set(thread_count)
    try:
        with _get_blas_controller().limit(limits=1) if max(blas_threads, default=1) > 1 else nullcontext():
            yield
    finally:
        _thread_count.reset(token)


def map_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return function(item) for each item, in order, using the threads of `manage_threads`."""
    worker_count = min(_thread_count.get(), len(items))
    if worker_count < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(worker_count) as pool:
        return list(pool.map(function, items))


@manage_threads()
def map_blocks(
    function: Callable[[slice], Array], row_count: int, block_size: int = DEFAULT_BLOCK_ROWS
) -> Array:
    """Concatenate function(block) over blocks of row_count rows, along the last axis."""
    blocks = make_blocks(row_count, block_size) or [slice(0, 0)]
    return np.concatenate(map_parallel(function, blocks), axis=-1)


def check_level(value: float, name: str) -> None:
    """Raise InputError, with the parameter's name, unless 0 < value < 1."""
    if not 0 < value < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value}.")


def make_seed(random_state: Any) -> int:
    """Return an integer seed from an integer, a NumPy generator, or None for fresh entropy."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if not isinstance(random_state, int | np.integer) or random_state < 0:
        raise InputError(f"random_state must be a non-negative integer or a generator, not {random_state!r}.")
    return int(random_state)
