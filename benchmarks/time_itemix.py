"""Times one itemix fit through its public interface, at its default tolerance."""

import json
from pathlib import Path

import numpy as np
from timers import get_peak_megabytes, measure_cpu_time

from itemix import GMLR, GMLRUC, GMR

settings = json.loads(snakemake.params.settings)
table = np.ascontiguousarray(np.fromfile(snakemake.input[0]).reshape(-1, settings["rows"]).T)
x = table[:, : settings["covariates"]]
y = table[:, -1]
options = {"n_components": settings["components"], "n_init": settings["starts"]}
fit = {
    "regression": lambda: GMLR(shrinkage=0, **options).fit(y, X=x),
    "gaussian": lambda: GMR(**options).fit(y, X=x),
    "factor": lambda: GMLRUC(shrinkage=0, **options).fit(y, table[:, -2], X=x, M=table[:, -6:-2]),
}[snakemake.wildcards.model]

seconds, model = measure_cpu_time(fit)
result = {
    "seconds": seconds,
    "starts": settings["starts"],
    "log_likelihood": model.log_likelihood_,
    "megabytes": get_peak_megabytes(),
    "estimates": [*model.loadings_, *model.measurement_noise_] if isinstance(model, GMLRUC) else [],
}
Path(snakemake.output[0]).write_text(json.dumps(result))
