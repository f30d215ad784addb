"""One person's values cannot be read back from report.html, summary.json or model.json."""

import re

import numpy as np
import pandas as pd
import pytest

from itemix import analyze

ROW_COUNT = 300
NUMBER = r"\d+\.\d+(?:e[-+]?\d+)?|\d+"
# What turns a mean, a standard deviation or a standard error back into a single dominant value.
MULTIPLIERS = np.array([1, ROW_COUNT, ROW_COUNT / 2, ROW_COUNT**0.5, (ROW_COUNT - 1) ** 0.5])


def write_shared_files(table, directory, options):
    covariates = ["age", "site", "sparse", "recorded_once"]
    analyze(table, outcome="y", treatment="t", covariates=covariates, higher_is_better=True, **options).save(
        directory
    )
    text = "".join(
        (directory / name).read_text("utf-8") for name in ("report.html", "summary.json", "model.json")
    )
    return re.sub(r"\b[0-9a-f]{64}\b", "", text)


def simulate_table(rng, rows_per_person):
    t = np.arange(ROW_COUNT) // rows_per_person % 2
    age = rng.normal(50, 10, ROW_COUNT)
    table = pd.DataFrame({"id": np.arange(ROW_COUNT) // rows_per_person, "t": t, "age": age, "sparse": 0.0})
    table = table.assign(site=rng.choice(["north", "south"], ROW_COUNT), recorded_once=np.nan)
    table = table.assign(y=age / 10 + t * age / 20 + rng.normal(size=ROW_COUNT))
    table.loc[ROW_COUNT - 1, "recorded_once"] = 1.5
    return table.assign(**{name: age / 10 + rng.normal(size=ROW_COUNT) for name in ("m1", "m2", "m3")})


@pytest.mark.parametrize(("seed", "rows_per_person"), [(0, 1), (1, 1), (2, 10)])
@pytest.mark.parametrize("column", ["sparse", "recorded_once", "age", "m1", "y"])
def test_no_number_in_the_files_follows_one_persons_value(tmp_path, column, seed, rows_per_person):
    rng = np.random.default_rng(seed)
    table = simulate_table(rng, rows_per_person)
    options = {"id": "id", "measurements": ["m1", "m2", "m3"] if column == "m1" else []}
    is_person = table.id == rng.integers(table.id.max())
    secrets = rng.uniform(1, 2, 2) * [1e4, 1e5]
    ratios = []
    for index, secret in enumerate(secrets):
        text = write_shared_files(
            table.assign(**{column: table[column].mask(is_person, secret)}), tmp_path / str(index), options
        )
        numbers = np.array(re.findall(NUMBER, text.replace(",", ", ")), float)
        scales = np.outer(MULTIPLIERS, [1, 1 / rows_per_person, rows_per_person**-0.5]).ravel()
        ratios.append(np.abs(np.outer(numbers, scales) / secret - 1))
    # An attack is one position and one multiplier that recover both values to within 5%.
    count = min(map(len, ratios))
    assert np.maximum(ratios[0][:count], ratios[1][:count]).min() > 0.05
    assert len(ratios[0]) == pytest.approx(len(ratios[1]), rel=0.5)


def test_a_top_coded_outcome_is_declared_and_gets_no_advice(run):
    table = simulate_table(np.random.default_rng(0), 1)
    table.loc[1, "y"] = 1e6
    study = analyze(table, outcome="y", treatment="t", higher_is_better=True)
    uncapped = run("analyze", table, "--outcome", "y", "--treatment", "t", "--keep-extremes")
    assert uncapped.summary["ate"]["estimate"] > 5000
    assert study.summary["policy"] is None
    assert "extreme values top-coded" in study.summary["answer"]
    assert study.summary["ate"]["estimate"] == pytest.approx(2.5, abs=0.5)


def test_the_balance_table_does_not_disclose_one_excluded_row():
    table = simulate_table(np.random.default_rng(0), 1)
    table["block"] = np.minimum(table.index, 1)
    (balance,) = analyze(table, outcome="y", treatment="t", covariates="age", strata="block").summary[
        "balance"
    ]
    assert abs(ROW_COUNT * balance["mean"] - (ROW_COUNT - 1) * balance["target_mean"] - table.age[0]) > 1


def test_one_persons_repeated_outcome_is_no_value_of_the_model(tmp_path):
    table = simulate_table(np.random.default_rng(0), 10)
    table["y"] = (table.y * (table.index % 3 == 0)).mask(table.id == 4, 7.654321)
    assert "7.65432" not in write_shared_files(table, tmp_path / "study", {"id": "id"})


def test_a_level_with_one_outcome_is_not_named(tmp_path):
    table = simulate_table(np.random.default_rng(0), 1)
    table.loc[:11, "site"] = "Tuvalu"
    table.loc[:10, "y"] = np.nan
    assert "Tuvalu" not in write_shared_files(table, tmp_path / "study", {})
