"""The project's designs as generators for experiments. Each returns the input of `validate_dataset`."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import softmax
from scipy.stats import multivariate_normal

from itemix.arrays import Array
from itemix.replication.designs import GMRDesign, RegressionDesign
from itemix.replication.further import accuracy_designs
from itemix.replication.simulate import SimulatedSample, simulate_sample
from itemix.replication.wang.oracle import compute_true_ate, compute_true_distribution
from itemix.settings import validate_options


def simulate_benchmark(rng: Generator, name: str, n: int | None = None) -> dict[str, Any]:
    """Return a data set of the accuracy study's design `name`, with `n` rows (default: as in that study)."""
    simulate = (accuracy_designs.DEVELOPMENT_DESIGNS | accuracy_designs.HELD_OUT_DESIGNS)[name]
    return asdict(simulate(rng) if n is None else simulate(rng, n=n))


def simulate_regression_mixture(rng: Generator, **settings: Any) -> dict[str, Any]:
    """Return a data set of the GMLR or GMLR-UC design with `settings`. The CATE conditions on x and m."""
    design = validate_options(RegressionDesign, settings)
    sample = simulate_sample(design, rng)
    tau = compute_true_distribution(design, sample.x, sample.measurements).mean()
    return _convert_sample(sample) | {"tau": tau, "ate": compute_true_ate(design)}


def simulate_gaussian_mixture(rng: Generator, **settings: Any) -> dict[str, Any]:
    """Return a data set of the GMR design with `settings`."""
    design = validate_options(GMRDesign, settings)
    sample = simulate_sample(design, rng)
    ate = sum(entry.weight * (entry.mean[-1] - entry.mean[-2]) for entry in design.classes.values())
    return _convert_sample(sample) | {"tau": _compute_gaussian_cate(design, sample.x), "ate": ate}


def load_ihdp(rng: Generator, path: str) -> dict[str, Any]:
    """Return the IHDP replication in the file `path`."""
    return asdict(accuracy_designs.load_ihdp(path))


def load_acic(rng: Generator, covariate_path: str, path: str) -> dict[str, Any]:
    """Return the ACIC 2016 replication in the file `path`."""
    return asdict(accuracy_designs.load_acic(covariate_path, path))


def _convert_sample(sample: SimulatedSample) -> dict[str, Any]:
    """Return the observed variables and the unit-level effects of `sample`."""
    return {"y": sample.y, "t": sample.t, "x": sample.x, "m": sample.measurements, "ite": sample.effect}


def _compute_gaussian_cate(design: GMRDesign, x: Array) -> Array:
    """Return E[Y(1) - Y(0) | x]: each class's regression, weighted by its posterior probability."""
    log_weights, effects = [], []
    for component in design.classes.values():
        mean, covariance = np.array(component.mean), np.array(component.covariance)
        x_mean, x_covariance = mean[:-2], covariance[:-2, :-2]
        slopes = np.linalg.solve(x_covariance, covariance[:-2, -1] - covariance[:-2, -2])
        effects.append(mean[-1] - mean[-2] + (x - x_mean) @ slopes)
        log_weights.append(np.log(component.weight) + multivariate_normal.logpdf(x, x_mean, x_covariance))
    return np.sum(softmax(log_weights, axis=0) * effects, axis=0)
