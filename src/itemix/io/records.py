"""From rows of text cells to a data frame of the requested columns."""

import logging
from collections.abc import Iterator
from functools import reduce
from itertools import chain, islice
from operator import iadd, itemgetter

import numpy as np
import pandas as pd
import pyarrow as pa

from itemix.arrays import Array
from itemix.errors import InputError
from itemix.io.frames import TEXT_DTYPE
from itemix.io.headers import HEADER_SEARCH_ROWS, ColumnRequest, normalize_name
from itemix.io.limits import check_row_count

log = logging.getLogger(__name__)

CHUNK_ROWS = 500  # small enough to stay in cache and not to trigger the garbage collector
TOTAL_LABELS = {"total", "totals", "grand total", "sum"}
MIN_COLUMNS_FOR_FOOTNOTE = 3  # in a narrower table, a row of one cell may be data

Row = list[str]


class RowWidthError(InputError):
    """A row has more cells than the header."""


def build_frame(records: Iterator[Row], request: ColumnRequest) -> pd.DataFrame:
    """Return the requested columns of `records` as text, indexed by row number from 1.

    Titles, blank rows, repeats of the header, footnotes and a final row of totals are skipped.
    """
    top_rows = list(islice(records, HEADER_SEARCH_ROWS))
    if all(map(_is_blank, top_rows)):
        raise InputError("The file is empty.")
    header_index = request.find_header(top_rows)
    header = top_rows[header_index]
    column_indices = request.locate_columns(header)
    arrays: dict[str, list[pa.Array]] = {name: [] for name in column_indices}
    row_numbers = [np.empty(0, int)]
    final_rows: list[Row] = []
    body = chain(top_rows[header_index + 1 :], records)
    for chunk_numbers, chunk in _iterate_chunks(body, header, header_index + 2):
        cells = _flatten_rows(chunk, len(header))
        for name, index in column_indices.items():
            arrays[name].append(pa.array(cells[index :: len(header)], pa.large_string()))
        row_numbers.append(chunk_numbers)
        final_rows = final_rows[-CHUNK_ROWS:] + chunk
    texts = {name: _concatenate_texts(arrays.pop(name)) for name in column_indices}
    frame = pd.DataFrame(texts, np.concatenate(row_numbers))
    return _drop_footer(frame, final_rows, len(header))


def _iterate_chunks(body: Iterator[Row], header: Row, first_number: int) -> Iterator[tuple[Array, list[Row]]]:
    """Yield the row numbers and the data rows of each chunk of `body`, which starts at `first_number`."""
    while chunk := list(islice(body, CHUNK_ROWS)):
        row_numbers = np.arange(first_number, first_number + len(chunk))
        first_number += len(chunk)
        check_row_count(first_number - HEADER_SEARCH_ROWS)
        if max(map(len, chunk)) > len(header):
            _reject_extra_cells(chunk, row_numbers, header)
        has_first_cells = all(chunk) and all(map(str.strip, map(itemgetter(0), chunk)))
        if header in chunk or not has_first_cells:
            indices = [index for index, row in enumerate(chunk) if not _is_blank(row) and row != header]
            row_numbers = row_numbers[indices]
            chunk = [chunk[index] for index in indices]
        if chunk:
            yield row_numbers, chunk


def _is_blank(row: Row) -> bool:
    """Return whether `row` holds only white space."""
    return not "".join(row).strip()


def _reject_extra_cells(chunk: list[Row], row_numbers: Array, header: Row) -> None:
    """Raise RowWidthError if a row of `chunk` is wider than `header` and has data beyond its last name."""
    name_count = max(index for index, name in enumerate(header) if name.strip()) + 1
    for row_number, row in zip(row_numbers, chunk, strict=True):
        if len(row) > len(header) and not _is_blank(row[name_count:]):
            raise RowWidthError(
                f"Row {row_number} has {len(row)} cells under a header of {name_count}."
                " Does a cell hold a separator?"
            )


def _flatten_rows(chunk: list[Row], width: int) -> list[str]:
    """Return the cells of `chunk` in one list, with each row padded or truncated to `width`."""
    if set(map(len, chunk)) != {width}:
        chunk = [(row + [""] * width)[:width] for row in chunk]
    return reduce(iadd, chunk, [])  # faster than chain


def _concatenate_texts(arrays: list[pa.Array]) -> pd.api.extensions.ExtensionArray:
    """Return `arrays` as one contiguous column."""
    return pd.array(pa.chunked_array(arrays, pa.large_string()).combine_chunks(), TEXT_DTYPE)


def _drop_footer(frame: pd.DataFrame, final_rows: list[Row], width: int) -> pd.DataFrame:
    """Return `frame` without the footnotes and the row of totals with which `final_rows` end."""
    row_count = len(frame)
    while final_rows and len(final_rows[-1]) == 1 and width >= MIN_COLUMNS_FOR_FOOTNOTE:
        final_rows = final_rows[:-1]
        row_count -= 1
    labels = [normalize_name(next(filter(str.strip, row))).rstrip(":") for row in final_rows]
    if labels and labels[-1] in TOTAL_LABELS and labels.count(labels[-1]) == 1:
        row_count -= 1
        log.warning("Row %d is labelled %r, so it is not read as data.", frame.index[row_count], labels[-1])
    return frame if row_count == len(frame) else frame.iloc[:row_count].copy()
