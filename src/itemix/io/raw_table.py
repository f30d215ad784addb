"""Parsing a table's cells as numbers, levels or binary indicators. Ambiguous input is an error."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from itemix.arrays import Array
from itemix.errors import InputError
from itemix.io.frames import TEXT_DTYPE, format_cell, has_numeric_dtype
from itemix.io.headers import normalize_name
from itemix.io.numbers import BOOLEAN_CODES, MISSING_TEXTS, SAMPLE_ROWS, cast_point_decimals, parse_candidates

ARM_CODES = BOOLEAN_CODES | {"treated": 1.0, "treatment": 1.0, "control": 0.0, "untreated": 0.0}
MAX_MAGNITUDE = 1e100  # squares and sums must stay finite
MAX_CODE_COUNT = 10  # up to this many distinct numbers among text may be the codes of levels
MAX_QUOTED_LENGTH = 60  # characters of a cell in an error message, which should fit a line or two
MAX_LISTED_LEVELS = 10  # in an error message, for the same reason
NA_LEVEL = "na"  # missing in R, but also Namibia and North America
DATE_PATTERN = r"\s*(\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{2,4})([ T].*)?"
CODE_LIST_PATTERN = r"\s*\d\d?(, ?\d\d?)*\s*"  # an answer to a multiple-choice question, such as 2,3


def normalize_level(text: str, keep_na: bool = False) -> str:
    """Return the canonical spelling of a level.

    Parameters
    ----------
    text : str
        A cell. Padding, letter case and the zeros of 01 or 1.0 are ignored.
    keep_na : bool
        Whether "NA" is a level, not a missing value.

    Returns
    -------
    str
        Empty for a missing value.
    """
    level = normalize_name(text)
    if integer_match := re.fullmatch(r"(-?)0*([0-9]+)([.,]00?)?", level):
        return integer_match[1] + integer_match[2]
    return "" if level in MISSING_TEXTS and not (keep_na and level == NA_LEVEL) else level


@dataclass(frozen=True, eq=False)
class RawTable:
    """The columns of a table, parsed on demand. Build one with `from_frame`.

    Attributes
    ----------
    frame : pandas.DataFrame
        Columns of numbers or text, indexed by row number.
    decimal : {".", ","} or None
        The decimal separator, if the user or the file's other columns fix it.
    default_decimal : {".", ","} or None
        The decimal separator to assume if no column shows one.
    has_point_column : bool
        Whether a text column with decimal points has been cast to numbers.
    """

    frame: pd.DataFrame
    decimal: str | None = None
    default_decimal: str | None = None
    has_point_column: bool = False
    _candidates: dict[str, dict[str, Array]] = field(default_factory=dict, init=False)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        decimal: str | None = None,
        default_decimal: str | None = None,
        missing_codes: Mapping[str, Sequence[str]] | None = None,
        verbatim: Sequence[str | None] = (),
    ) -> "RawTable":
        """Wrap the result of `read_table`.

        Parameters
        ----------
        frame : pandas.DataFrame
            Modified in place.
        decimal, default_decimal : {".", ","}, optional
            The decimal separator that the user stated, and the one to assume if no column shows any.
        missing_codes : mapping of str to sequence of str, optional
            For each column, the values that mean missing.
        verbatim : sequence of str
            Columns whose text is preserved even if it is numeric, such as ids.

        Returns
        -------
        RawTable
        """
        if decimal is None and frame.attrs.get("decimal_point"):
            decimal = "."
        # The numeric cells of a workbook arrive with points, whatever its text cells have.
        allows_points = decimal != "," or "separator" not in frame.attrs
        has_point_column = False
        for name in map(str, frame):
            is_castable = allows_points and name not in verbatim and not has_numeric_dtype(frame[name])
            if is_castable and (values := cast_point_decimals(frame[name])) is not None:
                frame[name] = values
                has_point_column = True
        table = cls(frame, decimal, default_decimal, has_point_column)
        masks = {
            name: table._match_codes(name, codes) for name, codes in (missing_codes or {}).items() if codes
        }
        for name, row_mask in masks.items():
            frame[name] = frame[name].mask(row_mask, np.nan if has_numeric_dtype(frame[name]) else "")
        if "labels" in frame.attrs:
            frame.attrs["labels"] = _select_complete_labels(frame)
        return replace(table)  # without the cached values from before the masks

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def value_labels(self) -> dict[str, dict[Any, str]]:
        """The label of each code, for the columns in which every value has one."""
        return self.frame.attrs.get("labels", {})

    @cached_property
    def decimal_separator(self) -> str | None:
        """The stated separator, that of the unambiguous columns, or the default. None if it is ambiguous."""
        if self.decimal:
            return self.decimal
        text_names = [name for name in map(str, self.frame) if not has_numeric_dtype(self.frame[name])]
        evidence = {self._infer_decimal_separator(name) for name in text_names} - {""}
        if self.has_point_column:
            evidence.add(".")
        if evidence or self.default_decimal:
            return evidence.pop() if len(evidence) == 1 else self.default_decimal
        has_commas = any(self.get_texts(name).str.fullmatch(r"-?\d+,\d{3}").any() for name in text_names)
        return None if has_commas or self.frame.attrs.get("separator", ",") != "," else "."

    def select_rows(self, row_mask: Array) -> "RawTable":
        """Return the table of the rows where `row_mask` is true."""
        return self if row_mask.all() else replace(self, frame=self.frame[row_mask])

    def make_cell_error(self, name: str, row_mask: Array, problem: str) -> InputError:
        """Return an error that quotes column `name` at the first row of `row_mask`, then states `problem`."""
        index = int(np.argmax(row_mask))
        cell = str(self.frame[name].iloc[index]).removesuffix(".0")[:MAX_QUOTED_LENGTH]
        suffix = f" ({row_mask.sum() - 1:,} more like it)" if row_mask.sum() > 1 else ""
        return InputError(
            f"Row {self.frame.index[index]} of column {name!r} holds {cell!r}{suffix}: {problem}"
        )

    def get_texts(self, name: str) -> pd.Series:
        """Return column `name` as text, with labels for codes and an empty string for a null."""
        column = self.frame[name]
        if name in self.value_labels:
            return column.map(self.value_labels[name]).astype(TEXT_DTYPE).fillna("")
        if not has_numeric_dtype(column):
            return column
        return column.astype(TEXT_DTYPE).fillna("").str.removesuffix(".0")

    def get_levels(self, name: str, keep_na: bool = False) -> "pd.Categorical[str]":
        """Return column `name` with `normalize_level(cell, keep_na)` applied to each cell."""
        codes, spellings = pd.factorize(self.get_texts(name))
        return pd.Categorical([normalize_level(text, keep_na) for text in spellings])[codes]

    def has_na_level(self, name: str) -> bool:
        """Return whether "NA" is a level of column `name`: it also has empty cells, or only such codes."""
        spellings = pd.Series(self.get_texts(name).unique()).str.strip()
        if not (spellings == "NA").any():
            return False
        return bool((spellings == "").any() or spellings.str.fullmatch("[A-Z]{2,5}").all())

    def get_missing_mask(self, name: str) -> Array:
        """Return whether each cell of column `name` is missing."""
        if has_numeric_dtype(self.frame[name]):
            return np.isnan(self.frame[name].to_numpy(float, na_value=np.nan))
        return self.get_texts(name).str.strip().str.lower().isin(MISSING_TEXTS).to_numpy(bool)

    def has_dates(self, name: str) -> bool:
        """Return whether most of the first non-missing cells of column `name` are dates."""
        present_mask = ~self.get_missing_mask(name)
        sample = self.select_rows(present_mask & (np.cumsum(present_mask) <= SAMPLE_ROWS))
        return bool(sample.get_texts(name).str.fullmatch(DATE_PATTERN).sum() > len(sample) / 2)

    def is_numeric(self, name: str) -> bool:
        """Return whether column `name` is numeric. If so, stray text in it is an error, not a level."""
        if name in self.value_labels or name in self.frame.attrs.get("categorical", ()):
            return False
        if has_numeric_dtype(self.frame[name]):
            return True
        number_mask = np.any([~np.isnan(values) for values in self._get_candidates(name).values()], axis=0)
        if number_mask.all():
            return True
        text_mask = ~number_mask & ~self.get_missing_mask(name)
        if not text_mask.any():
            return True
        texts = self.get_texts(name)
        distinct_count = texts[number_mask].nunique()
        is_code_list = texts[number_mask | text_mask].str.fullmatch(CODE_LIST_PATTERN).all()
        if is_code_list and distinct_count <= MAX_CODE_COUNT:
            return False
        has_many_numbers = distinct_count > MAX_CODE_COUNT + texts[text_mask].nunique()
        return bool(number_mask.sum() >= text_mask.sum() or has_many_numbers)

    def parse_numbers(self, name: str, remedy: str = "Correct it, or empty the cell.") -> Array:
        """Parse a column as numbers.

        Parameters
        ----------
        name : str
            The column.
        remedy : str
            What the error for a non-numeric cell advises.

        Returns
        -------
        ndarray of shape (n_rows,)
            NaN where a value is missing.

        Raises
        ------
        InputError
            If a cell is not a number or is too large, or the decimal separator is ambiguous.
        """
        candidates = self._get_best_candidates(name)
        values = next(iter(candidates.values()))
        if len(candidates) > 1 and (ambiguous_mask := np.abs(candidates["."] - candidates[","]) > 0).any():
            if self.decimal_separator is None:
                problem = "it could have a decimal or a thousands separator. Say which with --decimal."
                raise self.make_cell_error(name, ambiguous_mask, problem)
            values = candidates[self.decimal_separator]
        if np.isnan(values).any() and (invalid_mask := np.isnan(values) & ~self.get_missing_mask(name)).any():
            if self.decimal == "." and self.frame[name][invalid_mask].str.fullmatch(r"-?\d+,\d+").all():
                remedy += " If the file's decimal separator is a comma, give --decimal ','."
            raise self.make_cell_error(name, invalid_mask, f"that is not a number like the others. {remedy}")
        if (overflow_mask := np.abs(values) > MAX_MAGNITUDE).any():
            raise self.make_cell_error(name, overflow_mask, "that is too large to work with.")
        return values

    def parse_binary(
        self, name: str, positive_level: str | None, option: str, negative_level: str | None = None
    ) -> tuple[Array, dict[str, float]]:
        """Parse a column as a binary indicator.

        Parameters
        ----------
        name : str
            The column.
        positive_level : str or None
            The level coded 1. It may be None if every level is in ARM_CODES.
        option : str
            The command-line option that sets `positive_level`, for error messages.
        negative_level : str, optional
            The level coded 0. With it, any third level is NaN, not an error.

        Returns
        -------
        values : ndarray of shape (n_rows,)
            1, 0 or NaN.
        coding : dict of str to float
            The code of each level.
        """
        counts = pd.Series(self.get_levels(name)).value_counts().drop("", errors="ignore")
        levels = [str(level) for level in counts.index]
        if negative_level is not None:
            coding = {normalize_level(negative_level): 0.0, normalize_level(positive_level or ""): 1.0}
            if len(coding) < 2 or not set(coding) <= set(levels):
                raise InputError(
                    f"{option} and --control must be two levels of column {name!r}:"
                    f" it holds {levels[:MAX_LISTED_LEVELS]}."
                )
            return self.encode_levels(name, coding, np.nan), coding
        if len(levels) > 2 and not set(levels) <= set(ARM_CODES):
            raise self._make_level_count_error(name, levels, option)
        coding = _make_binary_coding(name, levels, positive_level, option)
        return self.encode_levels(name, coding), coding

    def encode_levels(self, name: str, coding: dict[str, float], others: float | None = None) -> Array:
        """Replace each level of a column with its code.

        Parameters
        ----------
        name : str
            The column.
        coding : dict of str to float
            The code of each normalised level.
        others : float, optional
            The code of any other level. By default such a level is an InputError.

        Returns
        -------
        ndarray of shape (n_rows,)
            NaN for a missing value, unless `coding` has the key "".
        """
        levels = self.get_levels(name, keep_na=NA_LEVEL in coding)
        if others is None and (unknown_mask := ~np.asarray(levels.isin([*coding, ""]))).any():
            raise self.make_cell_error(name, unknown_mask, "the model has not seen that category.")
        codes = [coding.get(level, others if level else np.nan) for level in levels.categories]
        return np.array(codes, float)[levels.codes]

    def _make_level_count_error(self, name: str, levels: list[str], option: str) -> InputError:
        """Return the error for a binary column with more than two `levels`, which are commonest first."""
        rarest_level = [level for level in levels if level not in ARM_CODES][-1]
        remedy = " Pick two with --treated and --control." if option == "--treated" else ""
        problem = (
            f"that makes {len(levels):,} different values, where two are needed."
            f" The commonest are {levels[0]!r} and {levels[1]!r}.{remedy}"
        )
        return self.make_cell_error(name, np.asarray(self.get_levels(name) == rarest_level), problem)

    def _get_candidates(self, name: str) -> dict[str, Array]:
        """Return column `name` parsed with each decimal separator that may apply."""
        column = self.frame[name]
        if has_numeric_dtype(column):
            return {"": column.to_numpy(float, na_value=np.nan)}
        if name not in self._candidates:
            self._candidates[name] = parse_candidates(column, self.decimal or ".,")
        return self._candidates[name]

    def _get_best_candidates(self, name: str) -> dict[str, Array]:
        """Return the candidates for column `name` that parse the most cells."""
        candidates = self._get_candidates(name)
        nan_counts = {separator: np.isnan(values).sum() for separator, values in candidates.items()}
        return {
            key: values for key, values in candidates.items() if nan_counts[key] == min(nan_counts.values())
        }

    def _infer_decimal_separator(self, name: str) -> str:
        """Return the one decimal separator with which most of column `name` parses, or else ""."""
        (separator, values), *ties = self._get_best_candidates(name).items()
        return separator if not ties and np.isnan(values).mean() < 0.5 else ""

    def _match_codes(self, name: str, codes: Sequence[str]) -> Array:
        """Return whether each cell of column `name` is one of `codes`, as a number or as text."""
        numbers = np.asarray(pd.to_numeric(list(codes), errors="coerce"), float)
        fractions = numbers[numbers % 1 > 0].astype(np.float32)  # as a single-precision column stores 999.9
        candidates = self._get_best_candidates(name)
        values = (
            candidates[self.decimal_separator or "."]
            if len(candidates) > 1
            else next(iter(candidates.values()))
        )
        row_mask = np.isin(values, [*numbers, *fractions])
        if has_numeric_dtype(self.frame[name]):
            return row_mask
        levels = {normalize_level(code, keep_na=True) for code in codes}
        return row_mask | np.asarray(self.get_levels(name, keep_na=True).isin(list(levels)))


def _make_binary_coding(
    name: str, levels: list[str], positive_level: str | None, option: str
) -> dict[str, float]:
    """Return the code, 0 or 1, of each of the `levels` of column `name`."""
    is_standard = set(levels) <= set(ARM_CODES)
    groups: Mapping[str, Any] = ARM_CODES if is_standard else {level: level for level in sorted(levels)}
    if len({groups[level] for level in levels}) < 2:
        content = f"only {levels[0]!r}" if levels else "no values"
        raise InputError(f"Column {name!r} holds {content}, so one of its two groups is empty.")
    content = f"{min(levels)!r} and {max(levels)!r}"
    if positive_level is None and not is_standard:
        raise InputError(f"Column {name!r} holds {content}. Say which counts with {option}.")
    selected_level = "1" if positive_level is None else normalize_level(positive_level)
    if selected_level not in groups:
        raise InputError(f"{option} is {positive_level!r}, but column {name!r} holds {content}.")
    return {level: float(group == groups[selected_level]) for level, group in groups.items()}


def _select_complete_labels(frame: pd.DataFrame) -> dict[str, dict[Any, str]]:
    """Return the value labels of each column of `frame` that has one for every value."""
    complete_labels = {}
    for name, labels in frame.attrs["labels"].items():
        codes = set(frame[name].dropna()) - {""} if labels else set()
        if codes and codes <= set(labels):
            counts = Counter(labels.values())
            complete_labels[name] = {
                code: label if counts[label] == 1 else f"{label} ({format_cell(code)})"
                for code, label in labels.items()
            }
    return complete_labels
