"""The distribution of effects under a regression design's true parameters."""

import numpy as np

from itemix.arrays import Array
from itemix.distributions.distribution import EffectDistribution
from itemix.distributions.outcomes import ArmMixture
from itemix.replication.designs import ComponentRegression, RegressionDesign


def compute_true_distribution(
    design: RegressionDesign, x: Array, m: Array | None = None, y: Array | None = None, t: Array | None = None
) -> EffectDistribution:
    """Return each unit's distribution of Y(1) - Y(0) under `design`, conditional on x and any of m, y, t."""
    factor_mean = np.zeros(len(x))
    factor_variance = 1.0
    if m is not None:
        weighted_loadings = np.divide(design.loadings, design.measurement_noise)
        factor_variance = 1 / (1 + float(weighted_loadings @ design.loadings))
        factor_mean = factor_variance * m @ weighted_loadings
    control, treated = (
        _build_arm_mixture(arm, x, factor_mean, factor_variance) for arm in design.regressions
    )
    class_coupling = "matched" if design.persistent_classes else "independent"
    return EffectDistribution(control, treated, design.rho, class_coupling, y, t)


def _build_arm_mixture(
    regressions: list[ComponentRegression], x: Array, factor_mean: Array, factor_variance: float
) -> ArmMixture:
    """Return one arm's outcome distribution from its `regressions`, x and the factor's posterior moments."""
    means = [
        regression.intercept + x @ regression.slopes + regression.factor_effect * factor_mean
        for regression in regressions
    ]
    return ArmMixture.from_arrays(
        np.array([[regression.weight] for regression in regressions]),
        np.array(means),
        np.array([[regression.factor_effect * np.sqrt(factor_variance)] for regression in regressions]),
        np.sqrt([[regression.variance] for regression in regressions]),
    )


def compute_true_ate(design: RegressionDesign) -> float:
    """Return the ATE of `design`. The covariates and the factor have mean zero, so only intercepts count."""
    control, treated = (
        sum(regression.weight * regression.intercept for regression in arm) for arm in design.regressions
    )
    return treated - control
