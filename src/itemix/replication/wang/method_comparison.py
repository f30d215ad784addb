"""Table 3.4's comparison: every method is scored on the same GMLR-UC samples, for each conditioning set."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from itemix.arrays import Array
from itemix.baselines.classical import condition_on_observed_outcome
from itemix.baselines.prediction import Prediction
from itemix.metrics import compute_root_pehe
from itemix.replication.designs import RegressionDesign
from itemix.replication.simulate import SimulatedSample, make_rng, simulate_replication
from itemix.replication.wang.oracle import compute_true_distribution

CONDITIONING_SETS = ("x", "x_m", "x_m_y")  # covariates; with measurements; with the observed outcome too


@dataclass(frozen=True)
class MethodScore:
    """One method's errors on one replication."""

    information: str  # the conditioning set
    method: str
    root_pehe: float  # against the unit-level effects (3.29)
    error: float  # RMSE against the true mean effect for the same conditioning set


@dataclass(frozen=True)
class ComparisonData:
    """One replication, with the true mean effects for each conditioning set."""

    sample: SimulatedSample
    oracle_effects: dict[str, Array]

    @classmethod
    def from_design(cls, design: RegressionDesign, seed: int, index: int) -> Self:
        """Return replication `index` of `design`."""
        sample = simulate_replication(design, seed, "gmlr_uc", index)
        conditions = [(sample.x,), (sample.x, sample.m), (sample.x, sample.m, sample.y, sample.t)]
        effects = [compute_true_distribution(design, *arrays).mean() for arrays in conditions]
        return cls(sample, dict(zip(CONDITIONING_SETS, effects, strict=True)))

    def score_predictions(self, method_key: str, predictions: list[Array]) -> list[MethodScore]:
        """Return the errors of `predictions`, which correspond to a prefix of `CONDITIONING_SETS`."""
        return [
            MethodScore(
                conditioning_set,
                method_key,
                compute_root_pehe(effect, self.sample.effect),
                compute_root_pehe(effect, self.oracle_effects[conditioning_set]),
            )
            for conditioning_set, effect in zip(CONDITIONING_SETS, predictions, strict=False)
        ]


def score_baselines(
    methods: list[Callable[..., Prediction]],
    method_keys: list[str],
    index: int,
    design: RegressionDesign,
    seed: int,
    settings: dict[str, int | float] | None = None,
    covariates_only: bool = False,
) -> list[MethodScore]:
    """Return the errors of `methods` on replication `index` of `design`.

    `method_keys` label the results and determine the methods' seeds, so changing a key changes the results.
    Only methods with `settings` are stochastic and receive a seed.
    """
    data = ComparisonData.from_design(design, seed, index)
    y, t, x = data.sample.y, data.sample.t, data.sample.x
    x_m = np.hstack([x, data.sample.m])
    scores = []
    for method, method_key in zip(methods, method_keys, strict=True):
        method_seed = int(make_rng(seed, method_key, index).integers(2**31))
        options = {} if settings is None else settings | {"seed": method_seed}
        predictions = [method(y, t, x, **options).effect]
        if not covariates_only:
            x_m_prediction = method(y, t, x_m, **options)
            predictions += [x_m_prediction.effect, condition_on_observed_outcome(x_m_prediction, y, t, x_m)]
        scores += data.score_predictions(method_key, predictions)
    return scores
