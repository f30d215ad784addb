"""The random initialisation, stopping rule and densities common to Algorithms 1 to 4."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array
from itemix.replication.wang.parameters import MixtureParameters
from itemix.replication.wang.settings import AsPrintedSettings

LOG_2PI = float(np.log(2 * np.pi))
State = tuple[Array, ...]
StepResult = tuple[State, float, float]  # the updated parameters, Q and the log-likelihood


@dataclass(frozen=True)
class EMRun:
    """The result of one algorithm from one start."""

    parameters: MixtureParameters
    initial_correlations: Array  # of the two outcomes conditional on x, by class
    trace: Array  # (iterations, 2): Q after the M-step, and the log-likelihood before it
    reached_max_iter: bool


def run_until_convergence(
    run_step: Callable[..., StepResult], state: State, settings: AsPrintedSettings
) -> tuple[State, Array, bool]:
    """Iterate `run_step` until the L1 change in `state` is below tol.

    Return the final state, the trace and whether max_iter was reached.
    """
    trace = []
    for _ in range(settings.max_iter):
        next_state, q, log_likelihood = run_step(*state)
        trace.append((q, log_likelihood))
        change = sum(np.abs(new - old).sum() for new, old in zip(next_state, state, strict=True))
        state = next_state
        if change < settings.tol:
            return state, np.array(trace), False
    return state, np.array(trace), True


def draw_covariances(
    n_components: int, dimension: int, settings: AsPrintedSettings, rng: np.random.Generator
) -> Array:
    """Return `n_components` matrices U D U', with U a random rotation and D from start_eigenvalues."""
    rotations = np.linalg.qr(rng.standard_normal((n_components, dimension, dimension)))[0]
    return rotations * np.resize(settings.start_eigenvalues, dimension) @ rotations.mT


def compute_normal_log_density(residuals: Array, variances: Array) -> Array:
    """Return the log density of `residuals` under N(0, `variances`)."""
    return -0.5 * (LOG_2PI + np.log(variances) + residuals**2 / variances)


def compute_responsibilities(log_joint: Array) -> tuple[Array, float]:
    """Return the responsibilities and the log-likelihood from `log_joint`, of shape (classes, units)."""
    maximum = log_joint.max(axis=0)
    joint = np.exp(log_joint - maximum)
    marginal = joint.sum(axis=0)
    return joint / marginal, float((maximum + np.log(marginal)).sum())


def compute_expected_log_density(counts: Array, covariances: Array) -> float:
    """Return the Gaussian term of Q from the class `counts` and the M-step's `covariances`."""
    log_determinants = np.linalg.slogdet(covariances)[1]
    return float(-0.5 * counts @ (log_determinants + covariances.shape[-1] * (LOG_2PI + 1)))
