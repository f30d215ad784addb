"""The default estimators' prediction interval coverage, and their false positive rates under the null."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from itemix.cate.adaptive import AdaptiveMixture
from itemix.metrics import compute_coverage
from itemix.mixtures.gmlr import GMLR
from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.mixtures.gmr import GMR
from itemix.replication.datasets import load_study
from itemix.replication.designs import RegressionDesign
from itemix.replication.simulate import make_rng, simulate_replication

RHO = 0.5  # the true Gaussian copula correlation of the potential outcomes, which is passed to the model
PERMUTATION_STUDIES = {  # the outcome, treatment and covariates of each real data set
    "epilepsy": ("y", "trt", ["base", "age", "period"]),
    "job_training": ("re78", "treat", ["age", "educ", "black", "hisp", "marr", "nodegree", "re74", "re75"]),
    "pensions": ("nettfa", "e401k", ["inc", "marr", "male", "age", "fsize", "pira"]),
}


@dataclass(frozen=True)
class FalsePositiveRate:
    case: str
    share: float


def check_prediction_intervals(index: int, thesis: RegressionDesign, seed: int) -> list[dict]:
    """Return the coverage of 90% prediction intervals under the true coupling, on replication `index`.

    `benefit_gap` is the mean probability of benefit minus the proportion of units that benefit.
    """
    records = []
    for n in (150, 2000):
        rng = make_rng(seed, "predictions", n, index)
        x = rng.standard_normal((n, 3))
        normal_scores = rng.multivariate_normal([0, 0], [[1, RHO], [RHO, 1]], n).T
        t = rng.random(n) < expit(x[:, 0] / 2)
        tau = 1 + x[:, 1] / 2
        errors_by_case = {
            "gaussian": normal_scores,
            "skewed": -np.log(ndtr(-normal_scores)) - 1,
            "spread_by_x": normal_scores * np.exp(x[:, 2] / 2),
        }
        for name, (control_errors, treated_errors) in errors_by_case.items():
            y = x[:, 0] + np.where(t, tau + treated_errors, control_errors)
            effect = tau + treated_errors - control_errors
            model = AdaptiveMixture().fit(y, t, x)
            distribution = model.effect_distribution(x, rho=RHO, classes="independent")
            conditional = model.effect_distribution(x, None, y, t, rho=RHO, classes="independent")
            records.append(
                {
                    "noise": name,
                    "rows": n,
                    "coverage": compute_coverage(distribution.interval(), effect),
                    "coverage_own": compute_coverage(conditional.interval(), effect),
                    "benefit_gap": float(conditional.prob_benefit().mean() - np.mean(effect > 0)),
                }
            )
    sample = simulate_replication(thesis, seed, "calibration", index)
    model = AdaptiveMixture().fit(sample.y, sample.t, sample.x, sample.m)
    distribution = model.effect_distribution(sample.x, sample.m, rho=thesis.rho)
    conditional = model.effect_distribution(sample.x, sample.m, sample.y, sample.t, rho=thesis.rho)
    mean_probability = conditional.assume_independence().prob_benefit().mean()
    records.append(
        {
            "noise": "thesis",
            "rows": thesis.n,
            "coverage": compute_coverage(distribution.interval(), sample.effect),
            "coverage_own": compute_coverage(conditional.interval(), sample.effect),
            "benefit_gap": float(mean_probability - np.mean(sample.effect > 0)),
        }
    )
    return records


def check_false_positives(index: int, seed: int) -> list[FalsePositiveRate]:
    """Return error rates under permuted treatment, pure noise and a threshold, on replication `index`."""
    rng = make_rng(seed, "alarms", index)
    records = []
    for name, (outcome, treatment, covariates) in PERMUTATION_STUDIES.items():
        table = load_study(name)
        t = rng.permutation(pd.factorize(table[treatment])[0])
        model = AdaptiveMixture().fit(table[outcome], t, table[covariates])
        low, high = model.effect_interval(table[covariates])
        records.append(FalsePositiveRate(f"shuffled_{name}", float(np.mean((low > 0) | (high < 0)))))

    x = rng.standard_normal((160, 15))
    y = rng.standard_normal(160)
    t = np.arange(160) % 2
    m = rng.standard_normal((160, 1)) + rng.standard_normal((160, 4))
    fits = {
        "gmr": GMR().fit(y, t, x),
        "gmlr": GMLR().fit(y, t, x),
        "gmlr_uc": GMLRUC().fit(y, t, x, m),
        "adaptive": AdaptiveMixture().fit(y, t, x),
    }
    records += [
        FalsePositiveRate(f"second_class_{name}", float(fit.n_components_ > 1)) for name, fit in fits.items()
    ]

    x = rng.standard_normal((1000, 1))
    t = rng.random(1000) < 0.5
    y = 5 * t * (x[:, 0] > 1) + x[:, 0] + rng.standard_normal(1000)
    ate_low, ate_high = GMLR().fit(y, t, x).ate_interval(x)
    records.append(FalsePositiveRate("threshold_missed", float(not ate_low <= 5 * ndtr(-1) <= ate_high)))
    return records
