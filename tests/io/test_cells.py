"""Cells are parsed to the right number or level, or rejected with their row number."""

import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal

from itemix import InputError


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=6), st.sampled_from(".,"))
def test_numbers_round_trip_with_either_decimal_separator(read_csv, values, decimal_separator):
    text = "a;b\n" + "".join(f"{value!r};0.5\n" for value in values).replace(".", decimal_separator)
    assert read_csv(text).parse_numbers("a").tolist() == values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "7"], [1234.5, 7]),
        (["1,234.5", "7"], [1234.5, 7]),
        (["1\u00a0234", " \u22122 "], [1234, -2]),
        (["$1,200.50", "($3.00)"], [1200.5, -3]),
        (["0.25-", "3-"], [-0.25, -3]),
        (["12%", "2.5 %"], [0.12, 0.025]),
        (["Yes", "FALSE"], [1, 0]),
        (["1E+3", "N/A"], [1000, np.nan]),
    ],
)
def test_spreadsheet_number_formats_are_parsed(read_csv, cells, expected):
    table = read_csv("a;b\n" + "".join(f"{cell};x\n" for cell in cells))
    assert_equal(table.parse_numbers("a"), expected)


def test_other_columns_or_the_option_resolve_an_ambiguous_decimal_separator(read_csv):
    assert read_csv("a;b\n1.234;0,5\n").parse_numbers("a") == [1234]
    assert read_csv("a;b\n1.234;0.5\n").parse_numbers("a") == [1.234]
    assert read_csv("a,b\n1.234,1\n").parse_numbers("a") == [1.234]
    assert read_csv("a;b\n1.234;1\n", decimal=",").parse_numbers("a") == [1234]
    for text in ("a;b\n1.234;1\n", "a\tb\n1.234\t1\n", 'a,b\n"1,234",1\n'):
        with pytest.raises(InputError, match="--decimal"):
            read_csv(text).parse_numbers("a")


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("names", ["a", "ab"])
@pytest.mark.parametrize("answers", [["2,3", "1,2", "1,3"], ["1", "2", "2,3"], ["1", "3", "1,2,3"]])
def test_multiple_choice_answers_beside_decimal_points_are_levels(read_csv, answers, names, separator):
    text = f"a{separator}b\n" + "".join(f'"{answer}"{separator}0.5\n' for answer in answers)
    table = read_csv(text, names)
    assert not table.is_numeric("a")
    assert list(table.get_levels("a")) == answers


def test_decimal_commas_are_numbers_unless_decimal_points_rule_them_out(read_csv):
    assert read_csv('a,b\n"2,3",1\n"1,5",2\n').parse_numbers("a").tolist() == [2.3, 1.5]
    assert read_csv("a;b;version\n2,3;0,5;1.2\n1,5;0,7;1.2\n").parse_numbers("a").tolist() == [2.3, 1.5]
    mixed_text = 'a,b\n"2,3",1.2\n"1,5",1.2\n'
    with pytest.raises(InputError, match="--decimal"):
        read_csv(mixed_text).parse_numbers("a")
    assert read_csv(mixed_text, decimal=",").parse_numbers("a").tolist() == [2.3, 1.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\na,b\n1,2\n\nten,3\n4,5\n", "Row 6 of column 'a' holds 'ten'"),
        ("a;b\n1,5;1\n2,5;1\n3.5;1\n", "Row 4"),
        ("a,b\n0.5,1\ninf,2\n", "too large"),
    ],
)
def test_an_invalid_number_is_rejected_with_its_row(read_csv, text, message):
    with pytest.raises(InputError, match=message):
        read_csv(text).parse_numbers("a")


def test_padding_and_case_do_not_split_a_level(read_csv):
    table = read_csv("a,b\nNorth,1\n NORTH ,1\nnorth\u00a0,1\nNA,1\n")
    assert list(table.get_levels("a")) == ["north", "north", "north", ""]


def test_na_is_a_level_beside_empty_cells(read_csv):
    table = read_csv("a,b\nNA,1\nZA,1\n,1\n")
    assert table.has_na_level("a")
    assert list(table.get_levels("a", keep_na=True)) == ["na", "za", ""]
    assert not read_csv("a,b\nNA,1\nNorth,1\n").has_na_level("a")


def test_a_mostly_empty_column_of_dates_is_detected(read_csv):
    table = read_csv("a,b\n2020-01-31,1\n" + ",1\n" * 5)
    assert table.has_dates("a")
    assert not table.has_dates("b")


@settings(max_examples=200)
@example("-12.5")
@example("1e")
@given(st.text("0123456789.,eE+-%$() NAinf\u2212\u0663", max_size=8))
def test_a_cell_gives_its_value_or_an_error_that_names_it(read_csv, cell):
    table = read_csv(f"a;b\n{cell};0.5\n7;0.5\n", separator=";")
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell):
        assert table.parse_numbers("a").tolist() == [float(cell), 7]
        return
    try:
        values = table.parse_numbers("a")
    except InputError as error:
        assert str(error).startswith("Row 2 of column 'a'")
    else:
        assert np.isfinite(values[0]) != table.get_missing_mask("a")[0]
        assert values[1] == 7
