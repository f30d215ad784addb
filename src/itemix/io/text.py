"""Delimited text. chardet detects the encoding, and CleverCSV the separator."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from typing import Any

import chardet
import clevercsv
import pandas as pd

from itemix.errors import InputError
from itemix.io.headers import HEADER_SEARCH_ROWS, ColumnRequest, MissingColumnError
from itemix.io.limits import check_row_count
from itemix.io.numbers import uses_decimal_point
from itemix.io.records import CHUNK_ROWS, Row, RowWidthError, build_frame

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
SEPARATORS = [",", ";", "\t", "|", " "]
PADDING_PATTERN = re.compile(f"(?<=[{''.join(SEPARATORS)}]) +")  # the spaces that the reader skips
SAMPLE_LINES = 2 * HEADER_SEARCH_ROWS  # so that the second half lies below any title
SAMPLE_LINE_LENGTH = 300  # characters: bounds the time that detection takes on a wide table
MAX_CELL_LENGTH = 2**31 - 1  # the largest limit that the csv module accepts on every platform


def open_text(content: bytes, encoding: str | None) -> Iterator[str]:
    """Return the lines of `content`, decoded with `encoding` or else with the detected one."""
    check_row_count(content.count(b"\n") - HEADER_SEARCH_ROWS)
    if encoding is None:
        detection = chardet.detect(content, include_encodings=ENCODINGS, max_bytes=len(content) + 1)
        encoding = detection["encoding"]
    if encoding is None:
        raise UnicodeError("it is not text in UTF-8, UTF-16 or Windows-1252")
    stream = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    return chain([stream.readline().removeprefix("\ufeff")], stream)


def read_text(
    content: bytes, request: ColumnRequest, encoding: str | None, separator: str | None
) -> pd.DataFrame:
    """Return the requested columns of `content`, with attrs["separator"] and attrs["decimal_point"]."""
    csv.field_size_limit(MAX_CELL_LENGTH)
    lines = open_text(content, encoding)
    sample = list(islice(lines, SAMPLE_LINES))
    separator = separator or _detect_separator(sample)
    sample_rows = [row for row in _make_reader(sample, separator) if row]
    if _has_row_names(sample, sample_rows, separator):
        sample[0] = f'""{separator}{sample[0]}'
    try:
        frame = build_frame(chain.from_iterable(_parse_chunks(chain(sample, lines), separator)), request)
    except (MissingColumnError, RowWidthError) as error:
        raise InputError(f"{error} If the separator is not {separator!r}, give --separator.") from None
    frame.attrs["separator"] = separator
    frame.attrs["decimal_point"] = uses_decimal_point(sample_rows, separator)
    return frame


def _detect_separator(sample: list[str]) -> str:
    """Return the separator of the lines in `sample`. A single column has none, and gets a comma."""
    lines = [line.rstrip("\r\n")[:SAMPLE_LINE_LENGTH] for line in sample if line.strip()]
    text = PADDING_PATTERN.sub("", "\n".join(lines[-HEADER_SEARCH_ROWS:]))
    dialect = clevercsv.Detector().detect(text, delimiters=SEPARATORS)
    if dialect is None:
        raise InputError("Several separators fit the file equally well. Say which with --separator.")
    return dialect.delimiter or ","


def _has_row_names(sample: list[str], sample_rows: list[Row], separator: str) -> bool:
    """Return whether each row starts with a name that has no header cell, as R's write.table gives it."""
    if separator == "," and not all(line.startswith('"') for line in sample):
        return False  # the extra comma is more likely a decimal comma
    body = sample_rows[1:]
    return (
        all(len(row) == len(sample_rows[0]) + 1 for row in body)
        and any(row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
    )


def _make_reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """Return a reader of `lines` that ignores the spaces after each `separator`."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _parse_chunks(lines: Iterable[str], separator: str) -> Iterator[list[Row]]:
    """Yield the rows of `lines` in chunks, checking the quoting wherever a row spans several lines."""
    lines, raw_lines = tee(lines)
    reader = _make_reader(lines, separator)
    line_offset = 0
    while chunk := list(islice(reader, CHUNK_ROWS)):
        chunk_lines = list(islice(raw_lines, reader.line_num - line_offset))
        if len(chunk_lines) > len(chunk):
            _reject_stray_quotes(chunk_lines, separator, line_offset)
        line_offset = reader.line_num
        yield chunk


def _reject_stray_quotes(lines: list[str], separator: str, line_offset: int) -> None:
    """Raise InputError if an unpaired quotation mark joins several of `lines` into one row."""
    reader = _make_reader(lines, separator)
    start = 0
    for row in reader:
        row_lines = lines[start : reader.line_num]
        if len(row_lines) > 1 and not _is_valid_multiline_row(row, row_lines, separator):
            raise InputError(f"A quotation mark in line {line_offset + start + 1} is not closed.")
        start = reader.line_num


def _is_valid_multiline_row(row: Row, row_lines: list[str], separator: str) -> bool:
    """Return whether `row_lines` are quoted as RFC 4180 requires, by quotes that are not ditto marks."""
    try:
        next(_make_reader(row_lines, separator, strict=True))
    except csv.Error:
        return False
    boundaries = (separator, "\r", "\n")
    return not any(
        separator in cell and cell.startswith(boundaries) and cell.endswith(boundaries) for cell in row
    )
