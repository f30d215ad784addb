"""Performance measures with Monte Carlo standard errors (MCSE), after Morris, White and Crowther (2019).

Each estimator takes one value for each replication. Roots and ratios use the delta method.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from itemix.arrays import Array
from itemix.experiments.grids import format_value

LABEL_COLUMNS = ["design", "cell", "method", "replication", "error"]  # of the runner's table


class Estimate(NamedTuple):
    """A performance measure and its MCSE, which is NaN if there are too few replications."""

    estimate: float
    mcse: float


MISSING = Estimate(np.nan, np.nan)


def estimate_mean(values: Array) -> Estimate:
    """Return the mean of `values`, with the MCSE sd / sqrt(n). For errors, it is the bias."""
    mcse = np.std(values, ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return Estimate(float(np.mean(values)), float(mcse))


def estimate_proportion(indicators: Array) -> Estimate:
    """Return the proportion p of true `indicators`, with the MCSE sqrt(p (1 - p) / n)."""
    proportion = float(np.mean(indicators))
    variance = proportion * (1 - proportion) / len(indicators) if len(indicators) > 1 else np.nan
    return Estimate(proportion, float(np.sqrt(variance)))


def estimate_empirical_se(errors: Array) -> Estimate:
    """Return the standard deviation of `errors`, with the MCSE sd / sqrt(2 (n - 1))."""
    if len(errors) < 2:
        return MISSING
    std = float(np.std(errors, ddof=1))
    return Estimate(std, std / float(np.sqrt(2 * (len(errors) - 1))))


def estimate_mse(errors: Array) -> Estimate:
    """Return the mean of the squared `errors`, with its MCSE."""
    return estimate_mean(errors**2)


def estimate_rmse(errors: Array) -> Estimate:
    """Return the root of the mean squared `errors`, with the MSE's MCSE divided by twice that root."""
    return _take_root(estimate_mse(errors))


def estimate_ratio(values: Array, reference_values: Array) -> Estimate:
    """Return the ratio of the means of `values` and `reference_values`, which are paired by position."""
    denominator = float(np.mean(reference_values))
    if denominator == 0:
        return MISSING
    ratio = float(np.mean(values)) / denominator
    return Estimate(ratio, estimate_mean(values - ratio * reference_values).mcse / abs(denominator))


def estimate_rmse_ratio(errors: Array, reference_errors: Array) -> Estimate:
    """Return the ratio of the RMSEs of `errors` and `reference_errors`, which are paired by position."""
    return _take_root(estimate_ratio(errors**2, reference_errors**2))


def _take_root(square: Estimate) -> Estimate:
    """Return the square root of the non-negative estimate `square`."""
    root = float(np.sqrt(square.estimate))
    return Estimate(root, square.mcse / (2 * root) if root else square.mcse)


# Each measure's column in the runner's table, and its estimator.
Measures = dict[str, tuple[str, Callable[..., Estimate]]]
MEASURES: Measures = {
    "cate_rmse": ("cate_rmse", estimate_mean),
    "cate_coverage": ("cate_coverage", estimate_mean),  # a data set's rows are not independent trials
    "cate_interval_width": ("cate_interval_width", estimate_mean),
    "ate_bias": ("ate_error", estimate_mean),
    "ate_empirical_se": ("ate_error", estimate_empirical_se),
    "ate_mse": ("ate_error", estimate_mse),
    "ate_rmse": ("ate_error", estimate_rmse),
    "ate_coverage": ("ate_coverage", estimate_proportion),
    "ate_interval_width": ("ate_interval_width", estimate_mean),
    "failure_rate": ("has_failed", estimate_proportion),
    "seconds": ("seconds", estimate_mean),
}
RATIOS: Measures = {
    "cate_rmse_ratio": ("cate_rmse", estimate_ratio),
    "ate_rmse_ratio": ("ate_error", estimate_rmse_ratio),
    "seconds_ratio": ("seconds", estimate_ratio),
}


def summarise_performance(results: pd.DataFrame, reference: str | None = None) -> pd.DataFrame:
    """Estimate each performance measure, for each design, grid cell and method.

    Parameters
    ----------
    results : DataFrame
        The rows of `run_task`. A column that no standard measure uses is averaged under its own name.
    reference : str, optional
        The method in the denominator of the ratios, which use the replications where both methods succeeded.

    Returns
    -------
    DataFrame
        The columns `design`, one for each grid key, `method`, `measure`, `estimate` and `mcse`.
        The last two are NaN for a measure that the method cannot give.
    """
    standard_columns = list(dict.fromkeys(column for column, _ in MEASURES.values()))
    other_columns = [name for name in results.columns if name not in (*LABEL_COLUMNS, *standard_columns)]
    measures = MEASURES | {name: (name, estimate_mean) for name in other_columns}
    table = results.reindex(columns=[*LABEL_COLUMNS, *standard_columns, *other_columns])
    table["has_failed"] = table.error != ""
    records = []
    grid_keys: dict[str, str] = {}  # an ordered set
    for (design, cell_json), cell_table in table.groupby(["design", "cell"], sort=False):
        cell = {key: format_value(value) for key, value in json.loads(str(cell_json)).items()}
        grid_keys |= cell
        methods = {name: group.set_index("replication") for name, group in cell_table.groupby("method")}
        for method in cell_table.method.unique():
            estimates = _estimate_measures(measures, methods[method])
            if reference is not None:
                estimates |= _estimate_measures(RATIOS, methods[method], methods[reference])
            labels = {"design": design, **cell, "method": method}
            records += [labels | {"measure": name} | value._asdict() for name, value in estimates.items()]
    return pd.DataFrame(records)[["design", *grid_keys, "method", "measure", "estimate", "mcse"]]


def _estimate_measures(measures: Measures, *tables: pd.DataFrame) -> dict[str, Estimate]:
    """Return each of `measures`, from the replications in which all `tables` have its column's value."""
    estimates = {}
    for name, (column, estimator) in measures.items():
        values = pd.concat([table[column] for table in tables], axis=1).dropna().to_numpy(float)
        estimates[name] = estimator(*values.T) if len(values) else MISSING
    return estimates
