"""Times scikit-learn's GaussianMixture from its k-means starts, for as many as `cap_seconds` allows."""

import json
import time
from pathlib import Path

import numpy as np
import sklearn
from sklearn.mixture import GaussianMixture
from timers import get_peak_megabytes, measure_cpu_time

settings = json.loads(snakemake.params.settings)
table = np.ascontiguousarray(np.fromfile(snakemake.input[0]).reshape(-1, settings["rows"]).T)
stopping = (
    {}
    if snakemake.wildcards.program == "sklearn_default"
    else {"tol": settings["peer_tolerance"], "max_iter": 1000}
)


def fit_mixture(start_count: int) -> GaussianMixture:
    """Return the best fit to the cell's data from `start_count` starts."""
    return GaussianMixture(settings["components"], n_init=start_count, random_state=0, **stopping).fit(table)


start_time = time.process_time()
model = fit_mixture(1)
seconds = time.process_time() - start_time
start_count = int(min(max(settings["cap_seconds"] // seconds, 1), settings["starts"]))
if start_count > 1:
    seconds, model = measure_cpu_time(lambda: fit_mixture(start_count))
result = {
    "seconds": seconds,
    "starts": start_count,
    "log_likelihood": model.score(table) * len(table),
    "megabytes": get_peak_megabytes(),
    "version": sklearn.__version__,
}
Path(snakemake.output[0]).write_text(json.dumps(result))
