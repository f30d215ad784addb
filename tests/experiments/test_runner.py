"""The runner, the plan of jobs and the report, on estimators and designs in a user's module."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from itemix import InputError
from itemix.experiments.performance import summarise_performance
from itemix.experiments.runner import run_task
from itemix.experiments.settings import Task
from itemix.pipeline.config import validate_config
from itemix.pipeline.defaults import load_default_config
from itemix.pipeline.experiments import Experiment
from itemix.pipeline.run import Run
from itemix.replication.generators import simulate_gaussian_mixture, simulate_regression_mixture
from itemix.report.experiment import build_experiment_page, format_performance
from itemix.report.latex import to_latex
from itemix.report.tables import to_csv

USER_MODULE = """
import numpy as np

def simulate(rng, n=50, **overrides):
    t = np.arange(n) % 2
    return {"y": t + rng.standard_normal(n), "t": t, "x": rng.random((n, 1)), "tau": 1} | overrides

class Difference:
    def fit(self, Y, T, X):
        self.difference = Y[T == 1].mean() - Y[T == 0].mean()
        self.column_count = X.shape[1]
        Y[:] = X[:] = 0

    def effect(self, X):
        return np.full(len(X), self.difference)

class Unstable(Difference):
    def effect(self, X):
        if self.difference > 1:
            raise RuntimeError("<b>diverged</b>")
        return super().effect(X)

class Undefined(Difference):
    def effect(self, X):
        return np.full(len(X), np.nan)

def count_columns(estimator, dataset):
    return {"column_count": estimator.column_count}
"""
DIFFERENCE = {"estimator": "user_module:Difference"}
STEP = {"generator": "user_module:simulate"}


@pytest.fixture(scope="module")
def default_config(project_root):
    return load_default_config(project_root)


@pytest.fixture
def run_experiment(default_config, tmp_path, monkeypatch):
    """run_experiment(design, methods, **keys) returns the results of every job, without Snakemake."""
    (tmp_path / "user_module.py").write_text(USER_MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "user_module", raising=False)
    workspace = SimpleNamespace(declare_file=lambda path, get_content: get_content())

    def run_jobs(design, methods, **keys):
        entry = {"replications": 8, "designs": {"step": design}, "methods": methods} | keys
        config = validate_config(default_config | {"experiments": {"mine": entry}})
        experiment = Experiment("mine", Run(config, Path("results"), workspace))
        experiment.validate_imports()
        chunks = (re.search(r"chunks/(.*)/(\d+)-(\d+)", path).groups() for path in experiment.list_chunks())
        tasks = [Task(**experiment.declare_task(case, int(start), int(stop))) for case, start, stop in chunks]
        return pd.concat([run_task(task, seed=1) for task in tasks], ignore_index=True)

    return run_jobs


def test_the_data_depend_on_neither_the_method_nor_the_chunks_nor_the_other_cells(run_experiment):
    first = run_experiment(STEP | {"grid": {"n": [20]}}, {"a": DIFFERENCE})
    second = run_experiment(STEP | {"grid": {"n": [10, 20]}}, {"b": DIFFERENCE}, per_job=3)
    assert list(first.ate_error) == list(second.ate_error[8:])
    assert second.ate_error.nunique() == 16


def test_a_failing_method_is_counted_and_the_others_continue(run_experiment):
    methods = {name: {"estimator": f"user_module:{name}"} for name in ("Difference", "Unstable", "Undefined")}
    results = run_experiment(STEP, methods)
    expected = (results.query("method == 'Difference'").ate_error > 0).mean()
    assert 0 < expected < 1
    rates = summarise_performance(results).query("measure == 'failure_rate'")
    assert list(rates.estimate) == [0, expected, 1]


def test_a_users_text_is_escaped_in_each_format(run_experiment):
    name = r"=1+1 <i>\input{x}"
    results = run_experiment(STEP, {name: {"estimator": "user_module:Unstable"}})
    performance = summarise_performance(results)
    html = build_experiment_page("mine", performance, results, {}, {}, None).html()
    assert "&lt;i&gt;" in html
    assert "&lt;b&gt;diverged" in html
    assert "<i>" not in html
    assert r"\input" not in to_latex(format_performance(performance), "mine", "", "")
    assert f"step,'{name},cate_rmse," in to_csv(format_performance(performance))


@pytest.mark.parametrize(
    ("design", "method", "message"),
    [
        (STEP, {"estimator": "absent:Model"}, "methods.a: cannot import absent:Model"),
        (STEP, {"estimator": "user_module:Absent"}, "has no attribute 'Absent'"),
        (STEP, {"estimator": "GMLR"}, "not an import path"),
        (STEP, {"estimator": "itemix:GMLR", "params": {"components": 2}}, "argument 'components'"),
        ({"generator": "wavs"}, DIFFERENCE, "designs.step: generator must be module:name or one of"),
        ({"generator": "waves", "grid": {"size": [1]}}, DIFFERENCE, "argument 'size'"),
        ({"generator": "gmlr", "grid": {"rho": [0, 2]}}, DIFFERENCE, "designs.step: rho"),
        ({"files": ["absent.csv"]}, DIFFERENCE, "absent.csv does not exist"),
        ({}, DIFFERENCE, "either generator or files"),
        (STEP | {"grid": {"method": [1]}}, DIFFERENCE, "also a column"),
        (STEP | {"grid": {"n": [10, 10]}}, DIFFERENCE, "distinct"),
        (STEP | {"params": {"tau": None}}, DIFFERENCE, "replication 0: the generator's result lacks tau"),
        (STEP | {"params": {"x": [1, 2]}}, DIFFERENCE, r"x must have shape \(50, n_columns\)"),
    ],
)
def test_invalid_input_is_named(run_experiment, design, method, message):
    with pytest.raises(InputError, match=message):
        run_experiment(design, {"a": method})


def test_each_file_is_one_replication(run_experiment):
    table = pd.DataFrame({"y": [0, 3, 0, 3], "t": [0, 1, 0, 1], "site": list("abca"), "truth": 2})
    table.to_csv("1.csv")
    table.assign(truth=1).to_parquet("2.parquet")
    design = {"files": ["1.csv", "2.parquet"], "params": {"x": ["site"], "tau": "truth"}}
    assert list(run_experiment(design, {"a": DIFFERENCE}).ate_error) == [1, 2]


def test_measurements_are_covariates_for_a_method_without_m(run_experiment):
    results = run_experiment(
        {"generator": "gmlr_uc"}, {"a": DIFFERENCE}, measures=["user_module:count_columns"]
    )
    performance = summarise_performance(results).set_index("measure")
    assert performance.estimate["column_count"] == 2 + 4


@pytest.mark.parametrize(
    ("name", "simulate"), [("gmr", simulate_gaussian_mixture), ("gmlr_uc", simulate_regression_mixture)]
)
def test_a_thesis_designs_cate_is_the_conditional_mean_of_its_effects(default_config, name, simulate):
    dataset = simulate(np.random.default_rng(0), **default_config["designs"][name] | {"n": 50_000})
    slope, _ = np.polyfit(dataset["tau"], dataset["ite"], 1)
    assert slope == pytest.approx(1, abs=0.04)
    assert dataset["ite"].mean() == pytest.approx(dataset["ate"], abs=0.1)
    assert dataset["tau"].mean() == pytest.approx(dataset["ate"], abs=0.06)


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        ("itemix.baselines.bayesian_trees:BART", {"trees": 10, "burn_in": 10, "draws": 20}),
        ("itemix.baselines.bayesian_trees:BCF", {"trees": 10, "burn_in": 10, "draws": 20}),
        ("itemix.baselines.causal_forests:CausalForest", {"trees": 20}),
    ],
)
def test_a_baseline_recovers_the_ate_and_gives_intervals(run_experiment, estimator, params):
    methods = {"a": {"estimator": estimator, "params": params}}
    (row,) = run_experiment(STEP | {"params": {"n": 200}}, methods, replications=1).itertuples()
    assert row.error == ""
    assert abs(row.ate_error) < 0.5
    assert row.cate_interval_width > 0
    assert row.ate_interval_width > 0
