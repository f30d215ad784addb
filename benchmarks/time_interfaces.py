"""Wall-clock time of everything else that users call, on the GMLR-UC design with further covariates."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import itemix  # noqa: F401 (it runs in a subprocess; the import adds it to this script's code hash)
from itemix import GMLR, GMLRUC, AdaptiveMixture, HiddenTreatment, doubly_robust_ate
from itemix.replication.designs import HiddenDesign, RegressionDesign
from itemix.replication.simulate import make_rng, simulate_hidden_treatment, simulate_replication

EXTRA_COVARIATES = 8  # with the design's two, the ten of the other benchmarks
FRESH_PROCESS = """
import numpy as np, itemix
z = np.random.randn(1000, 3)
itemix.GMLR().fit(z[:, 0], z[:, 1] > 0, z[:, 2:])
"""

settings = json.loads(snakemake.params.settings)
n = int(snakemake.wildcards.rows)
seed, designs = settings["seed"], settings["designs"]
times: dict[str, float] = {}


def time_task(task: str, function: Callable[[], Any]) -> Any:
    """Return the result of `function`, and store its wall-clock time under `task`."""
    start = time.perf_counter()
    result = function()
    times[task] = time.perf_counter() - start
    return result


def time_command(task: str, *arguments: object) -> None:
    """Run the command `arguments`, and store its wall-clock time under `task`."""
    time_task(task, lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True))


sample = simulate_replication(RegressionDesign(**designs["gmlr_uc"] | {"n": n}), seed, "benchmark", 0)
y, t, m = sample.y, sample.t, sample.m
x = np.hstack([sample.x, make_rng(seed, "benchmark").standard_normal((n, EXTRA_COVARIATES))])

time_task("GMLR, choosing K", lambda: GMLR().fit(y, t, X=x))
model = time_task("GMLR-UC, choosing K", lambda: GMLRUC().fit(y, t, X=x, M=m))
time_task("200 bootstrap replicates", model.bootstrap)
time_task("Confidence interval for each row", lambda: model.effect_interval(x, m))
time_task("Prediction interval for each row", lambda: model.effect_distribution(x, m, y, t).interval(0.9))
time_task(
    "Median effect for each row", lambda: model.effect_distribution(x, m, classes="independent").ppf(0.5)
)
time_task("Doubly robust average", lambda: doubly_robust_ate(y, t, x, m))
time_task(
    "AdaptiveMixture with its intervals", lambda: AdaptiveMixture().fit(y, t, x, m).effect_interval(x, m)
)

with tempfile.TemporaryDirectory() as directory:
    covariates = [f"x{j}" for j in range(x.shape[1])]
    measurements = [f"m{j}" for j in range(m.shape[1])]
    table = Path(directory, "table.csv")
    output_directory = Path(directory, "out")
    executable = Path(sys.executable).with_name("itemix")
    frame = pd.DataFrame(np.c_[x, m, y, t].round(6), columns=[*covariates, *measurements, "y", "t"])
    frame.to_csv(table, index=False)
    analyze = [executable, "analyze", table, "--outcome", "y", "--treatment", "t", "--out", output_directory]
    analyze += ["--covariates", ",".join(covariates), "--measurements", ",".join(measurements)]
    time_command("itemix analyze, with measurements", *analyze)
    predict = [executable, "predict", output_directory / "model.json", table]
    time_command("itemix predict", *predict, "--out", output_directory / "new.csv")
    if n <= 1000:
        time_command("itemix --help", executable, "--help")
        time_command("A new process that imports and fits", sys.executable, "-c", FRESH_PROCESS)

x, _, y = simulate_hidden_treatment(
    HiddenDesign(**designs["hidden"] | {"n": n}), 5, make_rng(seed, "benchmark")
)
time_task("Hidden treatment with its interval", lambda: HiddenTreatment(0.5).fit(y, x).ate_interval())
Path(snakemake.output[0]).write_text(json.dumps(times))
