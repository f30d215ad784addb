"""Encodings, separators and layouts of delimited text."""

import gzip
import tracemalloc

import pytest

from itemix import InputError
from itemix.io import limits

CELLS = [["a", "b", "c"], ["1", "Zürich", "x"], ["2", "Bern", "y"], ["3", "Genève", "z"]]
LAYOUTS = {
    "bare": "{table}",
    "title": "Trial results, final\nExported: 2020; by a and b\n\n{table}",
    "code fence": "```\n{table}```\n",
    "footnote": "{table}\nPreliminary\n",
}


def format_table(separator, line_end="\n"):
    return "".join(separator.join(row) + line_end for row in CELLS)


def assert_expected_cells(table):
    assert table.parse_numbers("a").tolist() == [1, 2, 3]
    assert table.get_texts("b").tolist() == ["Zürich", "Bern", "Genève"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", ", ", "   "])
def test_the_separator_is_detected_in_each_layout(read_csv, separator, layout):
    assert_expected_cells(read_csv(LAYOUTS[layout].format(table=format_table(separator))))


@pytest.mark.parametrize("separator", ",;\t| ")
def test_the_header_is_located_below_ninety_lines_of_notes(read_csv, separator):
    text = "One line of notes about the study\n" * 90 + "a,b\n" + "1,2\n" * 150
    assert read_csv(text.replace(",", separator)).parse_numbers("b").tolist() == [2] * 150


@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\n\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_is_detected(read_csv, encoding, line_end):
    assert_expected_cells(read_csv(format_table(",", line_end).encode(encoding)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_detection_reaches_an_accent_in_the_last_row(read_csv, encoding):
    text = "a,b\n" + "1,Bern\n" * 40_000 + "2,Zürich\n"
    assert read_csv(text.encode(encoding)).get_texts("b").iloc[-1] == "Zürich"


@pytest.mark.parametrize(
    ("file_encoding", "stated_encoding"),
    [("utf-8-sig", "utf-8-sig"), ("utf-8-sig", "UTF8"), ("latin-1", "L1"), ("utf-16-le", "utf_16_le")],
)
def test_any_python_codec_name_is_accepted(read_csv, file_encoding, stated_encoding):
    assert_expected_cells(read_csv(format_table(",").encode(file_encoding), encoding=stated_encoding))


@pytest.mark.parametrize(("separator", "option"), [(":", ":"), ("\t", "tab"), ("\t", r"\t"), (" ", "space")])
def test_a_stated_separator_is_used(read_csv, separator, option):
    assert_expected_cells(read_csv(format_table(separator), separator=option))


def test_a_single_column_needs_no_separator(read_csv):
    assert read_csv("a\n1.5\n2\n", "a").parse_numbers("a").tolist() == [1.5, 2]


def test_r_row_names_are_skipped(read_file, project_root):
    table = read_file(project_root / "tests/fixtures/r/row_names.txt", "y", "city")
    assert table.parse_numbers("y").tolist() == [1.5, 2]
    assert table.get_texts("city").tolist() == ["La Paz", "Cali"]


@pytest.mark.parametrize(
    "cell",
    ['"one, two\nthree, four"', '"note\none, two, three"', '"Big" Joe', "long text " * 20_000],
    ids=["two lines", "a line like a row", "inner quotes", "200 kB"],
)
def test_an_unusual_cell_in_an_unused_column_is_read(read_csv, cell):
    assert_expected_cells(read_csv(format_table(",").replace("x", cell)))


def test_a_final_row_of_totals_is_skipped_with_a_warning(read_csv, caplog):
    assert read_csv("c,a,b\nx,1,2\ny,3,4\nTotal,4,6\n,,\n").parse_numbers("a").tolist() == [1, 3]
    assert "Row 4 is labelled 'total'" in caplog.text
    assert len(read_csv("c,a,b\nTotal,1,2\nPartial,3,4\nTotal,4,6\n")) == 3


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b\n1,2\n1,2,3\n", {}, "Row 3 has 3 cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', {}, "quotation mark in line 2"),
        ('a,b\n1,w\n1,"x\n2,y\n3,"z\n', {}, "quotation mark in line 3"),
        ('a,b\n1,x\n2,"\n3,"\n4,y\n', {}, "quotation mark in line 3"),
        ("a,A ,b,a\n1,2,3,4\n", {}, "2 columns are called 'a'"),
        ("a,b\n", {}, "no rows"),
        ("", {}, "empty"),
        ("a:b\n1:2\n", {}, "--separator"),
        ("a,b;c\nx,y;z\n", {}, "--separator"),
        ("a,b\n1,2\n", {"separator": ",,"}, "--separator must be one character"),
        ("a,b\n1,2\n", {"encoding": "klingon"}, "--encoding is 'klingon'"),
        ("a,b\n1,é\n".encode("cp1252"), {"encoding": "utf-8"}, "Give --encoding"),
        (format_table(",").encode("utf-16-le"), {}, "Give --encoding"),
    ],
)
def test_a_malformed_or_ambiguous_file_is_rejected_with_the_cause(read_csv, content, options, message):
    with pytest.raises(InputError, match=message):
        read_csv(content, **options)


def test_too_many_rows_are_rejected(read_csv, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="limit of 10"):
        read_csv("a,b\n" + "1,2\n" * 500)


def test_a_small_archive_needs_little_memory(read_file, tmp_path):
    path = tmp_path / "a.csv.gz"
    path.write_bytes(gzip.compress(format_table(",").encode()))
    assert_expected_cells(read_file(path, "a", "b"))
    tracemalloc.start()
    read_file(path, "a", "b")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 2**24


def test_an_extreme_compression_ratio_is_rejected(read_file, tmp_path):
    path = tmp_path / "a.csv.gz"
    path.write_bytes(gzip.compress(b"," * 2**20) * 300)
    with pytest.raises(InputError, match="compression ratio"):
        read_file(path, "a", "b")
