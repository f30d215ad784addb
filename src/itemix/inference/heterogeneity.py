"""The test for treatment effect heterogeneity, and the effect modifiers behind its result."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from itemix.inference.r_learner import RLearnerData
from itemix.learners.training import EPSILON

SIGNIFICANCE_LEVEL = 0.05
LEARNER_SHARE = 0.35  # of the level, for the learners' effect; the functions of single columns share the rest
# Folds predict one another, so each pair of rows counts twice and the score's variance can be doubled.
CROSS_FIT_INFLATION = np.sqrt(2)


@dataclass(frozen=True)
class HeterogeneityTest:
    """The result of testing for a constant effect. `found` is whether it was rejected at 5%."""

    found: bool
    p_value: float


def run_heterogeneity_test(
    data: RLearnerData, source_names: list[str]
) -> tuple[HeterogeneityTest, dict[str, float]]:
    """Combine each regressor's score test by weighted Bonferroni.

    Also returns the covariates that stay significant after Holm's correction, strongest first, with their
    adjusted p-values. `source_names` gives the covariate behind each column.
    """
    contributions, train = data.score_contributions, data.train
    z = data.regressors[0] @ contributions / np.sqrt(data.compute_score_variances(contributions) + EPSILON)
    degrees_of_freedom = (len(train) if train.clusters is None else train.clusters.max() + 1) - 2
    weighted_p_values = np.maximum(2 * stdtr(degrees_of_freedom, -np.abs(z[:-1])), 1e-300) / data.prior
    learner_p_value = stdtr(degrees_of_freedom, -z[-1] / CROSS_FIT_INFLATION)
    p_value = float(min(weighted_p_values.min() / (1 - LEARNER_SHARE), learner_p_value / LEARNER_SHARE, 1))
    if p_value >= SIGNIFICANCE_LEVEL:
        return HeterogeneityTest(False, p_value), {}

    column_p_values = np.ones(len(train.z))
    columns = np.array([function.column for function in data.functions], int)
    np.minimum.at(column_p_values, columns, weighted_p_values[:-1] * data.prior[-1])
    sources = np.array(source_names)
    ranked = sorted(
        (column_p_values[sources == name].min() * source_names.count(name), name)
        for name in set(source_names)
    )
    adjusted = np.maximum.accumulate([raw * (len(ranked) - rank) for rank, (raw, _) in enumerate(ranked)])
    modifiers = {
        name: float(value)
        for (_, name), value in zip(ranked, adjusted, strict=True)
        if value < SIGNIFICANCE_LEVEL
    }
    return HeterogeneityTest(True, p_value), modifiers
