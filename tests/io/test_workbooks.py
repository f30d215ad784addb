"""Merged cells, error cells, formulas and stray cells in workbooks."""

import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font

from itemix import InputError

ODS_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns"


@pytest.fixture
def save_workbook(tmp_path):
    def save_cells(cells, merges=(), modify=lambda sheet: None):
        workbook = openpyxl.Workbook()
        for row in cells:
            workbook.active.append(row)
        for cell_range in merges:
            workbook.active.merge_cells(cell_range)
        modify(workbook.active)
        workbook.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save_cells


def test_a_merged_cell_fills_its_range(read_file, save_workbook):
    cells = [["site", "pre", "post"], ["a", 1, None], [None, 2, None], [None, None, None], ["b", 3, 4]]
    table = read_file(save_workbook(cells, ["A2:A3", "B2:C2", "B3:C4"]), "site", "pre", "post")
    assert table.get_texts("site").tolist() == ["a", "a", "", "b"]
    assert table.parse_numbers("pre").tolist() == [1, 2, 2, 3]
    assert table.parse_numbers("post").tolist() == [1, 2, 2, 4]


def test_a_merged_title_or_note_is_not_copied_into_the_data(read_file, save_workbook):
    cells = [["Trial"], ["site", "pre", "post"], ["a", 1, 2], ["Preliminary data"]]
    table = read_file(save_workbook(cells, ["A1:C1", "A4:C4"]), "pre", "post")
    assert table.get_texts("post").tolist() == ["2", ""]


def test_a_merged_cell_fills_its_range_in_ods(read_file, tmp_path):
    def format_cell(text, attributes=""):
        paragraph = f"<text:p>{text}</text:p>"
        return f'<table:table-cell office:value-type="string" {attributes}>{paragraph}</table:table-cell>'

    covered = '<table:covered-table-cell table:number-columns-repeated="{}"/>'
    spans = 'table:number-rows-spanned="2" table:number-columns-spanned="2"'
    row_contents = [
        format_cell("y") + format_cell("a") + format_cell("b"),
        format_cell(1) + format_cell("x", spans) + covered.format(1),
        format_cell(2) + covered.format(2),
    ]
    namespaces = " ".join(
        f'xmlns:{name}="{ODS_NAMESPACE}:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{content}</table:table-row>" for content in row_contents)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    table = read_file(tmp_path / "a.ods", "a", "b")
    assert table.frame.to_numpy().tolist() == [["x", "x"], ["x", "x"]]


def test_an_error_cell_is_rejected_with_its_row(read_file, save_workbook):
    with pytest.raises(InputError, match="Row 3 of column 'y'"):
        read_file(save_workbook([["y"], [1], ["#DIV/0!"], [2]]), "y").parse_numbers("y")


def test_formulas_without_stored_values_are_reported(read_file, save_workbook):
    with pytest.raises(InputError, match="formula"):
        read_file(save_workbook([["t", "y"], [1, "=A2+1"], [0, "=A3+1"]]), "t", "y")


def test_a_hidden_sheet_is_read_only_by_name(read_file, save_workbook):
    def add_hidden_copy(sheet):
        copy = sheet.parent.copy_worksheet(sheet)
        copy["A2"] = 5
        copy.sheet_state = "hidden"

    path = save_workbook([["y"], [1]], modify=add_hidden_copy)
    assert read_file(path, "y").parse_numbers("y") == [1]
    assert read_file(path, "y", sheet="Sheet Copy").parse_numbers("y") == [5]
    with pytest.raises(InputError, match="no table 'Data'"):
        read_file(path, "y", sheet="Data")


def test_a_distant_stray_value_is_rejected_with_its_address(read_file, save_workbook):
    path = save_workbook([["y"], [1]], modify=lambda sheet: sheet.cell(1_048_576, 79, "x"))
    with pytest.raises(InputError, match=r"'Sheet' .* CA1048576"):
        read_file(path, "y")


def test_a_distant_formatted_cell_is_ignored(read_file, save_workbook):
    def format_distant_cell(sheet):
        sheet["CA1048576"].font = Font(bold=True)

    assert read_file(save_workbook([["y"], [1]], modify=format_distant_cell), "y").parse_numbers("y") == [1]
