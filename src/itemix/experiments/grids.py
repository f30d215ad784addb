"""Crossed grids of parameter values, and the labels and directory names of their cells."""

import json
import re
import zlib
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any

from pydantic import AfterValidator, Field, JsonValue


def format_value(value: Any) -> str:
    """Return the label of `value`: itself if it is a string, and else its JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def expand_grid(grid: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Return each combination of the values of `grid`. An empty grid has one cell, which is empty."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def make_slug(value: Any) -> str:
    """Return a directory name for `value`: itself if it is a short word or number, and else its checksum."""
    text = format_value(value)
    is_safe = re.fullmatch(r"[\w-][\w.+-]{0,40}", text, re.ASCII)
    return text if is_safe else f"{zlib.crc32(text.encode()):08x}"


def make_cell_slug(cell: Mapping[str, Any]) -> str:
    """Return a directory name for `cell`, such as n-200_size-1, whatever the order of its keys."""
    return "_".join(f"{make_slug(key)}-{make_slug(cell[key])}" for key in sorted(cell)) or "default"


def _check_distinct(values: list[Any]) -> list[Any]:
    """Return `values`, or raise ValueError if two have the same label."""
    if len(set(map(format_value, values))) < len(values):
        raise ValueError("the values must be distinct")
    return values


GridValues = Annotated[list[JsonValue], Field(min_length=1), AfterValidator(_check_distinct)]
