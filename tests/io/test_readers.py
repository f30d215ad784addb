"""Types, labels and encodings in Arrow, R, Stata, SAS and SPSS files."""

import struct

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import rdata
from numpy import nan
from numpy.testing import assert_equal

from itemix import InputError

LABELS = {"site": {1: "1", 2: "2", 3: "3"}}
CATEGORY_WRITERS = {
    "pandas.parquet": lambda frame, path: frame.astype({"site": "category"}).to_parquet(path),
    "arrow.parquet": lambda frame, path: pyarrow.parquet.write_table(
        pa.table({"site": pa.array(frame.site).dictionary_encode(), "y": frame.y}), path
    ),
    "a.feather": lambda frame, path: frame.astype({"site": "category"}).to_feather(path),
    "a.dta": lambda frame, path: frame.to_stata(path, value_labels=LABELS),
    "labelled.sav": lambda frame, path: pyreadstat.write_sav(frame, path, variable_value_labels=LABELS),
    "nominal.sav": lambda frame, path: pyreadstat.write_sav(
        frame, path, variable_measure={"site": "nominal"}
    ),
    "a.rds": lambda frame, path: rdata.write_rds(
        path, frame.astype({"site": str}).astype({"site": "category"})
    ),
}


@pytest.fixture
def r_directory(project_root):
    return project_root / "tests/fixtures/r"


@pytest.mark.parametrize("name", CATEGORY_WRITERS)
def test_integers_that_a_file_declares_categorical_are_levels(read_file, tmp_path, name):
    CATEGORY_WRITERS[name](pd.DataFrame({"site": [1, 3, 2], "y": [1, 3, 2]}), tmp_path / name)
    table = read_file(tmp_path / name, "site", "y")
    assert (table.is_numeric("site"), table.is_numeric("y")) == (False, True)
    assert list(table.get_levels("site")) == ["1", "3", "2"]


def test_a_nominal_measure_on_many_values_is_ignored(read_file, tmp_path):
    frame = pd.DataFrame({"age": range(18, 80)})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_measure={"age": "nominal"})
    assert read_file(tmp_path / "a.sav", "age").is_numeric("age")


def test_labels_apply_if_they_repeat_or_omit_only_a_missing_code(read_file, tmp_path):
    frame = pd.DataFrame({"site": [1, 2, 3, -99]})
    frame.to_stata(tmp_path / "a.dta", value_labels={"site": {1: "North", 2: "Other", 3: "Other"}})
    assert read_file(tmp_path / "a.dta", "site").is_numeric("site")
    table = read_file(tmp_path / "a.dta", "site", missing_codes={"site": ["-99"]})
    assert table.get_texts("site").tolist() == ["North", "Other (2)", "Other (3)", ""]


def test_long_ids_beside_a_null_retain_their_digits(read_file, tmp_path):
    pyarrow.parquet.write_table(pa.table({"id": [10**18 + 1, None, 10**18 + 2]}), tmp_path / "a.parquet")
    ids = read_file(tmp_path / "a.parquet", "id").get_texts("id")
    assert ids.tolist() == [str(10**18 + 1), "", str(10**18 + 2)]


def test_json_lines_may_mix_types(read_file, tmp_path):
    path = tmp_path / "a.jsonl"
    text = '{"y": 1.5, "id": 9007199254740993, "note": 1}\n\n{"y": "NA", "note": [2]}\n{"y": 3, "id": "é"}\n'
    for encoding, options in (("utf-8", {}), ("utf-8-sig", {}), ("cp1252", {"encoding": "cp1252"})):
        path.write_text(text, encoding)
        table = read_file(path, "y", "id", **options)
        assert_equal(table.parse_numbers("y"), [1.5, nan, 3])
        assert table.get_texts("id").tolist() == ["9007199254740993", "", "é"]
    path.write_text('{"y": 1}\n{"y": \n')
    with pytest.raises(InputError, match="Line 2 is not a JSON object"):
        read_file(path, "y")


@pytest.mark.parametrize("name", ["classes.rds", "version_2.rda"])
def test_r_classes_are_converted(read_file, r_directory, name):
    table = read_file(r_directory / name, "y", "arm", "city", "id", "day", "group")
    assert_equal(table.parse_numbers("y"), [1.5, nan, 3, 4])
    assert table.get_texts("arm").tolist() == ["Placebo", "Drug"] * 2
    assert table.get_texts("city").tolist() == ["Bogotá", "Cali", "", "Cali"]
    assert table.get_texts("id").tolist() == ["9007199254740993", "9007199254740995", "", "7"]
    assert table.get_texts("group").tolist() == ["a", "", "b", "a"]
    assert table.has_dates("day")


def test_r_labelled_text_and_ordered_factors_are_read(read_file, r_directory):
    table = read_file(r_directory / "labelled_text.rds", "sex", "code", "grade", "unlabelled")
    assert table.get_texts("sex").tolist() == ["Male", "Female", "", "Female"]
    assert table.get_texts("code").tolist() == ["a", "", "b", "a"]
    assert not table.is_numeric("grade")
    assert table.parse_numbers("unlabelled").tolist() == [1, 2, 3, 4]


def test_a_duplicate_r_column_is_rejected_only_if_requested(read_file, r_directory):
    assert read_file(r_directory / "duplicate_names.rds", "x").parse_numbers("x").tolist() == [5, 6]
    with pytest.raises(InputError, match="2 columns are called 'y'"):
        read_file(r_directory / "duplicate_names.rds", "y")


@pytest.mark.parametrize("name", ["with_glm.rda", "with_raw.rda"])
def test_an_unsupported_r_object_gets_advice(read_file, r_directory, name):
    with pytest.raises(InputError, match="saveRDS"):
        read_file(r_directory / name, "y")


@pytest.mark.parametrize(
    ("suffix", "display_format", "value", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", 21915, "2020-01-01"),
        ("dta", "%tcDDmonCCYY_HH:MM", 21915 * 86_400_000 + 60_000, "2020-01-01T00:01:00"),
        ("dta", "%tw", 60 * 52 + 1, "2020-01-08"),
        ("dta", "%tm", 721, "2020-02-01"),
        ("dta", "%tq", 241, "2020-04-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%ty", 2020, "2020"),
        ("sav", "MOYR8", 13_797_216_000, "2020-01-01"),
        ("sav", "QYR8", 13_797_216_000, "2020-01-01"),
        ("sav", "F8.2", 21915, "21915"),
        ("xpt", "MONYY7.", 21915, "2020-01-01"),
    ],
)
def test_a_date_format_makes_a_column_dates(read_file, tmp_path, suffix, display_format, value, expected):
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    path = tmp_path / f"a.{suffix}"
    write(pd.DataFrame({"day": [value, nan], "y": [1, 2]}), path, variable_format={"day": display_format})
    table = read_file(path, "day")
    assert table.get_texts("day").tolist() == [expected, ""]
    assert table.has_dates("day") == ("-" in expected)


@pytest.mark.parametrize(
    ("encoding", "text"), [("shift_jis", "東京"), ("latin-1", "Genè"), ("mac_roman", "Genè")]
)
def test_stata_takes_any_python_codec_name(read_file, tmp_path, encoding, text):
    path = tmp_path / "a.dta"
    frame = pd.DataFrame({"site": pd.Categorical(["AAAA", "b"]), "city": ["AAAA", "c"]})
    frame.to_stata(path, version=117, write_index=False)
    path.write_bytes(path.read_bytes().replace(b"AAAA", text.encode(encoding)))
    table = read_file(path, "site", "city", encoding=encoding)
    assert table.get_texts("site").tolist() == [text, "b"]
    assert table.get_texts("city").tolist() == [text, "c"]


def test_an_invalid_date_in_an_unused_stata_column_is_ignored(read_file, tmp_path):
    path = tmp_path / "a.dta"
    frame = pd.DataFrame({"y": [1], "day": pd.to_datetime(["2020-01-01"])})
    frame.to_stata(path, version=117, write_index=False, convert_dates={"day": "td"})
    valid_date = struct.pack("<d", 21915)
    assert valid_date in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(valid_date, struct.pack("<d", 1e15)))
    assert read_file(path, "y").parse_numbers("y") == [1]
