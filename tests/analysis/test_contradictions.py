"""Tables that contradict their options, or whose answer would be an artefact."""

import numpy as np
import pandas as pd
import pytest

from itemix import InputError, analyze


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x, pre, noise = rng.standard_normal((3, 800))
    propensity = np.where(x > 0, 0.7, 0.3)
    t = rng.random(800) < propensity
    items = {name: np.clip(3 + pre + rng.standard_normal(800), 1, 5).round() for name in "abcde"}
    return pd.DataFrame(
        {"x": x, "p": propensity, "t": t, "pre": 20 + pre, "post": 25 + pre + t + noise, **items}
    )


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"p": "1 - p"}, {"propensity": "p"}, "does not follow it"),
        ({}, {"propensity": 0.5}, "'x' predicts the treatment"),
        ({}, {"propensity": 0.2}, "mean of 20%"),
        ({"y": "post - pre"}, {"covariates": ["x", "pre", "post"]}, "covariates 'pre', 'post'"),
        ({"y": "post / pre"}, {"covariates": ["x", "pre", "post"]}, "covariates 'pre', 'post'"),
        ({"y": "exp(post)"}, {"covariates": ["x", "post"], "missing": "y=none"}, "covariates 'post'"),
        ({"y": "post > 26"}, {"covariates": ["x", "post"]}, "covariates 'post'"),
        (
            {"f": "6 - a"},
            {"measurements": list("abcdef"), "selection": "factor"},
            "'[af]', '[af]' are linearly",
        ),
        ({"f": "a + b + c"}, {"measurements": list("abcdef")}, "linearly dependent"),
    ],
)
def test_the_cause_is_named(table, columns, options, message):
    table = table.assign(y=table.post).assign(**{name: table.eval(code) for name, code in columns.items()})
    with pytest.raises(InputError, match=message):
        analyze(table, outcome="y", treatment="t", **{"covariates": ["x"]} | options)


def test_a_very_strong_predictor_is_not_a_leak(table):
    table["y"] = 1000 * table.pre + table.t + np.sin(99 * table.x)
    average = analyze(table, outcome="y", treatment="t", covariates=["x", "pre"], propensity="p").summary[
        "ate"
    ]
    assert average["estimate"] == pytest.approx(1, abs=0.2)


def test_an_ordinal_text_outcome_asks_for_its_order(table):
    table["y"] = pd.qcut(table.post, 3, ["poor", "fair", "good"]).astype(str)
    with pytest.raises(InputError, match="recoding them as the numbers 1 to 3"):
        analyze(table, outcome="y", treatment="t")


def test_rows_with_zero_weight_are_as_if_absent(table):
    table = table.assign(w=np.arange(800) % 2, post=table.post.mask(table.index % 10 == 0))
    options = {"outcome": "post", "treatment": "t", "covariates": ["x"], "sample_weight": "w"}
    weighted, subset = (analyze(data, **options).summary for data in (table, table[table.w > 0]))
    for key in ("answer", "ate", "n_used", "n_dropped", "attrition", "rows"):
        assert weighted[key] == subset[key]
    with pytest.raises(InputError, match="too few rows"):
        analyze(table.assign(w=table.w * (~table.t | (table.index < 20))), **options)


@pytest.mark.parametrize(("site_size", "code_step"), [(10, 1), (50, 0.1)])
def test_numeric_codes_of_confounded_sites_are_adjusted_for(site_size, code_step):
    rng = np.random.default_rng(0)
    site = np.arange(1500) // site_size
    site_means = rng.standard_normal(150)[site]
    t = rng.random(1500) < np.where(site_means > 0, 0.85, 0.15)
    table = pd.DataFrame({"site": code_step * site, "t": t, "y": 2 * site_means + rng.standard_normal(1500)})
    assert analyze(table, outcome="y", treatment="t", covariates="site").summary["ate"][
        "estimate"
    ] == pytest.approx(0, abs=0.3)


def test_assignment_by_an_undeclared_cluster_is_refused(table):
    site_size = np.sqrt(2 + table.index // 40)
    with pytest.raises(InputError, match="name them as the clusters"):
        analyze(
            table.assign(size=site_size, t=table.index // 40 % 2),
            outcome="post",
            treatment="t",
            covariates="size",
        )


def test_a_budget_holds_over_all_advised_rows_whatever_the_target(table):
    table["y"] = table.pre + table.t * np.where(table.x > 0, 1, 4)
    options = {"higher_is_better": True, "budget": 0.2, "target": "treated", "propensity": "p"}
    treat = analyze(table, outcome="y", treatment="t", covariates="x", **options).individuals.treat
    assert 0.18 < treat.mean() < 0.2 + 1e-6


def test_a_repeated_id_keeps_the_adjustment_for_a_covariate_nested_in_it():
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(20), 100)
    site_means = rng.standard_normal(20)[site]
    t = rng.random(2000) < np.where(site_means > 0, 0.75, 0.25)
    table = pd.DataFrame({"id": site, "site": site, "t": t, "y": 2 * site_means + rng.standard_normal(2000)})
    study = analyze(table, outcome="y", treatment="t", covariates="site", categorical="site", id="id")
    assert study.summary["ate"]["estimate"] == pytest.approx(0, abs=0.15)
