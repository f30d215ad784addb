"""The doubly robust ATE where Gaussian linear models are misspecified."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from itemix.inference.averages import doubly_robust_ate
from itemix.replication.further.settings import AteDesign
from itemix.replication.simulate import make_rng


@dataclass(frozen=True)
class AteRecord:
    case: str
    bias: float
    coverage: bool
    median_width: float
    poor_overlap: bool


def check_averages(index: int, design: AteDesign, seed: int) -> list[AteRecord]:
    """Return the ATE's error and coverage in five variants of `design`, on replication `index`."""
    rng = make_rng(seed, "averages", index)
    n = design.n
    x = rng.standard_normal((n, 2))
    errors = rng.standard_normal(n)
    uniforms = rng.random(n)
    confounded_t = uniforms < expit(x @ design.assignment)
    poor_overlap_t = uniforms < expit(x @ design.poor_assignment)
    clusters = np.arange(n) % design.clusters
    clustered_t = (rng.permutation(design.clusters) % 2 == 1)[clusters]
    nonlinear_errors = errors + (x**2).sum(axis=1) + x.prod(axis=1)
    heavy_tailed_errors = rng.standard_t(3, n)
    clustered_errors = errors + rng.normal(0, design.cluster_sd, design.clusters)[clusters]
    cases = {
        "heavy_tails": (confounded_t, heavy_tailed_errors, None),
        "quadratic": (confounded_t, nonlinear_errors, None),
        "clusters": (clustered_t, clustered_errors, clusters),
        "poor_linear": (poor_overlap_t, errors, None),
        "poor_quadratic": (poor_overlap_t, nonlinear_errors, None),
    }
    records = []
    for name, (t, case_errors, groups) in cases.items():
        y = x @ design.slopes + t * (design.effect + x @ design.effect_slopes) + case_errors
        ate = doubly_robust_ate(y, t, x, groups=groups)
        is_covered = ate.low <= design.effect <= ate.high
        records.append(
            AteRecord(name, ate.estimate - design.effect, is_covered, ate.high - ate.low, ate.poor_overlap)
        )
    return records
