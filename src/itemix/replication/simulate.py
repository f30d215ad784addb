"""Simulators for the papers' designs."""

import zlib
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from itemix.arrays import Array
from itemix.replication.designs import GMRDesign, HiddenDesign, RegressionDesign

QUADRATURE_NODE_COUNT = 150  # spaces the nodes closely enough for a steep logistic curve


def make_rng(seed: int, *labels: str | int | float) -> np.random.Generator:
    """Return a generator determined by `seed` and `labels`, independent of chunking and job order."""
    return np.random.default_rng([seed, *(zlib.crc32(str(label).encode()) for label in labels)])


@dataclass(frozen=True)
class SimulatedSample:
    """Covariates x, measurements m, treatment t and both potential outcomes of n units."""

    x: Array
    m: Array
    t: Array
    outcomes: Array  # (n, 2): Y(0) and Y(1)

    @property
    def y(self) -> Array:
        """The observed outcome."""
        return np.where(self.t, self.outcomes[:, 1], self.outcomes[:, 0])

    @property
    def effect(self) -> Array:
        """The unit-level effect Y(1) - Y(0)."""
        return self.outcomes[:, 1] - self.outcomes[:, 0]

    @property
    def measurements(self) -> Array | None:
        """The array m, or None if the design has no measurements."""
        return self.m if self.m.size else None

    def to_frame(self) -> pd.DataFrame:
        """Return the sample with the columns x1, ..., m1, ..., t, y0 and y1."""
        covariates = {f"x{j + 1}": column for j, column in enumerate(self.x.T)}
        measurements = {f"m{j + 1}": column for j, column in enumerate(self.m.T)}
        outcomes = {"t": self.t, "y0": self.outcomes[:, 0], "y1": self.outcomes[:, 1]}
        return pd.DataFrame(covariates | measurements | outcomes)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        """Return the sample that `to_frame` stored in `frame`."""
        x, m, outcomes = (np.ascontiguousarray(frame.filter(like=prefix), float) for prefix in "xmy")
        return cls(x, m, frame.t.to_numpy(), outcomes)


def simulate_sample(design: GMRDesign | RegressionDesign, rng: np.random.Generator) -> SimulatedSample:
    """Return one sample from `design`, with treatment assigned by a logistic propensity score."""
    if isinstance(design, GMRDesign):
        x, m, outcomes = _simulate_gaussian_mixture(design, rng)
    else:
        x, m, outcomes = _simulate_regression_mixture(design, rng)
    t = rng.random(design.n) < expit(x @ design.assignment)
    return SimulatedSample(x, m, t, outcomes)


def simulate_replication(
    design: GMRDesign | RegressionDesign, seed: int, name: str, index: int
) -> SimulatedSample:
    """Return replication `index` of the study `name`, the same for every method. Tables show index 0."""
    return simulate_sample(design, make_rng(seed, name, index))


def _simulate_gaussian_mixture(design: GMRDesign, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Return covariates, an empty array of measurements and potential outcomes from `design`."""
    components = list(design.classes.values())
    labels = rng.choice(len(components), design.n, p=[component.weight for component in components])
    draws_by_class = [
        rng.multivariate_normal(component.mean, component.covariance, design.n, method="cholesky")
        for component in components
    ]
    draws = np.stack(draws_by_class)[labels, np.arange(design.n)]
    return draws[:, :-2], np.empty((design.n, 0)), draws[:, -2:]


def _simulate_regression_mixture(
    design: RegressionDesign, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return covariates, measurements and potential outcomes from `design`."""
    n = design.n
    x = rng.standard_normal((n, len(design.assignment)))
    factor = rng.standard_normal(n)
    errors = rng.standard_normal((2, n))
    uniforms = rng.random((2, n))
    errors[1] = design.rho * errors[0] + np.sqrt(1 - design.rho**2) * errors[1]
    outcomes = np.empty((n, 2))
    for arm, regressions in enumerate(design.regressions):
        cumulative_weights = np.cumsum([regression.weight for regression in regressions])[:-1]
        labels = np.searchsorted(cumulative_weights, uniforms[0 if design.persistent_classes else arm])
        outcomes_by_class = [
            regression.intercept
            + x @ regression.slopes
            + regression.factor_effect * factor
            + np.sqrt(regression.variance) * errors[arm]
            for regression in regressions
        ]
        outcomes[:, arm] = np.choose(labels, outcomes_by_class)
    measurement_errors = rng.standard_normal((n, len(design.loadings))) * np.sqrt(design.measurement_noise)
    return x, np.outer(factor, design.loadings) + measurement_errors, outcomes


def simulate_hidden_treatment(
    design: HiddenDesign, effect: float, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return covariates (no intercept), hidden treatment and outcome from `design`, at theta_0 = `effect`."""
    x = rng.standard_normal((design.n, len(design.slopes) - 1))
    d = rng.random(design.n) < design.treated_share
    y = rng.random(design.n) < expit(design.slopes[0] + x @ design.slopes[1:] + effect * d)
    return x, d, y


@cache
def _get_quadrature_rule() -> tuple[Array, Array]:
    """Return Gauss-Hermite nodes and weights for an expectation over a standard normal variable."""
    return np.polynomial.hermite_e.hermegauss(QUADRATURE_NODE_COUNT)


def compute_true_hidden_ate(design: HiddenDesign, effect: float) -> float:
    """Return E[g(theta_0 + theta'x) - g(theta'x)] under `design`, at theta_0 = `effect`, by quadrature."""
    nodes, weights = _get_quadrature_rule()
    linear_predictor = design.slopes[0] + np.linalg.norm(design.slopes[1:]) * nodes
    return float(np.average(expit(linear_predictor + effect) - expit(linear_predictor), weights=weights))
