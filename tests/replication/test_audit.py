import copy
import re

import numpy as np
import pandas as pd
import pytest

from itemix import InputError
from itemix.pipeline.config import Config
from itemix.pipeline.defaults import format_reference_config
from itemix.pipeline.verify import find_changed_cells
from itemix.replication.further.open_questions import trace_em_convergence, trace_pre_post_convergence
from itemix.replication.further.tables import tabulate_contraction
from itemix.replication.verdicts.rules import ReferenceInterval, assign_verdict, compute_joint_p_value
from itemix.settings import validate_options


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sede", 1),
        ("models.gmr.n_inits", 1),
        ("designs.gmlr.rho", 2),
        ("designs.gmlr.n", "many"),
        ("replications.trees.count", 0),
    ],
)
def test_validation_error_names_the_invalid_key(raw_config, key, value):
    *parents, last = key.split(".")
    section = config = copy.deepcopy(raw_config)
    for parent in parents:
        section = section[parent]
    section[last] = value
    with pytest.raises(InputError, match=re.escape(key)):
        validate_options(Config, config)


def test_verdict_accounts_for_rounding_and_interval_width():
    verdicts = [
        assign_verdict(0.3, rounding_error, ReferenceInterval(0.304, high), 1)
        for rounding_error, high in ((0.005, 0.4), (0.0005, 0.4), (0.005, 0.9))
    ]
    assert verdicts == ["consistent", "outside the range", "uninformative"]


def test_joint_test_has_nominal_level_and_detects_a_reversed_correlation():
    runs = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.95], [0.95, 1]], 400)
    assert np.mean([compute_joint_p_value(run, runs[:200], 4) <= 0.05 for run in runs[200:]]) < 0.09
    assert compute_joint_p_value(np.array([1.5, -1.5]), runs, 4) < 0.01


def test_snapshot_has_a_verdict_on_every_published_estimate(project_root, config):
    verdicts = pd.read_csv(project_root / "results/reference/replication.csv")
    evaluated = set(zip(verdicts["item"], verdicts.published, strict=True))
    omitted = [
        key.rpartition("/")[2]
        for item, table in config.published.items()
        for key, value in table.values.items()
        if (item, value) not in evaluated
    ]
    assert sorted(omitted) == ["rows", *["weight"] * 4]  # a count, and weights that the others imply
    assert "not available" not in set(verdicts.verdict)


def test_reference_config_matches_the_defaults(project_root, raw_config):
    assert (project_root / "config/reference.json").read_text() == format_reference_config(raw_config)


def test_verify_names_the_changed_cell(tmp_path):
    (old := tmp_path / "old.csv").write_text("Method,Error,Note\nGMLR,1.000,range 0.50\nBART,1.000,\n")
    (new := tmp_path / "new.csv").write_text("Method,Error,Note\nGMLR,1.050,range 0.505\nBART,1.050,\n")
    assert find_changed_cells(new, old, 0.01, 0.1) == [
        "old.csv, row 'GMLR / range 0.50', column 'Error': '1.000' became '1.050'"
    ]


@pytest.mark.parametrize(
    ("trace", "name"), [(trace_em_convergence, "gmlr"), (trace_pre_post_convergence, "gmlr_uc")]
)
def test_em_converges_linearly_to_an_error_that_decreases_with_n(config, trace, name):
    settings = config.open_questions.contraction.model_copy(update={"sizes": [500, 20_000], "iterations": 20})
    records = [
        record | {"sample": index}
        for index in range(3)
        for record in trace(index, getattr(config.designs, name), settings, 99)
    ]
    table = tabulate_contraction(pd.DataFrame(records))
    assert table.rate.between(0.1, 0.99).all()
    assert table.floor.iloc[1] < table.floor.iloc[0]
