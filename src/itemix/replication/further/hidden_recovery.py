"""Recovery of a hidden treatment's effect, and the coverage of its intervals."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit, ndtri

from itemix.hidden.model import HiddenTreatment
from itemix.hidden.take_up import compliers_effect
from itemix.replication.designs import EffectSizes, HiddenDesign
from itemix.replication.doudchenko.settings import Grid
from itemix.replication.further.settings import PropensityGrid, TakeUpDesign
from itemix.replication.simulate import compute_true_hidden_ate, make_rng, simulate_hidden_treatment


@dataclass(frozen=True)
class ComplierRecord:
    noise: str
    truth: float
    mean_estimate: float
    coverage: bool


def check_interval_coverage(index: int, design: HiddenDesign, effects: EffectSizes, seed: int) -> list[dict]:
    """Return `map_recovery` for `effects` at the sample size of `design`."""
    return map_recovery(index, design, Grid(sizes=[design.n], effects=effects), seed)


def map_recovery(index: int, design: HiddenDesign, grid: Grid, seed: int) -> list[dict]:
    """Return the ATE interval's coverage and width in each cell of `grid`, on replication `index`."""
    records = []
    for n, effect in product(grid.sizes, grid.effects):
        rng = make_rng(seed, "reach", n, effect, index)
        x, d, y = simulate_hidden_treatment(design.model_copy(update={"n": n}), effect, rng)
        model = HiddenTreatment(design.treated_share).fit(y, x)
        truth = compute_true_hidden_ate(design, effect)
        low, high = model.ate_interval()
        observed_ate = compliers_effect(y, d, x, take_up=(0, 1))
        records.append(
            {
                "rows": n,
                "effect": effect,
                "true_ate": truth,
                "coverage": low <= truth <= high,
                "share_identified": model.identified_,
                "share_recovered": model.identified_ and low > 0,
                "median_width": high - low,
                "median_width_observed": observed_ate.high - observed_ate.low,
            }
        )
    return records


def map_recovery_by_propensity(
    index: int, design: HiddenDesign, settings: PropensityGrid, seed: int
) -> list[dict]:
    """Return coverage and width on replication `index`, with known propensities uniform around 0.5."""
    effect = settings.effect
    records = []
    for n, half_width in product(settings.sizes, settings.spreads):
        rng = make_rng(seed, "own chances", n, half_width, index)
        x = rng.standard_normal((n, len(design.slopes) - 1))
        propensity = 0.5 + rng.uniform(-half_width, half_width, n)
        uniforms = rng.random(n)
        d = rng.random(n) < propensity
        y = uniforms < expit(design.slopes[0] + x @ design.slopes[1:] + effect * d)
        model = HiddenTreatment(propensity).fit(y, x)
        truth = compute_true_hidden_ate(design, effect)
        low, high = model.ate_interval()
        records.append(
            {
                "rows": n,
                "spread": half_width,
                "true_ate": truth,
                "coverage": low <= truth <= high,
                "share_recovered": model.identified_ and low > 0,
                "median_width": high - low,
            }
        )
    return records


def check_false_positives(index: int, seed: int) -> list[dict]:
    """Return whether an effect is reported on replication `index`, with no effect and a nonlinear logit."""
    records = []
    for n in (2000, 20_000):
        rng = make_rng(seed, "false effects", n, index)
        x1, x2 = rng.standard_normal((2, n))
        uniforms = rng.random(n)
        x3, x4 = rng.random((2, n)) < 0.5
        x = np.c_[x1, x2, x3, x4]
        logits = {
            "cubic": x1**3 + x2 / 2,
            "step": 3 * x1 - 2.5 * (x1 > 0) + x2 / 2 + 1,
            "interaction": 2 * x1 + x2 + 4 * (x3 == x4) - 2,
        }
        for name, logit in logits.items():
            y = uniforms < expit(logit)
            checked, unchecked = (
                HiddenTreatment(0.5, check_curves=check_curves).fit(y, x).ate_interval()[0] > 0
                for check_curves in (True, False)
            )
            records.append({"case": name, "rows": n, "claimed": checked, "claimed_unchecked": unchecked})
    return records


def check_take_up_coverage(index: int, design: TakeUpDesign, seed: int) -> list[ComplierRecord]:
    """Return the complier effect and its coverage on replication `index`, with confounded take-up."""
    rng = make_rng(seed, "take-up", index)
    x, confounder = rng.standard_normal((2, design.n))
    assigned = rng.random(design.n) < 0.5
    treated = confounder > -ndtri(np.choose(assigned, design.rates))
    records = []
    for label, errors in (
        ("gaussian", rng.standard_normal(design.n)),
        ("skewed", rng.exponential(size=design.n) - 1),
    ):
        y = design.effect * treated + x + design.selection * confounder + errors
        late = compliers_effect(y, assigned, x, take_up=design.rates)
        records.append(
            ComplierRecord(label, design.effect, late.estimate, late.low <= design.effect <= late.high)
        )
    return records
