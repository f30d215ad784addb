"""Excel and OpenDocument workbooks."""

import io
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from itemix.errors import InputError
from itemix.io.frames import format_cell
from itemix.io.headers import HEADER_SEARCH_ROWS, ColumnRequest
from itemix.io.records import MIN_COLUMNS_FOR_FOOTNOTE, build_frame
from itemix.io.sheet_xml import CellRange, read_ods_merges, reject_stray_cells

ZIP_SIGNATURE = b"PK"  # an .xls file that is misnamed .xlsx lacks it


def read_workbook(content: bytes, suffix: str, request: ColumnRequest, sheet: str | None) -> pd.DataFrame:
    """Return the requested columns of `sheet`, or else of the visible sheet in `content` that has them."""
    is_ods = suffix == ".ods"
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
        names = _list_sheets(workbook, sheet)
        if suffix in (".xlsx", ".xlsm") and content.startswith(ZIP_SIGNATURE):
            reject_stray_cells(content, names)
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names}
        top_rows = {name: sheets[name].to_python(nrows=HEADER_SEARCH_ROWS) for name in names}
        name = request.select_table(top_rows, sheet)
        grid: list[list[Any]] = sheets[name].to_python(skip_empty_area=False, preserve_errors=True)
        merges = read_ods_merges(content)[name] if is_ods else sheets[name].merged_cell_ranges
    if grid:
        _fill_merges(grid, merges, request.find_header(grid[:HEADER_SEARCH_ROWS]))
    table = build_frame(map(_format_row, grid), request)
    if len(table) and (empty_names := [name for name in request.required if (table[name] == "").all()]):
        raise InputError(
            f"Column {empty_names[0]!r} is empty. If it holds formulas, their values are not stored in the"
            " file: open it in a spreadsheet program and save it again."
        )
    return table


def _list_sheets(workbook: CalamineWorkbook, sheet: str | None) -> list[str]:
    """Return the names of the candidate sheets of `workbook`. A hidden one is read only as `sheet`."""
    if sheet is None:
        return [entry.name for entry in workbook.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]
    if sheet not in workbook.sheet_names:
        raise InputError(f"The file holds no table {sheet!r}; it has {workbook.sheet_names}.")
    return [sheet]


def _fill_merges(grid: list[list[Any]], merges: list[CellRange], header_index: int) -> None:
    """Copy the first cell of each of `merges` to the rest of its range in `grid`.

    Headings are filled only downwards: those up to `header_index`, and text that spans the whole table.
    """
    name_count = sum(cell != "" for cell in grid[header_index])
    for (first_row, first_column), (last_row, last_column) in merges:
        if first_row >= len(grid) or first_column >= len(grid[first_row]):
            continue  # an empty range beyond the data
        value = grid[first_row][first_column]
        width = min(last_column + 1, len(grid[first_row])) - first_column
        spans_table = isinstance(value, str) and width >= max(name_count, MIN_COLUMNS_FOR_FOOTNOTE)
        if first_row <= header_index or spans_table:
            width = 1
        for row in grid[first_row : last_row + 1]:
            row[first_column : first_column + width] = [value] * width


def _format_row(row: list[Any]) -> list[str]:
    """Return the cells of `row` as text, or no cells if all are empty. An error cell gives its code."""
    if row.count("") == len(row):
        return []
    return [cell.value if isinstance(cell, CellError) else format_cell(cell) for cell in row]
