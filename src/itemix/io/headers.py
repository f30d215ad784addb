"""Matching requested column names against a table's header."""

import difflib
import statistics
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from itemix.errors import InputError

HEADER_SEARCH_ROWS = 100  # far more than any title takes
MAX_LISTED_NAMES = 20  # keeps an error message to a few lines
MAX_NAME_LENGTH = 40  # characters of each listed name, for the same reason

CellGrid = Sequence[Sequence[Any]]


class MissingColumnError(InputError):
    """A required column is not in the header."""


def normalize_name(text: str) -> str:
    """Return `text` without the padding and letter case, which distinguish neither names nor levels."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\0", " ").split())


@dataclass(frozen=True)
class ColumnRequest:
    """The columns to read from a table.

    Parameters
    ----------
    required : sequence of str
        Names whose absence is an error.
    optional : sequence of str
        Names that are read if present.
    """

    required: Sequence[str]
    optional: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        """The required names, then the optional ones."""
        return [*self.required, *self.optional]

    def find_header(self, top_rows: CellGrid) -> int:
        """Return the index of the row of `top_rows` with the most requested names.

        A tie goes to a row of the table's usual width, and then to the one with the most distinct cells.
        """
        usual_width = statistics.mode([len(row) for row in top_rows if row] or [0])
        scores = [
            (self._count_matches(row), len(row) == usual_width, len(_normalize_cells(row)))
            for row in top_rows
        ]
        return scores.index(max(scores))

    def locate_columns(self, header: Sequence[Any]) -> dict[str, int]:
        """Return the index in `header` of each requested name. An exact match precedes a normalised one."""
        header_names = [str(name) for name in header]
        normalized_names = [normalize_name(name) for name in header_names]
        indices = {}
        for name in self.names:
            matches = _find_all(header_names, name) or _find_all(normalized_names, normalize_name(name))
            if len(matches) > 1:
                raise InputError(f"{len(matches)} columns are called {name!r}. Give each a unique name.")
            if matches:
                indices[name] = matches[0]
            elif name in self.required:
                raise MissingColumnError(f"There is no column {name!r}. {_suggest_name(name, header_names)}")
        return indices

    def select_table(self, top_rows: Mapping[str, CellGrid], sheet: str | None) -> str:
        """Return `sheet`, or else the name of the only table whose `top_rows` hold the requested names."""
        if not top_rows:
            raise InputError("The file holds no table.")
        if sheet is not None:
            if sheet not in top_rows:
                raise InputError(f"The file holds no table {sheet!r}; it has {list(top_rows)}.")
            return sheet
        match_counts = {
            name: max(map(self._count_matches, table_rows), default=0)
            for name, table_rows in top_rows.items()
        }
        max_count = max(match_counts.values())
        candidates = [name for name, count in match_counts.items() if count == max_count]
        if len(candidates) > 1 and max_count >= len(set(self.required)):
            raise InputError(f"The tables {candidates} all have these columns. Choose one with --sheet.")
        return candidates[0]

    def _count_matches(self, row: Sequence[Any]) -> int:
        """Return the number of requested names in `row`."""
        return len(_normalize_cells(row) & set(map(normalize_name, self.names)))


def _normalize_cells(row: Sequence[Any]) -> set[str]:
    """Return the distinct non-empty cells of `row`, normalised as names."""
    return set(map(normalize_name, set(map(str, row)))) - {""}


def _find_all(names: list[str], target: str) -> list[int]:
    """Return every index of `target` in `names`."""
    return [index for index, name in enumerate(names) if name == target]


def _suggest_name(name: str, header_names: list[str]) -> str:
    """Return a sentence with the closest of `header_names` to `name`, or else a list of them."""
    spellings = {normalize_name(header_name): header_name.strip() for header_name in header_names}
    if close_matches := difflib.get_close_matches(normalize_name(name), spellings, 1):
        return f"Did you mean {spellings[close_matches[0]]!r}?"
    listing = ", ".join(repr(text[:MAX_NAME_LENGTH]) for text in header_names[:MAX_LISTED_NAMES])
    return f"The columns are {listing}{', and more' if len(header_names) > MAX_LISTED_NAMES else ''}."
