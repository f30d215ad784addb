"""Each method's ATE when treatment depends on the latent factor, and when it depends on the measurements."""

from dataclasses import dataclass

import numpy as np

from itemix.baselines.bayesian_trees import fit_bart
from itemix.baselines.causal_forests import fit_causal_forest
from itemix.inference.averages import doubly_robust_ate
from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.replication.further.factors import TRUE_ATE, simulate_selection
from itemix.replication.simulate import make_rng


@dataclass(frozen=True)
class MechanismRecord:
    story: str  # the assignment mechanism
    truth: float
    follows_factor: float  # GMLR-UC with selection="factor"
    doubly_robust: float
    bart: float
    causal_forest: float


def compare_assignment_mechanisms(
    index: int, bart_settings: dict[str, int], forest_settings: dict[str, int], seed: int
) -> list[MechanismRecord]:
    """Return four methods' ATE estimates under each mechanism, on replication `index`."""
    records = []
    for mechanism in ("factor", "measurements"):
        rng = make_rng(seed, "stories", mechanism, index)
        y, t, x, m = simulate_selection(rng, mechanism, "logit", 1.2, 1)
        x_m = np.hstack([x, m])
        method_seed = int(rng.integers(2**31))
        bart = fit_bart(y, t, x_m, None, weights=None, seed=method_seed, **bart_settings)
        forest = fit_causal_forest(y, t, x_m, None, weights=None, seed=method_seed, **forest_settings)
        record = MechanismRecord(
            story=f"on_{mechanism}",
            truth=TRUE_ATE,
            follows_factor=GMLRUC(selection="factor").fit(y, t, x, m).ate(x, m, T=t),
            doubly_robust=doubly_robust_ate(y, t, x, m).estimate,
            bart=float(bart.effect.mean()),
            causal_forest=float(forest.effect.mean()),
        )
        records.append(record)
    return records
