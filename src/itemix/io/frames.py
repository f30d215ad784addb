"""A table in memory, from pandas, Polars or Arrow, as columns of numbers or text."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from itemix.errors import InputError
from itemix.io.headers import ColumnRequest
from itemix.io.limits import check_row_count

TEXT_DTYPE = pd.StringDtype("pyarrow")
# With a null, these would become floats, in which long ids collide.
NULLABLE_INTEGER_DTYPES = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def convert_to_pandas(table: Any) -> pd.DataFrame:
    """Convert a table to a pandas data frame.

    Parameters
    ----------
    table : object
        An Arrow-compatible table, or anything that `pandas.DataFrame` accepts.

    Returns
    -------
    pandas.DataFrame

    Raises
    ------
    InputError
        If `table` is not tabular.
    """
    if isinstance(table, pd.DataFrame):
        return table
    try:
        if not hasattr(table, "__arrow_c_stream__"):
            return pd.DataFrame(table)
        return pa.table(table).to_pandas(types_mapper=NULLABLE_INTEGER_DTYPES.get, ignore_metadata=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"That is not a table of rows and columns ({error}).") from None


def from_frame(frame: pd.DataFrame, request: ColumnRequest) -> pd.DataFrame:
    """Select the requested columns of a data frame, each as numbers or text.

    Parameters
    ----------
    frame : pandas.DataFrame
    request : ColumnRequest

    Returns
    -------
    pandas.DataFrame
        Indexed from 1. attrs["categorical"] lists the columns that had a categorical dtype.
    """
    check_row_count(len(frame))
    columns = {name: frame.iloc[:, index] for name, index in request.locate_columns(list(frame)).items()}
    arrays = {name: _convert_column(column).array for name, column in columns.items()}
    table = pd.DataFrame(arrays, pd.RangeIndex(1, len(frame) + 1))
    table.attrs["categorical"] = [name for name, column in columns.items() if _is_categorical(column)]
    return table


def has_numeric_dtype(column: pd.Series) -> bool:
    """Return whether `column` stores integers or floats."""
    return column.dtype.kind in "iuf"


def format_cell(cell: Any) -> str:
    """Return `cell` as text, with no decimals on a whole number."""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else str(cell)


def _is_categorical(column: pd.Series) -> bool:
    """Return whether the dtype of `column` is pandas's or Arrow's categorical one."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return bool(pa.types.is_dictionary(column.dtype.pyarrow_dtype))
    return isinstance(column.dtype, pd.CategoricalDtype)


def _convert_column(column: pd.Series) -> pd.Series:
    """Return `column` as dense numbers, or else as text in which a missing value is empty."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy(), column.index)
    if has_numeric_dtype(column):
        return column
    if not isinstance(column.dtype, pd.StringDtype) and column.dtype.kind != "b":
        column = column.astype(object).map(format_cell, na_action="ignore")
    return column.astype(TEXT_DTYPE).fillna("")
