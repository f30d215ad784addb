"""Standard designs: a constant effect, other estimands, right-censored times and missing outcomes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from itemix.analysis.analysis import analyze
from itemix.arrays import Array
from itemix.cate.adaptive import AdaptiveMixture
from itemix.inference.averages import doubly_robust_ate
from itemix.replication.further.robustness import FalsePositiveRate
from itemix.replication.simulate import make_rng

SAMPLE_SIZE, HORIZON, CLUSTER_COUNT = 600, 1.5, 40  # part of the designs' definitions
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(60)  # for expectations over a standard normal covariate


@dataclass(frozen=True)
class CoverageRecord:
    case: str
    bias: float
    coverage: bool


def check_constant_effects(index: int, seed: int) -> list[FalsePositiveRate]:
    """Return whether the heterogeneity test rejects under three constant effects, on replication `index`."""
    rng = make_rng(seed, "constant", index)
    x = rng.standard_normal((SAMPLE_SIZE, 4))
    errors = rng.standard_normal(SAMPLE_SIZE)
    t = rng.random(SAMPLE_SIZE) < expit(x[:, 0] - x[:, 1] / 2)
    baseline = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] / 2
    clusters = np.arange(SAMPLE_SIZE) % CLUSTER_COUNT
    clustered_t = clusters % 2 == 1
    random_intercept, cluster_covariate = rng.standard_normal((2, CLUSTER_COUNT))[:, clusters]
    clustered_y = baseline + clustered_t + random_intercept + errors
    binary_y = rng.random(SAMPLE_SIZE) < 0.1 + 0.6 * expit(2 * x[:, 0]) + 0.15 * t
    cases = {
        "constant_confounded": (baseline + t + errors, t, x, None),
        "constant_yes_no": (binary_y, t, x, None),
        "constant_clustered": (clustered_y, clustered_t, np.c_[x, cluster_covariate], clusters),
    }
    records = []
    for name, (outcome, treatment, covariates, groups) in cases.items():
        model = AdaptiveMixture().fit(outcome, treatment, covariates, groups=groups)
        records.append(FalsePositiveRate(name, float(model.heterogeneity_.found)))
    return records


def check_estimand_coverage(index: int, seed: int) -> list[CoverageRecord]:
    """Return the error and coverage of the ATT, ATO, RMST difference and ATE, on replication `index`.

    The propensity score and the effect both depend on the first covariate.
    """
    rng = make_rng(seed, "everyday", index)
    x = rng.standard_normal((SAMPLE_SIZE, 2))
    errors = rng.standard_normal(SAMPLE_SIZE)
    t = rng.random(SAMPLE_SIZE) < expit(x[:, 0] - 0.5)
    y = x.sum(axis=1) + t * (1 + x[:, 0]) + errors
    propensity = expit(NODES - 0.5)
    target_weights: dict[str, Array] = {"treated": propensity, "overlap": propensity * (1 - propensity)}
    records = []
    for target, weights in target_weights.items():
        truth = np.average(1 + NODES, weights=WEIGHTS * weights)
        records.append(_score_estimate(target, vars(doubly_robust_ate(y, t, x, target=target)), truth))

    table = pd.DataFrame(x, columns=["a", "b"]).assign(t=t)
    roles: dict[str, Any] = {"outcome": "y", "treatment": "t", "covariates": ["a", "b"]}
    event_time = rng.exponential(1 / _compute_hazard(x[:, 0], t))
    censoring_time = rng.exponential(1 / np.exp(x[:, 0] / 2 + 0.5 * t - 1.2))
    survival_table = table.assign(y=np.minimum(event_time, censoring_time), event=event_time < censoring_time)
    censored = analyze(survival_table, **roles, observed="event", horizon=HORIZON)
    true_difference = _compute_true_rmst(1) - _compute_true_rmst(0)
    records.append(_score_estimate("censored", censored.summary["ate"], true_difference))

    is_observed = rng.random(SAMPLE_SIZE) < expit(1.5 - t * x[:, 0] + x[:, 1] / 2)
    incomplete = analyze(table.assign(y=np.where(is_observed, y, np.nan)), **roles)
    records.append(_score_estimate("missing_at_random", incomplete.summary["ate"], 1))
    return records


def _compute_hazard(x1: Array, arm: Array | int) -> Array:
    """Return the constant hazard of the event at the first covariate x1, in `arm`."""
    return np.exp(x1 / 2 - 0.5 * arm)


def _compute_true_rmst(arm: int) -> float:
    """Return the restricted mean survival time up to HORIZON in `arm`."""
    hazard = _compute_hazard(NODES, arm)
    return np.average(-np.expm1(-HORIZON * hazard) / hazard, weights=WEIGHTS)


def _score_estimate(case: str, ate: dict[str, float], truth: float) -> CoverageRecord:
    """Return the error of `ate` against `truth`, and whether its interval covers it."""
    return CoverageRecord(case, ate["estimate"] - truth, bool(ate["low"] <= truth <= ate["high"]))
