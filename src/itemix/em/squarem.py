"""EM with SQUAREM acceleration, for a batch of B parameter vectors.

The convergence rate is the ratio of one EM step's improvement in the objective to that of the step before.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from itemix.arrays import Array
from itemix.em.sufficient_statistics import EMData

MIN_EXTRAPOLATION_RATE = 0.01  # at a lower convergence rate, extrapolation costs more steps than it saves
FAST_CONVERGENCE_RATE = 0.1  # below this, all further improvement is less than the last step's
TOL_SAFETY_FACTOR = 100  # otherwise the predicted improvement must be this many times less than tol
STEP_LENGTH_FACTOR = 4.0  # SQUAREM's default factor by which the maximum step length grows or shrinks
MIN_ITER_BEFORE_PRUNE = 20  # lets components with similar initial values separate
PRUNE_HORIZON = 30  # cycles over which a run's latest improvement is projected


class EMModel(Protocol):
    """The model that the engine fits. Every real vector must be a valid theta."""

    def e_step(self, theta: Array) -> "EStep":
        """Return the log-densities, penalty and M-step at the (B, n_parameters) theta."""


@dataclass(frozen=True)
class EStep:
    """The model's part of the E-step at some theta. The engine supplies the sums over rows."""

    forms: Array  # (B, n_groups, K, d, d) matrices Q with z'Qz = log(weight_k density_k(z))
    penalty: Array  # (B,), subtracted from the log-likelihood to give the objective
    m_step: Callable[[Array], Array]  # maps responsibility-weighted sums of z z' to the next theta


@dataclass
class EMState:
    """The state of a batch of EM runs. Indexing selects runs, and + concatenates batches."""

    theta: Array  # (B, n_parameters)
    objective: Array  # (B,) penalised log-likelihoods
    log_likelihood: Array  # (B, n_groups)
    effective_counts: Array  # (B, n_groups, K) summed responsibilities
    next_theta: Array  # theta after one more EM step
    n_iter: Array
    converged: Array

    def __len__(self) -> int:
        return len(self.theta)

    def __getitem__(self, index: Array | slice | list[int]) -> "EMState":
        return EMState(*[values[index] for values in vars(self).values()])

    def __setitem__(self, index: Array, other: "EMState") -> None:
        for name, values in vars(self).items():
            values[index] = getattr(other, name)

    def __add__(self, other: "EMState") -> "EMState":
        fields = vars(self).items()
        return EMState(*[np.concatenate([values, getattr(other, name)]) for name, values in fields])


def compute_moments(model: EMModel, data: EMData, theta: Array) -> Array:
    """Return the (B, n_groups, K, d, d) responsibility-weighted sums of z z' at theta."""
    return data.accumulate_sufficient_statistics(model.e_step(theta).forms)[0]


def run_em_step(model: EMModel, data: EMData, theta: Array, batch_index: Array | None = None) -> EMState:
    """Evaluate theta and take one EM step from it. batch_index selects each run's row weights."""
    e_step = model.e_step(theta)
    moments, log_likelihood = data.accumulate_sufficient_statistics(e_step.forms, batch_index)
    objective = log_likelihood.sum(axis=1) - e_step.penalty
    overflowed = ~np.isfinite(objective)
    if overflowed.any():  # substitute finite values, since the M-step's solvers would raise
        objective[overflowed] = -np.inf
        moments[overflowed] = np.eye(moments.shape[-1])
        theta = np.where(overflowed[:, None], 0.0, theta)
        e_step = model.e_step(theta)
    return EMState(
        theta=theta,
        objective=objective,
        log_likelihood=log_likelihood,
        effective_counts=moments[..., 0, 0],
        next_theta=e_step.m_step(moments),
        n_iter=np.ones(len(theta), int),
        converged=np.zeros(len(theta), bool),
    )


@np.errstate(all="ignore")
def run_squarem(
    model: EMModel,
    data: EMData,
    start: Array | EMState,
    tol: float,
    max_iter: int,
    compute_prune_threshold: Callable[[EMState], float] | None = None,
    min_objective: float = -np.inf,
) -> EMState:
    """Run SQUAREM (Varadhan and Roland 2008) until a cycle improves the objective by less than tol.

    A cycle is two EM steps, an extrapolation along them, and one more EM step. An extrapolation that ends
    below the EM steps is rejected, so the objective never decreases.

    start is a batch of thetas, or a state on the same data. A run is pruned if its projected objective is
    below the threshold that compute_prune_threshold derives from finished runs or, after
    MIN_ITER_BEFORE_PRUNE steps, below min_objective. Returns each run's final state.
    """
    active_index = np.arange(len(start))
    current = start if isinstance(start, EMState) else run_em_step(model, data, start)
    result = current[active_index]
    max_step_length = np.full(len(start), STEP_LENGTH_FACTOR)
    n_iter = 1
    prune_threshold = -np.inf
    while True:
        candidate = run_em_step(model, data, current.next_theta.copy(), active_index)
        n_iter += 1
        first_step = candidate.theta - current.theta
        second_step = candidate.next_theta - candidate.theta
        rate = _estimate_convergence_rate(first_step, second_step)
        improvement = candidate.objective - current.objective
        converged = (rate < FAST_CONVERGENCE_RATE) & (improvement < tol)
        converged |= improvement * rate < tol / TOL_SAFETY_FACTOR

        if (~converged & (rate > MIN_EXTRAPOLATION_RATE)).any() and n_iter + 2 <= max_iter:
            theta, step_length = _extrapolate_parameters(
                current.theta, first_step, second_step, max_step_length
            )
            stabilized_theta = run_em_step(model, data, theta, active_index).next_theta
            extrapolated = run_em_step(model, data, stabilized_theta, active_index)
            n_iter += 2
            accepted = extrapolated.objective >= candidate.objective
            max_step_length = np.where(
                accepted,
                np.maximum(max_step_length, STEP_LENGTH_FACTOR * step_length),
                np.maximum(step_length / STEP_LENGTH_FACTOR, 1),
            )
            converged |= accepted & (extrapolated.objective - current.objective < tol)
            if accepted.all():
                candidate = extrapolated
            else:
                candidate[accepted] = extrapolated[accepted]

        improvement = candidate.objective - current.objective
        projected_objective = candidate.objective + PRUNE_HORIZON * improvement
        cutoff = max(prune_threshold, min_objective) if n_iter > MIN_ITER_BEFORE_PRUNE else prune_threshold
        current = candidate
        is_finished = converged | (projected_objective < cutoff) | (n_iter >= max_iter)
        if not is_finished.any():
            continue

        current.n_iter[:] = n_iter
        current.converged = converged
        if is_finished.all():
            result[active_index] = current
            return result
        finished = current[is_finished]
        result[active_index[is_finished]] = finished
        active_index = active_index[~is_finished]
        current = current[~is_finished]
        max_step_length = max_step_length[~is_finished]
        if compute_prune_threshold is not None:
            prune_threshold = max(prune_threshold, compute_prune_threshold(finished))


def _estimate_convergence_rate(first_step: Array, second_step: Array) -> Array:
    """Return the (B,) ratios of the squared norms of two consecutive steps, clipped to at most 1."""
    ratio = np.vecdot(second_step, second_step) / np.vecdot(first_step, first_step)
    return np.fmax(np.fmin(ratio, 1), MIN_EXTRAPOLATION_RATE / 10)


def _extrapolate_parameters(
    theta: Array, first_step: Array, second_step: Array, max_step_length: Array
) -> tuple[Array, Array]:
    """Return SQUAREM's extrapolation of theta along two consecutive steps, and its (B,) step lengths."""
    curvature = second_step - first_step
    norm_ratio = np.sqrt(np.vecdot(first_step, first_step) / np.vecdot(curvature, curvature))
    step_length = np.fmin(np.fmax(norm_ratio, 1), max_step_length)
    return theta + step_length[:, None] * (2 * first_step + step_length[:, None] * curvature), step_length
