"""Fits one method to replications of one design, and measures its errors against the truth."""

import inspect
import json
import logging
import time
import zlib
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from itemix.arrays import Array
from itemix.errors import InputError
from itemix.experiments.designs import validate_dataset
from itemix.experiments.grids import make_cell_slug
from itemix.experiments.import_paths import format_error, load_callable
from itemix.experiments.settings import MethodSettings, Task
from itemix.metrics import compute_coverage, compute_root_pehe

ALPHA = 0.05  # every interval has the conventional level of 95%
REJECTS_MEASUREMENTS = {"GMR", "GMLR"}  # they share the signature of GMLRUC.fit, but have no factor

logger = logging.getLogger("itemix")


def run_task(task: Task, seed: int) -> pd.DataFrame:
    """Fit the method of `task` to each of its replications.

    Parameters
    ----------
    task : Task
        The design, grid cell, method and replication indices.
    seed : int
        With the design's name, the cell and the index, it determines a data set. The method does not.

    Returns
    -------
    DataFrame
        A row for each replication: `design`, `cell` (JSON), `method`, `replication`, the message `error`
        (empty on success), and a column for each quantity measured.

    Raises
    ------
    InputError
        If the generator raises or returns an invalid data set.
    """
    estimator_class = load_callable(task.estimator.estimator)
    measures = [load_callable(import_path) for import_path in task.measures]
    cell_key = zlib.crc32(f"{task.design}/{make_cell_slug(task.cell)}".encode())
    labels = {"design": task.design, "cell": json.dumps(task.cell), "method": task.method}
    records = []
    for index in task.replications:
        data_seed, method_seed = np.random.SeedSequence([seed, cell_key, index]).spawn(2)
        dataset = _generate_dataset(task, index, data_seed)
        row: dict[str, Any] = labels | {"replication": index, "error": ""}
        try:
            estimator = _create_estimator(estimator_class, task.estimator, method_seed)
            values = _evaluate_estimator(estimator, dataset, task.estimator.measurements)
            for measure in measures:
                values |= {name: float(value) for name, value in measure(estimator, dataset).items()}
        except Exception as error:  # counted in failure_rate
            logger.exception(f"{task.method} failed on replication {index}")
            records.append(row | {"error": format_error(error)})
        else:
            records.append(values | row)
    return pd.DataFrame(records)


def _generate_dataset(task: Task, index: int, seed: np.random.SeedSequence) -> dict[str, Any]:
    """Return the validated data set `index` of `task`."""
    generator = load_callable(task.generator)
    arguments = deepcopy(task.params | task.cell)
    _seed_global_state(seed)
    try:
        return validate_dataset(
            generator(np.random.default_rng(seed), **arguments, **task.replications[index])
        )
    except Exception as error:
        logger.exception("The generator failed")
        reason = error if isinstance(error, InputError) else format_error(error)
        raise InputError(f"Design {task.design}, cell {task.cell}, replication {index}: {reason}") from None


def _seed_global_state(seed: np.random.SeedSequence) -> int:
    """Seed NumPy's global generator, which scikit-learn and others default to, and return the integer."""
    value = int(seed.generate_state(1)[0] >> 1)  # some libraries need a signed 32-bit integer
    np.random.seed(value)  # noqa: NPY002
    return value


def _create_estimator(
    estimator_class: Callable[..., Any], method: MethodSettings, seed: np.random.SeedSequence
) -> Any:
    """Return an estimator with the params of `method`. Its `random_state` defaults to one from `seed`."""
    random_state = _seed_global_state(seed)
    takes_seed = "random_state" in inspect.signature(estimator_class).parameters
    defaults: dict[str, Any] = {"random_state": random_state} if takes_seed else {}
    return estimator_class(**defaults | deepcopy(method.params))


def _evaluate_estimator(estimator: Any, dataset: dict[str, Any], takes_m: bool | None) -> dict[str, float]:
    """Fit `estimator` to a copy of `dataset`, and return its errors on the same rows."""
    x, options = _select_covariates(estimator, dataset, takes_m)
    start_time = time.perf_counter()
    estimator.fit(dataset["y"].copy(), dataset["t"].copy(), X=x.copy(), **deepcopy(options))
    effects = _convert_estimates(estimator.effect(x.copy(), **options), "effect", len(x))
    values = {"seconds": time.perf_counter() - start_time}

    def call_optional(name: str, **keywords: Any) -> Any:
        """Return the result of the estimator's method `name`, or None if it does not provide one."""
        if not hasattr(estimator, name):
            return None
        try:
            return getattr(estimator, name)(x.copy(), **options, **keywords)
        except (NotImplementedError, AttributeError) as error:
            # EconML defines the interval methods even for an estimator that was fitted without inference.
            if isinstance(error, AttributeError) and "inference" not in str(error):
                raise
            return None

    values["cate_rmse"] = compute_root_pehe(effects, dataset["tau"])
    values |= _score_interval("cate", call_optional("effect_interval", alpha=ALPHA), dataset["tau"])
    ate = call_optional("ate")
    values["ate_error"] = (
        _convert_estimates(effects.mean() if ate is None else ate, "ate", 1)[0] - dataset["ate"]
    )
    values |= _score_interval("ate", call_optional("ate_interval", alpha=ALPHA), np.array([dataset["ate"]]))
    if "ite" in dataset:
        values["ite_rmse"] = compute_root_pehe(effects, dataset["ite"])
        if (distribution := call_optional("effect_distribution")) is not None:
            values |= _score_interval("ite", distribution.interval(1 - ALPHA), dataset["ite"])
    return values


def _select_covariates(
    estimator: Any, dataset: dict[str, Any], takes_m: bool | None
) -> tuple[Array, dict[str, Array]]:
    """Return X, and the keyword M if `estimator` takes it. Otherwise any measurements are columns of X."""
    if "m" not in dataset:
        return dataset["x"], {}
    if takes_m is None:
        has_parameter = "M" in inspect.signature(estimator.fit).parameters
        takes_m = has_parameter and type(estimator).__name__ not in REJECTS_MEASUREMENTS
    return (dataset["x"], {"M": dataset["m"]}) if takes_m else (np.hstack([dataset["x"], dataset["m"]]), {})


def _convert_estimates(values: Any, name: str, size: int) -> Array:
    """Return `values` as a vector, or raise ValueError unless it has `size` finite entries."""
    vector = np.asarray(values, float).ravel()
    if vector.size != size:
        raise ValueError(f"{name} has {vector.size} values, not {size}")
    if not np.isfinite(vector).all():
        raise ValueError(f"{name} is not finite")
    return vector


def _score_interval(estimand: str, interval: Any, truth: Array) -> dict[str, float]:
    """Return the coverage of `truth` by `interval` and its mean width, or nothing if it is None."""
    if interval is None:
        return {}
    low, high = (_convert_estimates(limit, f"the {estimand} interval", len(truth)) for limit in interval)
    return {
        f"{estimand}_coverage": compute_coverage((low, high), truth),
        f"{estimand}_interval_width": float(np.mean(high - low)),
    }
