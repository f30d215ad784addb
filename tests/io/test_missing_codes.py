"""Sentinel values are detected and named, and real extremes are not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal

from itemix import InputError
from itemix.io.missing_codes import detect_sentinel_values, reject_missing_codes
from itemix.io.raw_table import RawTable

SCORES = np.linspace(-3, 25, 57)
LIKERT = np.arange(1.0, 6)
AGES = np.arange(18.0, 66)


@pytest.mark.parametrize(
    ("regular_values", "codes"),
    [
        (SCORES, [888, 999]),
        (SCORES, [77, 99]),
        (SCORES, [-99, -88]),
        (SCORES, [999.9]),
        (SCORES, [np.float32(99.99)]),
        (SCORES, [-999, 777, 888, 9999]),
        (SCORES, [9996, 9997, 9998, 9999]),
        (LIKERT, [66, 77, 88, 99]),
        (LIKERT, [-9, -8, -7]),
        (AGES, [77, 99]),
        (AGES, [97, 98, 99]),
        ([0, 1], [8, 9]),
    ],
)
def test_every_code_of_a_family_is_detected(regular_values, codes):
    assert detect_sentinel_values(np.array([*regular_values, *codes, *codes, np.nan])) == codes


def test_the_top_of_a_scale_is_not_taken_for_a_code():
    assert detect_sentinel_values(np.array([*range(10), 99.0, 99.0])) == [99]


@pytest.mark.parametrize(
    "values",
    [
        range(100),
        range(1, 10),
        range(-9, 10),
        [*AGES, 77, 99],
        [0, 999],
        [*SCORES, 1000],
        [7, 8, 9],
        [np.nan],
    ],
)
def test_real_values_are_not_detected(values):
    assert detect_sentinel_values(np.array(values, float)) == []


def test_the_error_names_each_code_and_the_option_that_settles_it(read_csv):
    text = "a,b\n1,1\n2,1\n888,1\n3,1\n999.9,1\n"
    table = read_csv(text)
    columns = {"a": table.parse_numbers("a")}
    with pytest.raises(
        InputError, match=r"Row 4 .* 888 and 999\.9 .*--missing=888,999\.9 .*'a=888,a=999\.9'"
    ):
        reject_missing_codes(table, columns, [])
    reject_missing_codes(table, columns, ["A=none"])
    assert_equal(
        read_csv(text, missing_codes={"a": ["888", "999.9"]}).parse_numbers("a"), [1, 2, np.nan, 3, np.nan]
    )


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("999,9", "999.9"),
        ("9.999,0", "9999"),
        ("\u221299,00", "-99"),
        ("(99)", "-99"),
        ("Refused ", "refused"),
    ],
)
def test_a_stated_code_matches_any_spelling(read_csv, cell, code):
    table = read_csv(f"a;b\n1,5;1\n{cell};1\n", missing_codes={"a": [code]})
    assert_equal(table.parse_numbers("a"), [1.5, np.nan])


@pytest.mark.parametrize("dtype", [np.float32, float])
def test_a_stated_code_matches_its_single_precision_value(dtype):
    frame = pd.DataFrame({"a": np.array([1.5, 999.9], np.float32).astype(dtype)})
    assert_equal(RawTable.from_frame(frame, missing_codes={"a": ["999.9"]}).parse_numbers("a"), [1.5, np.nan])
