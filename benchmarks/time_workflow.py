"""Times each version's default workflow on two cores: a clean build, a no-op run, and a run after a change.

The versions are interleaved, since a machine's speed can drift by more than they differ.
"""

import json
import tempfile
from pathlib import Path

import pandas as pd
from timers import time_python_process

import itemix  # noqa: F401 (it runs in a subprocess; the import adds it to this script's code hash)

NO_OP_RUN_COUNT = 15  # each takes two seconds, so the median of several is reported
RUNS = [  # a name, the targets and the changes to the config
    ("The default target", [], []),
    *[("Nothing to do", [], [])] * NO_OP_RUN_COUNT,
    ("Table 2.4, after a change", ["results/tables/table_2_4.csv"], ["designs={gmlr: {rho: 0.3}}"]),
]

checkouts = {"current": ""} | {Path(path).name: path for path in snakemake.input.earlier}
data_directory = Path(snakemake.input.vouchers).resolve().parent

records = []
with tempfile.TemporaryDirectory() as directory:
    for name, targets, changes in RUNS:
        for version, checkout in checkouts.items():
            snakefile = Path(checkout or snakemake.params.project_root).resolve() / "Snakefile"
            options = ["--snakefile", str(snakefile), "--directory", f"{directory}/{version}", "--cores", "2"]
            config = ["--config", "offline=true", f"data_dirs=[{data_directory}]", *changes]
            times = time_python_process(["-m", "snakemake", *targets, *options, *config], checkout)
            records.append({"Run": name, "Version": version} | times)
medians = pd.DataFrame(records).groupby(["Run", "Version"], sort=False, as_index=False).median()
Path(snakemake.output[0]).write_text(json.dumps(medians.to_dict("records")))
