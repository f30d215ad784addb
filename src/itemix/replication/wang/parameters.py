"""The parameters of the thesis's models, true or estimated."""

from dataclasses import dataclass, field

import numpy as np

from itemix.arrays import Array
from itemix.replication.designs import GMRDesign, RegressionDesign


@dataclass(frozen=True)
class GMRParameters:
    """Each class's mixing proportion, and its mean and covariance of (x, Y(0), Y(1))."""

    weights: Array
    means: Array
    covariances: Array

    def compute_correlations(self) -> Array:
        """Return each class's correlation of the two outcomes conditional on x."""
        precision = np.linalg.inv(self.covariances)
        return -precision[:, -2, -1] / np.sqrt(precision[:, -2, -2] * precision[:, -1, -1])


@dataclass(frozen=True)
class GMLRParameters:
    """The parameters of GMLR or GMLR-UC. The first four arrays have shape (arms, classes, ...)."""

    weights: Array
    slopes: Array
    variances: Array
    factor_effects: Array
    residual_correlations: Array | float = 0.0
    loadings: Array = field(default_factory=lambda: np.empty(0))
    measurement_variances: Array = field(default_factory=lambda: np.empty(0))

    def compute_correlations(self) -> Array:
        """Return each class's correlation of the two outcomes conditional on x."""
        factor_covariance = self.factor_effects.prod(axis=0)
        covariance = factor_covariance + self.residual_correlations * np.sqrt(self.variances.prod(axis=0))
        return covariance / np.sqrt((self.factor_effects**2 + self.variances).prod(axis=0))


MixtureDesign = GMRDesign | RegressionDesign
MixtureParameters = GMRParameters | GMLRParameters


def get_true_parameters(design: MixtureDesign) -> MixtureParameters:
    """Return the parameters of `design` as arrays."""
    if isinstance(design, GMRDesign):
        weights, means, covariances = (
            np.array([getattr(component, name) for component in design.classes.values()])
            for name in ("weight", "mean", "covariance")
        )
        return GMRParameters(weights, means, covariances)
    weights, slopes, variances, factor_effects = (
        np.array([[getattr(regression, name) for regression in arm] for arm in design.regressions])
        for name in ("weight", "slopes", "variance", "factor_effect")
    )
    return GMLRParameters(
        weights,
        slopes,
        variances,
        factor_effects,
        design.rho,
        np.array(design.loadings),
        np.array(design.measurement_noise),
    )
