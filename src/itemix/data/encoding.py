"""How a table's covariates become a matrix: fitted once, saved with the model, and reused on new rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from itemix.arrays import MAX_COLUMNS, Array
from itemix.errors import InputError
from itemix.io.raw_table import RawTable, normalize_level

MIN_CELL_SIZE = 10  # people: nothing that is saved or shown rests on fewer
MAX_LEVELS = 200  # a column with more is an id or free text
MAX_CELLS = 200_000_000  # 1.6 GB for each copy of the matrix
REMEDY = "Correct it, empty the cell, or name the column in --categorical if it holds categories."
RARE_CODE = -1.0  # of every level that has no name in the model


@dataclass(frozen=True)
class NumericTerm:
    """A missing value becomes the mean, beside an indicator if the training rows had any."""

    name: str
    mean: float
    has_missing_indicator: bool

    @classmethod
    def fit(cls, name: str, values: Array) -> "NumericTerm":
        """Return the term for a column whose missing values are NaN."""
        is_missing = np.isnan(values)
        if is_missing.all():
            raise InputError(f"Column {name!r} is empty in every row that can be used.")
        return cls(name, float(values[~is_missing].mean()), bool(is_missing.any()))

    @property
    def labels(self) -> list[str]:
        return [self.name, f"{self.name} is missing"] if self.has_missing_indicator else [self.name]

    def impute_values(self, values: Array) -> list[Array]:
        """Return the imputed column, and its indicator if there is one."""
        is_missing = np.isnan(values)
        imputed = np.where(is_missing, self.mean, values)
        return [imputed, is_missing] if self.has_missing_indicator else [imputed]

    def encode_columns(self, table: RawTable) -> list[Array]:
        """Return one column for each of `labels`."""
        return self.impute_values(table.parse_numbers(self.name))


@dataclass(frozen=True)
class CategoricalTerm:
    """An indicator for each level, or a single one where there are two levels.

    Missing is a level if the training rows had it, and otherwise gets each level's share. With
    `has_rare_levels`, some levels were too rare to name, and any new level counts as one of them.
    """

    name: str
    levels: list[str]  # each as the table first spells it
    shares: list[float]
    has_rare_levels: bool
    drop_reference: bool = False  # whether the first level gets no column

    @classmethod
    def fit(
        cls, table: RawTable, name: str, min_level_size: int, people: Array | None = None
    ) -> "CategoricalTerm":
        """Name the levels of at least `min_level_size` people. Rows whose person is -1 do not count."""
        keep_na = table.has_na_level(name)
        values = table.get_levels(name, keep_na)
        counts = values.value_counts().sort_values(ascending=False, kind="stable")
        if len(counts) > min(MAX_LEVELS, max(len(table) / 4, 10)):
            raise InputError(
                f"Column {name!r} has {len(counts):,} different values in {len(table):,} rows, such as"
                f" {counts.index[-1][:40]!r}. That looks like an id, a date or free text, not a category."
                " Leave it out, or group its values."
            )
        sizes = counts
        if people is not None:
            sizes = pd.Series(people).where(people >= 0).groupby(np.asarray(values)).nunique()
        named = counts[sizes.reindex(counts.index.astype(str)).to_numpy() >= min_level_size]
        texts = table.get_texts(name).unique()[::-1]
        spellings = {normalize_level(text, keep_na): text.strip() for text in texts}
        levels = [level and spellings[level] for level in named.index]
        has_rare_levels = any(level and level not in named.index for level in counts.index)
        return cls(name, levels, (named / len(table)).tolist(), has_rare_levels)

    @property
    def encoded_levels(self) -> range:
        """The index of each level that has a column."""
        has_reference = (len(self.levels) <= 2 or self.drop_reference) and not self.has_rare_levels
        return range(int(has_reference), len(self.levels))

    @property
    def labels(self) -> list[str]:
        return [f"{self.name}: {self.levels[index] or 'missing'}" for index in self.encoded_levels]

    def encode_levels(self, table: RawTable) -> Array:
        """Return each row's index in `levels`, RARE_CODE, or NaN if it is missing."""
        codes = {normalize_level(level, keep_na=True): float(k) for k, level in enumerate(self.levels)}
        return table.encode_levels(self.name, codes, RARE_CODE if self.has_rare_levels else None)

    def encode_columns(self, table: RawTable) -> list[Array]:
        """Return one column for each of `labels`."""
        codes = self.encode_levels(table)
        is_missing = np.isnan(codes)
        if not is_missing.any():
            return [codes == index for index in self.encoded_levels]
        return [np.where(is_missing, self.shares[index], codes == index) for index in self.encoded_levels]

    def encode_rare_levels(self, table: RawTable) -> list[Array]:
        """Return an indicator for each level without a name."""
        codes = self.encode_levels(table)
        values = table.get_levels(self.name, table.has_na_level(self.name)).codes
        return [values == level for level in np.unique(values[(codes == RARE_CODE) | np.isnan(codes)])]


@dataclass(frozen=True)
class Encoding:
    """The terms of some columns, in order."""

    terms: list[NumericTerm | CategoricalTerm]

    @classmethod
    def fit(
        cls,
        table: RawTable,
        names: Sequence[str],
        categorical: Sequence[str] = (),
        min_level_size: int = MIN_CELL_SIZE,
        people: Array | None = None,
    ) -> "Encoding":
        """Return the encoding of the columns `names`, of which `categorical` are categories in any case."""
        numeric_names = list_numeric_columns(table, names, categorical)
        return cls(
            [
                NumericTerm.fit(name, table.parse_numbers(name, REMEDY))
                if name in numeric_names
                else CategoricalTerm.fit(table, name, min_level_size, people)
                for name in names
            ]
        )

    @classmethod
    def from_matrix(cls, matrix: Array, names: Sequence[str]) -> "Encoding":
        """Return the encoding of a numeric (rows, columns) matrix."""
        means = np.ones(len(matrix)) @ matrix / max(len(matrix), 1)
        return cls(
            [
                NumericTerm.fit(name, values) if np.isnan(mean) else NumericTerm(name, float(mean), False)
                for name, mean, values in zip(names, means, matrix.T, strict=True)
            ]
        )

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    @property
    def labels(self) -> list[str]:
        """The label of each encoded column."""
        return [label for term in self.terms for label in term.labels]

    @property
    def source_names(self) -> list[str]:
        """The covariate behind each encoded column."""
        return [term.name for term in self.terms for _ in term.labels]

    def transform(self, table: RawTable) -> Array:
        """Return the (rows, labels) matrix."""
        columns = (column for term in self.terms for column in term.encode_columns(table))
        return _stack_columns(columns, len(table), len(self.labels))

    def encode_rare_levels(self, table: RawTable) -> Array:
        """Return a (rows, levels) indicator matrix of the levels without a name."""
        terms = [term for term in self.terms if isinstance(term, CategoricalTerm)]
        columns = [column for term in terms for column in term.encode_rare_levels(table)]
        check_matrix_size(len(table), len(self.labels) + len(columns))
        return _stack_columns(columns, len(table), len(columns))


def list_numeric_columns(table: RawTable, names: Sequence[str], categorical: Sequence[str]) -> list[str]:
    """Return the names that hold numbers and are not declared categorical."""
    declared = {name.casefold() for name in categorical}
    return [name for name in names if name.casefold() not in declared and table.is_numeric(name)]


def check_matrix_size(row_count: int, column_count: int) -> None:
    """Raise InputError if an encoded matrix of this shape would pass a limit."""
    if column_count > MAX_COLUMNS:
        raise InputError(
            f"The covariates make {column_count:,} columns once encoded; the limit is {MAX_COLUMNS}."
        )
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            f"{row_count:,} rows of {column_count} encoded columns pass the limit of {MAX_CELLS:,} cells."
        )


def _stack_columns(columns: Iterable[Array], row_count: int, column_count: int) -> Array:
    check_matrix_size(row_count, column_count)
    matrix = np.empty((row_count, column_count), order="F")
    for index, column in enumerate(columns):
        matrix[:, index] = column
    return matrix
