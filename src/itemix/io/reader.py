"""Reading the requested columns of a table, from a data frame or a file in any supported format."""

import codecs
import os
from pathlib import Path
from typing import Any

import pandas as pd

from itemix.errors import InputError
from itemix.io.compression import read_content
from itemix.io.frames import convert_to_pandas, from_frame
from itemix.io.headers import ColumnRequest

SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}  # these are awkward to type in a shell


def read_table(
    source: Any,
    request: ColumnRequest,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
) -> pd.DataFrame:
    """Read the requested columns of a table.

    Parameters
    ----------
    source : path or table
        A file, "-" for standard input, or a pandas, Polars or Arrow table.
    request : ColumnRequest
        The columns to read.
    sheet : str, optional
        The sheet of a workbook, or the data frame of an R file. By default, the one with those columns.
    encoding : str, optional
        Any codec name that Python accepts. By default it is detected.
    separator : str, optional
        For delimited text: one character, "tab" or "space". By default it is detected.

    Returns
    -------
    pandas.DataFrame
        Columns of numbers or text, indexed by row number in the file.

    Raises
    ------
    InputError
        If the table is unreadable, ambiguous or empty, or lacks a required column.
    """
    if not isinstance(source, str | os.PathLike):
        table = from_frame(convert_to_pandas(source), request)
        source = "The table"
    else:
        table = _read_file(source, request, sheet, _resolve_encoding(encoding), _resolve_separator(separator))
    if not len(table):
        raise InputError(f"{source} has no rows of data.")
    return table


def _resolve_encoding(encoding: str | None) -> str | None:
    """Return Python's canonical name for `encoding`."""
    try:
        return None if encoding is None else codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"--encoding is {encoding!r}, which is not a codec name such as latin-1.") from None


def _resolve_separator(separator: str | None) -> str | None:
    """Return the character that `separator` is or names."""
    if separator is None:
        return None
    character = SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(character) != 1 or character in '"\r\n':
        raise InputError(f"--separator must be one character, 'tab' or 'space', not {separator!r}.")
    return character


def _read_file(
    path: Any, request: ColumnRequest, sheet: str | None, encoding: str | None, separator: str | None
) -> pd.DataFrame:
    """Return the requested columns of the file at `path`. Any failure to read it is an InputError."""
    try:
        content, suffix = read_content(Path(path))
        return _parse_content(content, suffix, request, sheet, encoding, separator)
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} could not be decoded: {error}. Give --encoding, or check the file's extension."
        ) from None
    except Exception as error:  # each library raises different errors for a damaged file
        raise InputError(f"{path} could not be read: {getattr(error, 'strerror', None) or error}") from None


def _parse_content(
    content: bytes,
    suffix: str,
    request: ColumnRequest,
    sheet: str | None,
    encoding: str | None,
    separator: str | None,
) -> pd.DataFrame:
    """Parse `content` in the format of `suffix`. Each reader is imported on demand, which saves time."""
    match suffix:
        case ".xlsx" | ".xlsm" | ".xls" | ".xlsb" | ".ods":
            from itemix.io.workbooks import read_workbook

            return read_workbook(content, suffix, request, sheet)
        case ".dta" | ".sas7bdat" | ".xpt" | ".sav" | ".zsav":
            from itemix.io.labelled import read_labelled

            return read_labelled(content, suffix, request, encoding)
        case ".rda" | ".rdata" | ".rds":
            from itemix.io.r_files import read_r_table

            return read_r_table(content, request, sheet, encoding)
        case ".parquet" | ".pq":
            from itemix.io.arrow_files import read_parquet

            return read_parquet(content, request)
        case ".feather" | ".arrow":
            from itemix.io.arrow_files import read_feather

            return read_feather(content, request)
        case ".jsonl" | ".ndjson":
            from itemix.io.arrow_files import read_json_lines

            return read_json_lines(content, request, encoding)
        case _:
            from itemix.io.text import read_text

            return read_text(content, request, encoding, separator)
