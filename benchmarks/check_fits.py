"""GMR's log-likelihood minus scikit-learn's on random cells, to check that the speed costs no fit."""

import json
import time
from pathlib import Path

import numpy as np
from simulate import simulate_cell, simulate_close_pair
from sklearn.mixture import GaussianMixture

from itemix import GMR

CLOSE_PAIR_COUNT = 8  # seeds of a design on which screening starts on a subsample can merge two components

settings = json.loads(snakemake.params.settings)
limits = settings["benchmarks"]


def compare_log_likelihoods(kind: str, columns: np.ndarray, K: int) -> dict:
    """Return GMR's gain in log-likelihood over scikit-learn, on `columns` with `K` components."""
    table = np.ascontiguousarray(columns.T)
    start_time = time.process_time()
    scores = []
    while len(scores) < limits["starts"] and time.process_time() - start_time < limits["cap_seconds"]:
        peer = GaussianMixture(K, tol=limits["peer_tolerance"], max_iter=1000, random_state=len(scores))
        scores.append(peer.fit(table).score(table) * len(table))
    model = GMR(K, n_init=limits["starts"]).fit(table[:, -1], X=table[:, :-1])
    cell = f"{len(table):,} / {table.shape[1] - 1} / {K}"
    return {
        "Kind": kind,
        "Cell": cell,
        "Peer's starts": len(scores),
        "Gain": model.log_likelihood_ - max(scores),
    }


records = []
for index in range(limits["random_cells"]):
    rng = np.random.default_rng([settings["seed"], index])
    n = int(1000 * 30 ** rng.random())
    p, K = rng.integers(2, [11, 5]).tolist()
    columns = simulate_cell("gaussian", n, p, K, rng.uniform(2, 6), rng)
    records.append(compare_log_likelihoods("Random", columns, K))
for index in range(CLOSE_PAIR_COUNT):
    columns = simulate_close_pair(np.random.default_rng([settings["seed"], index]))
    records.append(compare_log_likelihoods("Close pair", columns, 4))
Path(snakemake.output[0]).write_text(json.dumps(records))
