"""Benchmark designs for CATE estimation. Each returns a data set with its true CATE.

Their parameter values are part of their definitions, so they are not in the config.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, ndtr

from itemix.arrays import Array
from itemix.replication.designs import RegressionDesign
from itemix.replication.simulate import make_rng, simulate_replication
from itemix.replication.wang.oracle import compute_true_distribution


@dataclass(frozen=True)
class BenchmarkDataset:
    """Outcome y, treatment t, covariate_path x and true CATE tau."""

    y: Array
    t: Array
    x: Array
    tau: Array


def _simulate_outcome(
    x: Array, propensity: Array | float, baseline: Array, tau: Array, rng: Generator
) -> BenchmarkDataset:
    """Return a data set with t drawn from `propensity` and y = baseline + (t - 1/2) tau + N(0, 1)."""
    t = rng.random(len(x)) < propensity
    return BenchmarkDataset(baseline + (t - 0.5) * tau + rng.standard_normal(len(x)), t, x, tau)


def _compute_softplus(u: Array) -> Array:
    """Return log(1 + exp(u))."""
    return np.logaddexp(0, u)


def simulate_design_a(rng: Generator, n: int = 1000) -> BenchmarkDataset:
    """Return Nie and Wager's (2021) setup A: difficult nuisance functions and a simple CATE."""
    x = rng.random((n, 10))
    sine_term = np.sin(np.pi * x[:, 0] * x[:, 1])
    baseline = sine_term + 2 * (x[:, 2] - 0.5) ** 2 + x[:, 3] + x[:, 4] / 2
    return _simulate_outcome(x, np.clip(sine_term, 0.1, 0.9), baseline, (x[:, 0] + x[:, 1]) / 2, rng)


def simulate_design_b(rng: Generator, n: int = 1000) -> BenchmarkDataset:
    """Return Nie and Wager's (2021) setup B: a randomised trial."""
    x = rng.standard_normal((n, 10))
    baseline = np.maximum(x[:, 0] + x[:, 1], x[:, 2]).clip(0) + (x[:, 3] + x[:, 4]).clip(0)
    return _simulate_outcome(x, 0.5, baseline, x[:, 0] + _compute_softplus(x[:, 1]), rng)


def simulate_design_c(rng: Generator, n: int = 1000) -> BenchmarkDataset:
    """Return Nie and Wager's (2021) setup C: strong confounding and a constant effect."""
    x = rng.standard_normal((n, 10))
    baseline = 2 * _compute_softplus(x[:, :3].sum(axis=1))
    return _simulate_outcome(x, expit(-x[:, 1] - x[:, 2]), baseline, np.ones(len(x)), rng)


def simulate_design_d(rng: Generator, n: int = 1000) -> BenchmarkDataset:
    """Return Nie and Wager's (2021) setup D: unrelated mean functions in the two arms."""
    x = rng.standard_normal((n, 10))
    u = x[:, :3].sum(axis=1).clip(0)
    v = x[:, 3:5].sum(axis=1).clip(0)
    return _simulate_outcome(x, 1 / (1 + np.exp(-x[:, 0]) + np.exp(-x[:, 1])), (u + v) / 2, u - v, rng)


def simulate_targeted_selection(rng: Generator, heterogeneous: bool, n: int = 500) -> BenchmarkDataset:
    """Return data whose propensity increases with E[Y(0) | x], after Hahn, Murray and Carvalho (2020)."""
    continuous = rng.standard_normal((n, 3))
    binary = rng.integers(2, size=n)
    category = rng.integers(3, size=n)
    mu = -6 + np.array([2, -1, -4])[category] + 6 * np.abs(continuous[:, 2] - 1)
    t = rng.random(n) < 0.8 * ndtr(3 * mu / mu.std() - continuous[:, 0] / 2) + 0.05 + rng.random(n) / 10
    tau = 1 + 2 * continuous[:, 1] * binary if heterogeneous else np.full(n, 3.0)
    x = np.column_stack([continuous, binary, category == 1, category == 2])
    return BenchmarkDataset(mu + t * tau + rng.standard_normal(n), t, x, tau)


def simulate_weak_effect_trial(rng: Generator, heterogeneous: bool, n: int = 800) -> BenchmarkDataset:
    """Return a randomised trial with a small, optionally `heterogeneous` effect and Student t errors."""
    x = np.hstack([rng.standard_normal((n, 6)), rng.standard_normal((n, 6)) > 0.5])
    t = rng.random(n) < 0.5
    tau = 0.25 + 0.25 * heterogeneous * x[:, 0]
    return BenchmarkDataset(x @ rng.normal(0, 0.2, 12) + t * tau + rng.standard_t(5, n), t, x, tau)


# The next three are held-out designs: they were not used to develop the estimator.


def simulate_sigmoids(rng: Generator, n: int = 600) -> BenchmarkDataset:
    """Return data whose CATE is a product of two sigmoids, after Wager and Athey (2018)."""
    x = rng.random((n, 6))
    sigmoids = 1 + expit(20 * (x[:, :2] - 1 / 3))
    propensity = 0.25 + 1.5 * x[:, 2] * (1 - x[:, 2]) ** 2
    return _simulate_outcome(x, propensity, 2 * x[:, 2] - 1, sigmoids.prod(axis=1), rng)


def simulate_waves(rng: Generator, n: int = 600) -> BenchmarkDataset:
    """Return data with a sinusoidal baseline and CATE."""
    x = rng.uniform(-2, 2, (n, 5))
    baseline = np.cos(2 * x[:, 0]) + np.hypot(x[:, 1], x[:, 2])
    tau = np.sin(1.5 * x[:, 0]) + np.exp(-(x[:, 3] ** 2))
    return _simulate_outcome(x, expit(x[:, 1] / 2), baseline, tau, rng)


def simulate_subgroup_rules(rng: Generator, n: int = 600) -> BenchmarkDataset:
    """Return data with skewed, correlated covariates, effects in two subgroups and heteroscedasticity."""
    latent = rng.standard_normal((n, 8)) + 0.7 * rng.standard_normal((n, 1))
    x = np.hstack([np.exp(latent[:, :4] / 2), latent[:, 4:] > 0.3])
    tau = 1.5 * (x[:, 0] > 1.2) * x[:, 4] - (x[:, 1] < 0.7)
    t = rng.random(n) < expit(x[:, 0] - x[:, 5] - 0.8)
    noise = rng.standard_normal(n) * np.sqrt(x[:, 2])
    return BenchmarkDataset(np.log(x[:, 0]) + x[:, 3] * x[:, 5] + t * tau + noise, t, x, tau)


DEVELOPMENT_DESIGNS: dict[str, Callable[..., BenchmarkDataset]] = {
    "design_a": simulate_design_a,
    "design_b": simulate_design_b,
    "design_c": simulate_design_c,
    "design_d": simulate_design_d,
    "targeted_varying": partial(simulate_targeted_selection, heterogeneous=True),
    "targeted_constant": partial(simulate_targeted_selection, heterogeneous=False),
    "weak_constant": partial(simulate_weak_effect_trial, heterogeneous=False),
    "weak_varying": partial(simulate_weak_effect_trial, heterogeneous=True),
}
HELD_OUT_DESIGNS = {"sigmoids": simulate_sigmoids, "waves": simulate_waves, "rules": simulate_subgroup_rules}


def simulate_design(name: str, index: int, thesis: RegressionDesign, seed: int) -> BenchmarkDataset:
    """Return replication `index` of the simulated design `name`."""
    if name != "thesis":
        return (DEVELOPMENT_DESIGNS | HELD_OUT_DESIGNS)[name](make_rng(seed, "accuracy", name, index))
    sample = simulate_replication(thesis, seed, "accuracy", index)
    return BenchmarkDataset(sample.y, sample.t, sample.x, compute_true_distribution(thesis, sample.x).mean())


def load_ihdp(path: str) -> BenchmarkDataset:
    """Return the IHDP replication in the file `path`: real covariates, simulated outcomes (Hill 2011)."""
    table = np.loadtxt(path, delimiter=",")
    return BenchmarkDataset(table[:, 1], table[:, 0] == 1, table[:, 5:], table[:, 4] - table[:, 3])


def load_acic(covariate_path: str, path: str) -> BenchmarkDataset:
    """Return the ACIC 2016 replication in the file `path` (Dorie, Hill, Shalit, Scott and Cervone 2019)."""
    x = pd.get_dummies(pd.read_csv(covariate_path), drop_first=True)
    table = pd.read_csv(path)
    t = table.z.to_numpy() == 1
    return BenchmarkDataset(
        np.where(t, table.y1, table.y0), t, x.to_numpy(float), (table.mu1 - table.mu0).to_numpy()
    )
