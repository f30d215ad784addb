"""Writes one cell's data set as column-major doubles, which both Python and R read."""

import json

import numpy as np
from simulate import simulate_cell

settings = json.loads(snakemake.params.settings)
shape = [settings[name] for name in ("rows", "covariates", "components")]
rng = np.random.default_rng([settings["seed"], *shape])
simulate_cell(snakemake.wildcards.model, *shape, settings["distance"], rng).tofile(snakemake.output[0])
