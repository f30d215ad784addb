"""A sweep's grid, and its combined table and figure."""

import pandas as pd
import pytest

from itemix import InputError
from itemix.pipeline.config import SweepSettings
from itemix.pipeline.sweep_table import concat_sweep_tables
from itemix.report.figures.sweep import plot_sweep
from itemix.settings import validate_options


def test_keys_are_crossed_and_labelled():
    grid = {"a.n": [200, 300], "a.slopes": {"weak": [0, 1], "strong": [2, 3]}}
    sweep = SweepSettings(table="t", grid=grid, labels={"a.slopes": "Confounding"})
    tables = [pd.DataFrame({"rmse": [value]}, pd.Index(["ate"], name="quantity")) for value in range(4)]
    table = concat_sweep_tables(tables, sweep)
    assert table.index.names == ["a.n", "Confounding", "quantity"]
    (ax,) = plot_sweep(table.rmse, key_count=2).axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["200", "300"]
    lines = {line.get_label(): list(line.get_ydata()) for line in ax.lines}
    assert lines == {"Confounding = weak": [0, 2], "Confounding = strong": [1, 3]}


def test_key_and_values_are_a_grid_of_one_key():
    sweep = SweepSettings(table="t", key="a.n", values=[200, 300])
    tables = [pd.DataFrame({"rmse": [value]}, pd.Index(["ate"], name="quantity")) for value in range(2)]
    assert concat_sweep_tables(tables, sweep).rmse.to_dict() == {("200", "ate"): 0, ("300", "ate"): 1}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"key": "a"}, "either grid"),
        ({"key": "a", "values": [1], "grid": {"b": [1]}}, "either grid"),
        ({"grid": {"a": [1]}, "labels": {"b": "B"}}, "b is not a key"),
    ],
)
def test_an_invalid_sweep_is_rejected(keys, message):
    with pytest.raises(InputError, match=message):
        validate_options(SweepSettings, {"table": "t"} | keys)
