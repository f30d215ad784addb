"""Serialising results as CSV and JSON, and writing a set of files atomically."""

import io
import json
import os
import secrets
import stat
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from itemix.arrays import make_blocks
from itemix.errors import InputError
from itemix.io import swap
from itemix.io.surrogates import decode_surrogates

FORMULA_START = r"[=@\t\r+-]"  # what a spreadsheet would evaluate
SIGNED_NUMBER = r"[+-][\d.]+"  # which is safe
BLOCK_ROWS = 250_000  # converted at a time, which bounds the memory


def escape_formulas(text: pd.Series) -> pd.Series:
    """Return `text` with an apostrophe before each cell that a spreadsheet would evaluate."""
    return text.mask(text.str.match(FORMULA_START) & ~text.str.fullmatch(SIGNED_NUMBER), "'" + text)


def serialize_text(text: str) -> bytes:
    """Return `text` as valid UTF-8, even if it quotes a file name that the locale could not decode."""
    return decode_surrogates(text).encode()


def serialize_json(content: Any) -> bytes:
    """Return `content` as indented JSON in UTF-8. NaN is an error."""
    return serialize_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def serialize_csv(results: pd.DataFrame, separator: str = ",") -> bytes:
    """Return `results`, a column of ids and then numbers, as CSV. Single precision is far faster to write."""
    buffer = io.BytesIO()
    id_name = escape_formulas(pd.Series([str(results.columns[0])]))[0]
    for row_slice in make_blocks(len(results), BLOCK_ROWS):
        ids = results.iloc[row_slice, 0]
        block = results.iloc[row_slice, 1:].astype("float32")
        block.insert(0, id_name, ids if ids.dtype.kind == "i" else escape_formulas(ids))
        options = pyarrow.csv.WriteOptions(include_header=not row_slice.start, delimiter=separator)
        pyarrow.csv.write_csv(pa.Table.from_pandas(block, preserve_index=False, nthreads=1), buffer, options)
    return buffer.getvalue()


def write_files(directory: Path, contents: Mapping[str, bytes], mtime_ns: int | None = None) -> None:
    """Write all of a set of files or none, even if the process is killed.

    Symbolic links are followed, and a replaced file keeps its permissions.

    Parameters
    ----------
    directory : Path
        Created if it does not exist.
    contents : mapping of str to bytes
        Each file's name and content.
    mtime_ns : int, optional
        The files' modification time. By default, the present.

    Raises
    ------
    InputError
        If a file cannot be written.
    """
    with convert_os_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        destinations = [(directory / name).resolve() for name in contents]
        staged_paths = [path.with_name(f".itemix-{secrets.token_hex(8)}") for path in destinations]
        arguments = [str(path) for pair in zip(staged_paths, destinations, strict=True) for path in pair]
        with subprocess.Popen(
            [sys.executable, "-I", "-S", swap.__file__, *arguments],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as swap_process:
            for path, destination, content in zip(staged_paths, destinations, contents.values(), strict=True):
                _stage_file(path, destination, content)
                if mtime_ns is not None:
                    os.utime(path, ns=(mtime_ns, mtime_ns))
            if error_message := swap_process.communicate("commit")[1].strip():
                raise OSError(0, error_message)


def _stage_file(path: Path, destination: Path, content: bytes) -> None:
    """Write `content` to the new file `path`, with the permissions of `destination` if that exists."""
    if destination.exists() and not os.access(destination, os.W_OK):
        raise InputError(f"{destination} is read-only, so it was not replaced.")
    mode = stat.S_IMODE(destination.stat().st_mode) if destination.exists() else None
    path.touch(0o666 if mode is None else 0o600, exist_ok=False)
    path.write_bytes(content)
    if mode is not None:
        path.chmod(mode)


@contextmanager
def convert_os_errors(destination: Path) -> Iterator[None]:
    """Raise an OSError of the block as an InputError that names `destination`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"The results could not be written to {destination}: {error.strerror}.") from None
