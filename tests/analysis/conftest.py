import json
from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from itemix.cli import main


@pytest.fixture
def trial(project_root):
    """A simulated trial: the effect on the score is 2 + (age - 50) / 10."""
    return pd.read_csv(project_root / "tests/fixtures/trial.csv")


@pytest.fixture
def run(tmp_path, capsys):
    numbers = count()

    def run_command(name, table, *arguments, out=None):
        out = out or tmp_path / f"out{next(numbers)}"
        if isinstance(table, pd.DataFrame):
            table.to_csv(tmp_path / "table.csv", index=False)
            table = tmp_path / "table.csv"
        code = main([name, str(table), *map(str, arguments), "--out", str(out), "--quiet"])
        printed = capsys.readouterr()
        result = SimpleNamespace(code=code, out=out, stdout=printed.out, stderr=printed.err)
        if code == 0 and name != "predict":
            result.summary, result.page = (
                json.loads((out / "summary.json").read_bytes()),
                (out / "report.html").read_text("utf-8"),
            )
            result.individuals = (
                pd.read_csv(out / "individuals.csv") if (out / "individuals.csv").exists() else None
            )
        return result

    return run_command


@pytest.fixture
def analyze(run):
    def run_analyze(table, *arguments, out=None):
        roles = ["--outcome", "score", "--treatment", "arm", "--covariates", "age,site"]
        return run("analyze", table, *roles, *arguments, out=out)

    return run_analyze


@pytest.fixture
def simulated():
    def simulate_table(n, outcome, seed=0):
        """A trial whose score is outcome(age, arm, noise)."""
        rng = np.random.default_rng(seed)
        age, arm = rng.uniform(-2, 2, n), (rng.random(n) < 0.5).astype(int)
        score = outcome(age, arm, rng.standard_normal(n))
        return pd.DataFrame({"age": age, "site": rng.choice(["a", "b"], n), "arm": arm, "score": score})

    return simulate_table
