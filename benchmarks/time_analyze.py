"""Times `itemix analyze` at its default settings, from a CSV file to its four outputs."""

import json
import statistics
import tempfile
from pathlib import Path

from timers import time_python_process

import itemix  # noqa: F401 (it runs in a subprocess; the import adds it to this script's code hash)

MIN_TOTAL_SECONDS = 6.0  # short runs are repeated for this long, and the median is reported
COMMAND = "import sys; from itemix.cli import main; sys.exit(main())"

with Path(snakemake.input.table).open() as file:
    covariates = file.readline().replace('"', "").split(",")[:-2]
column_options = ["--outcome", "y", "--treatment", "t", "--covariates", ",".join(covariates)]
runs = []
while sum(run["Wall (s)"] for run in runs) < MIN_TOTAL_SECONDS:
    with tempfile.TemporaryDirectory() as directory:
        arguments = ["-c", COMMAND, "analyze", snakemake.input.table, *column_options, "--out", directory]
        runs.append(time_python_process(arguments, snakemake.input.checkout))
medians = {measure: statistics.median(run[measure] for run in runs) for measure in runs[0]}
Path(snakemake.output[0]).write_text(json.dumps(medians))
