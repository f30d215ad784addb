"""CPU time of the default estimators and of BCF, run sequentially on one data set of each accuracy design."""

import json
from functools import partial
from pathlib import Path

from timers import measure_cpu_time

from itemix import GMLR
from itemix.baselines.bayesian_trees import fit_bcf
from itemix.replication.designs import RegressionDesign
from itemix.replication.further.accuracy import generate_datasets
from itemix.replication.further.proposed import fit_adaptive_mixture

settings = json.loads(snakemake.params.settings)
files = snakemake.input
thesis_design = RegressionDesign(**settings["designs"]["gmlr_uc"])
records = []
for name, dataset in generate_datasets(
    0, snakemake.params.designs, thesis_design, files.ihdp, files.acic, settings["seed"]
):
    methods = {
        "BCF": partial(fit_bcf, **settings["baselines"]["bcf"]),
        "AdaptiveMixture": fit_adaptive_mixture,
        "GMLR": GMLR().fit,
    }
    seconds = {
        label: measure_cpu_time(partial(method, dataset.y, dataset.t, dataset.x))[0]
        for label, method in methods.items()
    }
    records.append({"Design": name, **seconds})
Path(snakemake.output[0]).write_text(json.dumps(records))
