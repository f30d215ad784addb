"""Arrays, lists and frames from a library user, as checked numbers. Text is parsed as a file's is."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from itemix.arrays import Array
from itemix.data.encoding import MIN_CELL_SIZE, Encoding, NumericTerm
from itemix.errors import InputError
from itemix.io.frames import convert_to_pandas, from_frame
from itemix.io.headers import ColumnRequest
from itemix.io.raw_table import ARM_CODES, RawTable


def check_aligned(**containers: Any) -> None:
    """Raise InputError if pandas indexes contradict matching the containers' rows by position."""
    indexes = [
        (name, values.index)
        for name, values in containers.items()
        if isinstance(values, pd.Series | pd.DataFrame)
    ]
    for name, index in indexes[1:]:
        reference_name, reference = indexes[0]
        if len(index) != len(reference) or index.equals(reference):
            continue
        has_default_index = any(labels.equals(pd.RangeIndex(len(labels))) for labels in (index, reference))
        if not has_default_index or index.isin(reference).all():
            raise InputError(
                f"The indexes of {reference_name} and {name} differ, so their rows may not match. Align them,"
                " or pass arrays."
            )


def convert_to_vector(values: Any, name: str, row_count: int | None = None) -> Array:
    """Return one finite number for each row of the argument `name`."""
    table = _convert_to_table(values, name, row_count)
    if table.shape[1] != 1:
        raise InputError(f"{name} must be a single column.")
    vector = _parse_matrix(table.set_axis([name], axis=1) if isinstance(table, pd.DataFrame) else table)[:, 0]
    if not np.isfinite(vector).all():
        raise InputError(f"{name} holds missing or infinite values.")
    return vector


def convert_to_indicator(values: Any, name: str, row_count: int | None = None) -> Array:
    """Return a boolean for each row of the argument `name`."""
    table = _convert_to_table(values, name, row_count)
    if isinstance(table, pd.DataFrame) and table.shape[1] == 1 and not _is_numeric(table):
        raw_table = _make_raw_table(table.set_axis([name], axis=1))
        if set(raw_table.get_levels(name).categories) <= set(ARM_CODES):
            return raw_table.encode_levels(name, ARM_CODES) == 1
        raise InputError(f"{name} must be 0 or 1, yes or no, or treated or control, in every row.")
    vector = convert_to_vector(table, name, row_count)
    is_one = vector == 1
    if not (is_one | (vector == 0)).all():
        raise InputError(f"{name} must be 0 or 1 (or False or True) in every row.")
    return is_one


def convert_to_weights(values: Any, row_count: int) -> Array | None:
    """Return the checked sample_weight, or None."""
    if values is None:
        return None
    weights = convert_to_vector(values, "sample_weight", row_count)
    if (weights < 0).any() or not weights.any():
        raise InputError("sample_weight must be zero or more, and not zero throughout.")
    return weights


def convert_to_propensity(values: Any, row_count: int) -> Array | None:
    """Return each row's known propensity from a number or a column, or None."""
    if values is None:
        return None
    column = np.full(row_count, values) if np.ndim(values) == 0 else values
    propensity = convert_to_vector(column, "propensity", row_count)
    if not ((propensity > 0) & (propensity < 1)).all():
        raise InputError("Known propensities must lie strictly between 0 and 1.")
    return propensity


def convert_to_clusters(labels: Any, row_count: int, name: str = "groups") -> Array | None:
    """Return the labels of the argument `name` as integers from 0, or None."""
    if labels is None:
        return None
    table = _convert_to_table(labels, name, row_count, keep_integers=True)
    if table.shape[1] != 1:
        raise InputError(f"{name} must be a single column.")
    codes = factorize_labels(_make_raw_table(pd.DataFrame(table).set_axis([name], axis=1)), name)
    if (codes < 0).any():
        raise InputError(f"{name} holds missing values.")
    return codes


def factorize_labels(table: RawTable, name: str) -> Array:
    """Return a column's labels as integers from 0, with -1 where the label is missing."""
    if table.frame[name].dtype.kind in "iuf":
        return pd.factorize(table.frame[name])[0]
    levels = pd.Series(table.get_levels(name, table.has_na_level(name)))
    return pd.factorize(levels.mask(levels == ""))[0]


@dataclass(frozen=True)
class FeatureEncoder:
    """How X or M becomes a matrix. A frame's columns are matched by name, and an array's by position."""

    argument_name: str
    column_names: list[Hashable] | None
    encoding: Encoding

    @classmethod
    def fit_transform(
        cls,
        values: Any,
        argument_name: str,
        row_count: int,
        min_level_size: int = MIN_CELL_SIZE,
        drop_reference: bool = False,
    ) -> tuple["FeatureEncoder", Array, Array]:
        """Return the encoder, the matrix, and indicators of the levels with under `min_level_size` rows."""
        no_columns = np.empty((row_count, 0))
        table = no_columns if values is None else _convert_to_table(values, argument_name, row_count)
        column_names = list(table) if isinstance(table, pd.DataFrame) else None
        names = [str(name) for name in column_names or range(table.shape[1])]
        if len(set(names)) < len(names):
            raise InputError(f"{argument_name} has two columns of one name.")
        if isinstance(table, pd.DataFrame) and not _is_numeric(table) and argument_name == "X":
            raw_table = _make_raw_table(table)
            encoding = Encoding(
                [
                    term if isinstance(term, NumericTerm) else replace(term, drop_reference=drop_reference)
                    for term in Encoding.fit(raw_table, names, min_level_size=min_level_size).terms
                ]
            )
            encoder = cls(argument_name, column_names, encoding)
            return encoder, encoding.transform(raw_table), encoding.encode_rare_levels(raw_table)
        matrix = _parse_finite_matrix(table, argument_name)
        encoder = cls(argument_name, column_names, Encoding.from_matrix(matrix, names))
        return encoder, encoder._impute_matrix(matrix), no_columns

    @property
    def feature_names(self) -> Array | None:
        """The column names if all are strings, as scikit-learn keeps them."""
        has_names = self.column_names and all(isinstance(name, str) for name in self.column_names)
        return np.array(self.column_names, dtype=object) if has_names else None

    def transform(self, values: Any, row_count: int | None = None) -> Array:
        """Return the encoded (rows, columns) matrix of new values."""
        names = self.encoding.names
        table: Array | pd.DataFrame = np.empty((1 if row_count is None else row_count, 0))
        if values is not None:
            table = _convert_to_table(self._wrap_single_row(values), self.argument_name, row_count)
        if isinstance(table, pd.DataFrame) and self.column_names is not None:
            absent = [name for name in self.column_names if name not in table.columns]
            if absent and self.column_names != list(range(len(names))):
                raise InputError(f"{self.argument_name} lacks the fitted columns {absent}.")
            table = table if absent else table[self.column_names]
        if table.shape[1] != len(names):
            raise InputError(
                f"{self.argument_name} has {table.shape[1]} columns, and the model was fitted on"
                f" {len(names)}."
            )
        if not all(isinstance(term, NumericTerm) for term in self.encoding.terms):
            return self.encoding.transform(_make_raw_table(pd.DataFrame(table).set_axis(names, axis=1)))
        return self._impute_matrix(_parse_finite_matrix(table, self.argument_name))

    def _wrap_single_row(self, values: Any) -> Any:
        """Treat a flat list of values as one row, unless the model has a single column."""
        if isinstance(values, pd.Series) and set(self.column_names or [None]) <= set(values.index):
            return pd.DataFrame([values.to_dict()])
        is_flat = not isinstance(values, pd.Series | dict) and np.ndim(values) == 1
        return [list(values)] if is_flat and len(self.encoding.terms) > 1 else values

    def _impute_matrix(self, matrix: Array) -> Array:
        """Impute missing covariates. A missing measurement stays NaN: the factor model integrates it out."""
        terms = [term for term in self.encoding.terms if isinstance(term, NumericTerm)]
        is_complete = not any(term.has_missing_indicator for term in terms) and not np.isnan(matrix.sum())
        if self.argument_name == "M" or is_complete:
            return matrix
        pairs = zip(terms, matrix.T, strict=True)
        return np.column_stack([column for term, values in pairs for column in term.impute_values(values)])


def _convert_to_table(
    values: Any, name: str, row_count: int | None, keep_integers: bool = False
) -> Array | pd.DataFrame:
    """Return a matrix where the values are numbers without names, and otherwise a frame."""
    table: Array | pd.DataFrame
    if hasattr(values, "toarray"):
        values = values.toarray()
    if isinstance(values, pd.Series | pd.Categorical | pd.Index):
        table = pd.Series(values).to_frame()
    elif hasattr(values, "columns") or isinstance(values, dict):
        table = convert_to_pandas(values)
    else:
        table = _convert_array(values, name, keep_integers)
    if row_count is not None and len(table) != row_count:
        raise InputError(f"{name} has {len(table):,} rows where {row_count:,} are expected.")
    return table


def _convert_array(values: Any, name: str, keep_integers: bool) -> Array | pd.DataFrame:
    try:
        array = np.ma.filled(values.astype(float), np.nan) if np.ma.is_masked(values) else np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have the same number of entries in each row.") from None
    if not 1 <= array.ndim <= 2:
        raise InputError(f"{name} must have one entry, or one row of entries, for each row.")
    array = array[:, None] if array.ndim == 1 else array
    if array.dtype.kind in "biuf":
        return array if keep_integers else array.astype(float, copy=False)
    return pd.DataFrame(array).infer_objects()


def _is_numeric(frame: pd.DataFrame) -> bool:
    return all(dtype.kind in "biuf" for dtype in frame.dtypes)


def _make_raw_table(frame: pd.DataFrame) -> RawTable:
    return RawTable.from_frame(from_frame(frame, ColumnRequest([str(name) for name in frame])))


def _parse_matrix(table: Array | pd.DataFrame) -> Array:
    if not isinstance(table, pd.DataFrame):
        return table
    if _is_numeric(table):
        return table.to_numpy(float, na_value=np.nan)
    raw_table = _make_raw_table(table)
    return np.column_stack([raw_table.parse_numbers(str(name)) for name in table])


def _parse_finite_matrix(table: Array | pd.DataFrame, name: str) -> Array:
    matrix = _parse_matrix(table)
    if np.isinf(matrix).any():
        raise InputError(f"{name} holds infinite values.")
    return matrix
