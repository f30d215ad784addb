"""What python-calamine does not report: an .xlsx sheet's extent before loading, and merges in .ods."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection
from xml.etree import ElementTree

from itemix.errors import InputError

MAX_SPARSE_CELLS = 20_000_000  # a sheet is loaded as a dense grid, and this many cells take 640 MB
HEAD_BYTES = 4096  # a sheet declares its dimension within these
DIMENSION_PATTERN = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
VALUE_CELL_PATTERN = re.compile(rb'\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

CellRange = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column), from 0


def reject_stray_cells(content: bytes, sheet_names: Collection[str]) -> None:
    """Raise InputError if one of `sheet_names` in the .xlsx `content` is a huge and almost empty grid."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name, member in _get_sheet_members(archive).items():
            if name not in sheet_names:
                continue
            max_cells = max(MAX_SPARSE_CELLS, archive.getinfo(member).file_size)
            with archive.open(member) as stream:
                dimension = DIMENSION_PATTERN.findall(stream.read(HEAD_BYTES))
            if dimension and _measure_extent(dimension)[0] <= max_cells:
                continue
            # The dimension is optional, and also counts cells that are only formatted.
            cell_count, last_cell = _measure_extent(VALUE_CELL_PATTERN.findall(archive.read(member)))
            if cell_count > max_cells:
                raise InputError(
                    f"Sheet {name!r} is almost empty but extends to {last_cell}."
                    " Delete the stray cells beyond the table."
                )


def _get_sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the file in `archive` that holds each sheet, by the sheet's name."""
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {element.get("Id"): element.get("Target", "") for element in relationships}
    members = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        target = next(targets[value] for key, value in sheet.items() if key.endswith("}id"))
        members[sheet.get("name", "")] = "xl/" + target.removeprefix("/").removeprefix("xl/")
    return {name: member for name, member in members.items() if member in archive.namelist()}


def _measure_extent(references: list[tuple[bytes, bytes]]) -> tuple[int, str]:
    """Return the size and the last cell of the grid from A1 that holds the (column, row) `references`."""
    row_count = max((int(row) for _, row in references), default=0)
    letters = max({column for column, _ in references}, key=lambda text: (len(text), text), default=b"")
    column_count = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
    return row_count * column_count, f"{letters.decode()}{row_count}"


def read_ods_merges(content: bytes) -> dict[str, list[CellRange]]:
    """Return the merged ranges of each sheet in the .ods `content`."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        document = archive.read("content.xml")
    merges: dict[str, list[CellRange]] = defaultdict(list)
    if b"-spanned=" not in document:
        return merges
    for sheet in ElementTree.fromstring(document).iter(f"{ODS_TABLE}table"):
        row_index = 0
        for row in sheet.iter(f"{ODS_TABLE}table-row"):
            column_index = 0
            for cell in row:
                first = (row_index, column_index)
                last_row = row_index + _get_count(cell, "rows-spanned") - 1
                last_column = column_index + _get_count(cell, "columns-spanned") - 1
                if (last_row, last_column) != first:
                    merges[sheet.get(f"{ODS_TABLE}name", "")].append((first, (last_row, last_column)))
                column_index += _get_count(cell, "columns-repeated")
            row_index += _get_count(row, "rows-repeated")
    return merges


def _get_count(element: ElementTree.Element, attribute: str) -> int:
    """Return the attribute table:number-`attribute` of `element`, which is 1 by default."""
    return int(element.get(f"{ODS_TABLE}number-{attribute}", 1))
