"""Coverage and calibration of the default GMLRUC on the thesis's GMLR-UC design."""

from dataclasses import dataclass

import numpy as np

from itemix.distributions.distribution import EffectDistribution
from itemix.errors import NotIdentifiedError
from itemix.metrics import compute_coverage, compute_root_pehe
from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.replication.designs import RegressionDesign, SampleSizes
from itemix.replication.simulate import simulate_replication
from itemix.replication.wang.oracle import compute_true_ate, compute_true_distribution


@dataclass(frozen=True)
class MeasureRecord:
    measure: str
    information: str
    mean: float


@dataclass(frozen=True)
class DecileRecord:
    information: str
    decile: int
    predicted: float
    observed_share: float


def check_calibration(
    index: int, design: RegressionDesign, level: float, seed: int
) -> list[MeasureRecord | DecileRecord]:
    """Return interval coverage and the calibration of P(benefit), on replication `index` of `design`."""
    sample = simulate_replication(design, seed, "calibration", index)
    x, m, y, t, effect = sample.x, sample.m, sample.y, sample.t, sample.effect
    model = GMLRUC().fit(y, t, X=x, M=m)
    low, high = model.ate_interval(x, m)
    records: list[MeasureRecord | DecileRecord] = [
        MeasureRecord("ate_coverage", "x_m", float(low <= compute_true_ate(design) <= high))
    ]
    for conditioning_set, features in (("x", (x,)), ("x_m", (x, m))):
        true_cate = compute_true_distribution(design, *features).mean()
        coverage = compute_coverage(model.effect_interval(*features), true_cate)
        records.append(MeasureRecord("tau_coverage", conditioning_set, coverage))
    for conditioning_set, observed in (("x_m", ()), ("x_m_y", (y, t))):
        distribution = model.effect_distribution(x, m, *observed)
        independent = model.effect_distribution(x, m, *observed, classes="independent")
        measures = {
            "prediction_coverage": compute_coverage(distribution.interval(level), effect),
            "root_pehe": compute_root_pehe(independent.mean(), effect),
            "points_refused": float(is_std_unidentified(distribution)),
        }
        records += [MeasureRecord(name, conditioning_set, value) for name, value in measures.items()]
        probability = independent.prob_benefit()
        for decile, row_index in enumerate(np.array_split(np.argsort(probability), 10), start=1):
            benefit_rate = float(np.mean(effect[row_index] > 0))
            records.append(
                DecileRecord(conditioning_set, decile, probability[row_index].mean(), benefit_rate)
            )
    return records


def check_component_selection(
    index: int, design: RegressionDesign, sizes: SampleSizes, seed: int
) -> list[dict]:
    """Return the selected number of classes at each of `sizes`, on replication `index` of `design`."""
    records = []
    for n in sizes:
        sample = simulate_replication(design.model_copy(update={"n": n}), seed, f"components {n}", index)
        K = GMLRUC().fit(sample.y, sample.t, X=sample.x, M=sample.m).n_components_
        records.append({"rows": n, "one_class": K == 1, "two_classes": K == 2, "more_classes": K > 2})
    return records


def is_std_unidentified(distribution: EffectDistribution) -> bool:
    """Return whether `distribution.std()` raises NotIdentifiedError."""
    try:
        distribution.std()
    except NotIdentifiedError:
        return True
    return False
