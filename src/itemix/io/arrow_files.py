"""Parquet, Feather and JSON lines."""

import base64
import json
from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet

from itemix.errors import InputError
from itemix.io.frames import convert_to_pandas, from_frame
from itemix.io.headers import ColumnRequest
from itemix.io.limits import check_row_count


def read_parquet(content: bytes, request: ColumnRequest) -> pd.DataFrame:
    """Return the requested columns of the Parquet file in `content`."""
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    check_row_count(file.metadata.num_rows)
    names = file.schema_arrow.names
    selected_names = {names[index] for index in request.locate_columns(names).values()}
    frame = convert_to_pandas(file.read(sorted(selected_names)))
    categorical_names = selected_names & _get_categorical_names(file)
    return from_frame(frame.astype(dict.fromkeys(categorical_names, "category")), request)


def _get_categorical_names(file: pyarrow.parquet.ParquetFile) -> set[str]:
    """Return the columns that the metadata of `file` call categorical. pyarrow restores only text ones."""
    pandas_columns = (file.schema_arrow.pandas_metadata or {}).get("columns", [])
    names = {column["name"] for column in pandas_columns if column["pandas_type"] == "categorical"}
    if encoded_schema := (file.metadata.metadata or {}).get(b"ARROW:schema"):
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(encoded_schema)))
        names |= {field.name for field in schema if pa.types.is_dictionary(field.type)}
    return names


def read_feather(content: bytes, request: ColumnRequest) -> pd.DataFrame:
    """Return the requested columns of the Feather file in `content`."""
    return from_frame(convert_to_pandas(pyarrow.feather.read_table(pa.BufferReader(content))), request)


def read_json_lines(content: bytes, request: ColumnRequest, encoding: str | None) -> pd.DataFrame:
    """Return the requested columns of the JSON lines in `content`, by default in UTF-8."""
    if encoding is not None:
        content = content.decode(encoding).encode()
    try:
        frame = convert_to_pandas(pyarrow.json.read_json(pa.BufferReader(content)))
    except pa.ArrowInvalid:  # pyarrow is ten times as fast, but needs one type in each column
        frame = pd.DataFrame(_parse_objects(content.splitlines()), dtype=object)
    return from_frame(frame, request)


def _parse_objects(lines: Iterable[bytes]) -> list[dict[str, object]]:
    """Return the JSON object on each of `lines` that is not blank."""
    objects = []
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            objects.append({**json.loads(line)})
        except (json.JSONDecodeError, TypeError):
            raise InputError(f"Line {line_number} is not a JSON object.") from None
    return objects
