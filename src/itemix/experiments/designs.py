"""The data set that a design returns, and the design that reads data sets from files."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from itemix.errors import InputError

REQUIRED_KEYS = ("y", "t", "x", "tau")
VECTOR_KEYS = ("y", "t", "tau", "ite")
MATRIX_KEYS = ("x", "m")


def validate_dataset(dataset: Any) -> dict[str, Any]:
    """Convert a generator's result to arrays, and check their shapes and values.

    Parameters
    ----------
    dataset : mapping
        Outcome `y`, binary treatment `t`, covariates `x` and true CATE `tau`. Optionally measurements `m`,
        true unit-level effects `ite` and the population's `ate`. Other keys are left as they are.

    Returns
    -------
    dict
        `x` and `m` have shape (n_rows, n_columns), and `y`, `t`, `tau` and `ite` shape (n_rows,).
        `ate` defaults to the mean of `tau`.

    Raises
    ------
    InputError
        If a key is missing or its value is invalid.
    """
    if not isinstance(dataset, Mapping):
        raise InputError(f"the generator must return a mapping, not {type(dataset).__name__}")
    arrays = {key: value for key, value in dataset.items() if value is not None}
    if missing_keys := [key for key in REQUIRED_KEYS if key not in arrays]:
        raise InputError(f"the generator's result lacks {', '.join(missing_keys)}")
    row_count = len(arrays["y"])
    if np.ndim(arrays["tau"]) == 0:
        arrays["tau"] = np.full(row_count, arrays["tau"])
    for key in (key for key in (*VECTOR_KEYS, *MATRIX_KEYS) if key in arrays):
        arrays[key] = np.asarray(arrays[key], float)
        shape = arrays[key].shape
        if shape[:1] != (row_count,) or len(shape) != (1 if key in VECTOR_KEYS else 2):
            expected = f"({row_count},)" if key in VECTOR_KEYS else f"({row_count}, n_columns)"
            raise InputError(f"{key} must have shape {expected}, not {shape}")
        if key in VECTOR_KEYS and not np.isfinite(arrays[key]).all():
            raise InputError(f"{key} must be finite")
    if not np.isin(arrays["t"], (0, 1)).all():
        raise InputError("t must be 0 or 1")
    return arrays | {"t": arrays["t"].astype(int), "ate": float(arrays.get("ate", arrays["tau"].mean()))}


def read_dataset(
    rng: np.random.Generator,
    path: str,
    x: list[str],
    y: str = "y",
    t: str = "t",
    tau: str = "tau",
    m: list[str] | None = None,
    ite: str | None = None,
) -> dict[str, Any]:
    """Read one data set with a known CATE.

    Parameters
    ----------
    rng : Generator
        Unused: every generator takes one.
    path : str
        A CSV or Parquet file.
    x, y, t, tau, m, ite : str or list of str
        The columns that hold each key of `validate_dataset`. `x` has no default, because any other column
        may reveal the truth. Its text columns are dummy-coded.

    Returns
    -------
    dict
        The input of `validate_dataset`.
    """
    table = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path)
    columns = {"y": y, "t": t, "tau": tau, "m": m, "ite": ite}
    try:
        dataset = {key: table[names] for key, names in columns.items() if names}
        return dataset | {"x": pd.get_dummies(table[x], drop_first=True)}
    except KeyError as error:
        raise InputError(f"{path} lacks a column: {error}") from None
