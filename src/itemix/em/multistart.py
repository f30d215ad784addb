"""Multistart EM: run all starts on a subsample, then refine the best on successively larger ones."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from itemix.arrays import Array
from itemix.em.squarem import EMModel, EMState, compute_moments, run_squarem
from itemix.em.sufficient_statistics import EMData

SEARCH_ROWS_PER_ARM = 1500  # on fewer, a step's fixed overhead exceeds the cost of its rows
ROWS_PER_COEFFICIENT = 14  # a little over the usual ten, to avoid spurious small components
SUBSAMPLE_GROWTH = 8  # all earlier subsamples together then cost a seventh of the last
SEARCH_TOL = 1e-5  # per row: sufficient to rank the starts
SAME_OPTIMUM_TOL = 1e-4  # per row: runs whose objectives differ by less reached the same optimum
MIN_PRUNE_GAP = 0.02  # per row: a run is pruned only if it stalls at least this far below another
SMALL_COMPONENT_RATIO = 0.2  # of an equal mixing proportion: a smaller component may be a subsample artefact
SUBSAMPLE_TOL = 0.01  # in log-likelihood on a subsample: far less than its sampling error
LOGLIK_MARGIN = 5  # sampling error allowed on a subsample, beyond the expected overfit
MAX_CANDIDATES = 3  # each costs a full EM run on the next subsample


@dataclass(frozen=True)
class InitialValues:
    """Distinct initial thetas, and how many of the requested starts each represents."""

    theta: Array
    multiplicity: Array | int = 1


class MultistartModel(EMModel, Protocol):
    """An EMModel that can propose initial values and detect degenerate fits."""

    def initialize(self, data: EMData, n_init: int, rng: np.random.Generator) -> InitialValues:
        """Return n_init random initial values for the data."""

    def recombine_fits(self, fits: EMState) -> Array:
        """Return further initial thetas made from the parameters of fits, which are sorted best first."""

    def propose_splits(self, moments: Array) -> Array:
        """Return initial thetas that relocate the smallest component, from (n_groups, K, d, d) moments."""

    def is_nondegenerate(self, fits: EMState) -> Array:
        """Return a (B,) mask that is False where a component has collapsed or has too few rows."""

    @property
    def arm_components(self) -> tuple[int, ...]:
        """The number of components in each arm."""

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""


@dataclass(frozen=True)
class EMOptions:
    """The number of starts and the stopping rule."""

    n_init: int
    tol: float  # per row
    max_iter: int


@dataclass(frozen=True)
class MultistartResult:
    """The best run, and how many starts reached its optimum."""

    best: EMState  # a batch of one
    n_starts_at_best: int


def run_multistart(
    model: MultistartModel,
    data: EMData,
    options: EMOptions,
    rng: np.random.Generator,
    min_objective: float = -np.inf,
) -> MultistartResult:
    """Return the best nondegenerate optimum, or the best if all are degenerate.

    Runs that are not projected to reach min_objective are pruned.
    """
    coefficient_count = sum(model.arm_components) * data.column_count
    size = max(SEARCH_ROWS_PER_ARM * min(len(data.groups), 2), ROWS_PER_COEFFICIENT * coefficient_count)
    subsample = data.draw_subsample(size, rng)
    tol = max(SEARCH_TOL, options.tol) * data.total_weight

    def compute_prune_threshold(finished: EMState) -> float:
        best_objective = finished.objective.max(where=model.is_nondegenerate(finished), initial=-np.inf)
        margin = _compute_objective_margin(model, data, subsample)
        return best_objective - max(margin, MIN_PRUNE_GAP * data.total_weight)

    def run_starts(theta: Array) -> EMState:
        return run_squarem(
            model, subsample, theta, tol, options.max_iter, compute_prune_threshold, min_objective
        )

    initial_values = model.initialize(subsample, options.n_init, rng)
    initial_fits = run_starts(initial_values.theta)
    fits = _rank_fits(model, initial_fits)
    if fits.objective[0] < min_objective and subsample is data:
        return MultistartResult(fits[:1], 1)
    if len(recombined_theta := model.recombine_fits(fits)):
        fits = _rank_fits(model, fits + run_starts(recombined_theta))
    is_best = np.abs(initial_fits.objective - fits.objective[0]) < SAME_OPTIMUM_TOL * data.total_weight
    best_start_count = int((initial_values.multiplicity * is_best).sum())

    best = refine_fits(model, data, subsample, fits, options, rng)
    small_count = SMALL_COMPONENT_RATIO * data.total_weight / max(model.arm_components)
    if subsample is not data and best.effective_counts.sum(axis=1).min() < small_count:
        larger_subsample = data.draw_subsample(SUBSAMPLE_GROWTH * subsample.row_count, rng)
        best = _relocate_smallest_component(model, data, larger_subsample, best, options, rng)
    return MultistartResult(best, max(best_start_count, 1))


def refine_fits(
    model: MultistartModel,
    data: EMData,
    subsample: EMData,
    fits: EMState,
    options: EMOptions,
    rng: np.random.Generator,
) -> EMState:
    """Continue ranked fits to a subsample on successively larger ones. Return the best fit to all data."""
    while True:
        candidates = _select_candidates(model, data, subsample, fits)
        start = candidates if subsample is data else candidates.next_theta
        subsample = data.draw_subsample(SUBSAMPLE_GROWTH * subsample.row_count, rng)
        tol = options.tol if subsample is data else max(options.tol, SUBSAMPLE_TOL / subsample.row_count)
        fits = run_squarem(model, subsample, start, tol * data.total_weight, options.max_iter)
        fits = _rank_fits(model, replace(fits, n_iter=candidates.n_iter + fits.n_iter))
        if subsample is data:
            return fits[:1]


def _relocate_smallest_component(
    model: MultistartModel,
    data: EMData,
    subsample: EMData,
    best: EMState,
    options: EMOptions,
    rng: np.random.Generator,
) -> EMState:
    """Return the better of best and a refit in which its smallest component splits another.

    On a small subsample, a spurious component can fit better than the separation of two close ones.
    """
    theta = model.propose_splits(compute_moments(model, data, best.theta)[0])
    if not len(theta):
        return best
    tol = max(SEARCH_TOL, options.tol) * data.total_weight
    fits = _rank_fits(model, run_squarem(model, subsample, theta, tol, options.max_iter))
    return _rank_fits(model, best + refine_fits(model, data, subsample, fits[:1], options, rng))[:1]


def _rank_fits(model: MultistartModel, fits: EMState) -> EMState:
    """Sort fits by decreasing objective, with the degenerate ones last."""
    if len(fits) == 1:
        return fits
    return fits[np.lexsort((-fits.objective, ~model.is_nondegenerate(fits)))]


def _compute_objective_margin(model: MultistartModel, data: EMData, subsample: EMData) -> float:
    """Return the difference in the subsample's objective that more rows or iterations could reverse."""
    if subsample is data:
        return 2 * data.total_weight / data.row_count
    expected_overfit = model.n_parameters / 2
    return (LOGLIK_MARGIN + expected_overfit) * data.total_weight / subsample.row_count


def _select_candidates(model: MultistartModel, data: EMData, subsample: EMData, fits: EMState) -> EMState:
    """Return the distinct ranked fits that are within the objective margin of the first."""
    if len(fits) == 1:
        return fits
    gap_per_row = (fits.objective[0] - fits.objective) / data.total_weight
    is_distinct = np.diff(gap_per_row, prepend=-np.inf) > min(SAME_OPTIMUM_TOL, 0.2 / subsample.row_count)
    is_close = gap_per_row * data.total_weight < _compute_objective_margin(model, data, subsample)
    is_nondegenerate = model.is_nondegenerate(fits)
    is_selected = is_distinct & is_close & (is_nondegenerate == is_nondegenerate[0])
    is_selected[0] = True
    return fits[np.flatnonzero(is_selected)[:MAX_CANDIDATES]]
