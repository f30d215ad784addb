"""The combined table of a sweep."""

from itertools import product

import pandas as pd

from itemix.errors import InputError
from itemix.pipeline.config import SweepSettings

# Unless a sweep sets `column`, it plots the first of these that its table has.
DEFAULT_COLUMNS = ["rmse", "error", "coverage", "maximum_likelihood", "reproduced", "mean"]


def concat_sweep_tables(tables: list[pd.DataFrame], sweep: SweepSettings) -> pd.DataFrame:
    """Return `tables`, one for each cell of `sweep`, concatenated with a first index level for each key."""
    return pd.concat(tables, keys=list(product(*sweep.axes.values())), names=sweep.key_labels)


def select_plot_column(table: pd.DataFrame, sweep: SweepSettings) -> pd.Series:
    """Return the non-missing values of the numeric column of `table` that `sweep` plots."""
    numeric_columns = [str(name) for name in table.select_dtypes("number")]
    candidates = (name for name in [*DEFAULT_COLUMNS, *numeric_columns] if name in numeric_columns)
    column = sweep.column or next(candidates, None)
    if column not in numeric_columns:
        raise InputError(
            f"The sweep's column {column!r} is not a numeric column of {sweep.table}: {numeric_columns}."
        )
    return table[column].dropna()
