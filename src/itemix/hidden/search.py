"""The global search of the hidden-treatment likelihood.

The likelihood can have several local maxima in theta_0, and at a large theta_0 several in the other
parameters. A *path* follows one of the latter along a grid of theta_0, by warm starts.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from itemix.arrays import Array
from itemix.hidden.likelihood import Evaluation, HiddenLikelihood
from itemix.hidden.newton import maximize_likelihood, shift_effect
from itemix.hidden.profile import refine_profile

# theta_0 on the logit scale: dense where the ATE still changes, and ending where it has reached its limit.
EFFECT_GRID = np.array([0.5, 1.2, 2, 3, 4, 5.5, 7.5, 11, 17, 30])
MAX_DEVIANCE = 60.0  # a fit so far below the best is not refined: 15 times the 95% cutoff
DUPLICATE_TOLERANCE = 1e-4  # two fits at one theta_0 whose objectives are this close are the same maximum
SUBSAMPLE_SIZE = 5000  # rows: enough to discard the fits that are far below the best

Path = list[Evaluation]


def search_likelihood(
    likelihood: HiddenLikelihood, null_fit: Evaluation, logit_shares: Sequence[float]
) -> list[Path]:
    """Find the maxima of the likelihood at each theta_0 of a grid, and the local maxima in theta_0.

    Parameters
    ----------
    likelihood : HiddenLikelihood
    null_fit : Evaluation
        The maximum at theta_0 = 0.
    logit_shares : sequence of float
        The starting values of logit p.

    Returns
    -------
    list of list of Evaluation
        The paths, each in increasing order of theta_0 > 0. The best of all their fits is a local maximum
        in every parameter.
    """
    stride = len(likelihood.signs) // SUBSAMPLE_SIZE
    if stride < 3:  # a smaller saving would not pay for the refits
        paths = _trace_paths(likelihood, null_fit, logit_shares)
    else:
        paths = _refit_paths(likelihood, _trace_paths(likelihood.subsample(stride), null_fit, logit_shares))
    threshold = _compute_threshold(paths)
    paths = [_add_local_maxima(likelihood, path, threshold) for path in paths]
    is_multimodal = sum(any(fit.objective > threshold for fit in path) for path in paths) > 1
    while is_multimodal and (path := _search_between_fits(likelihood, null_fit, paths)):
        paths.append(path)
    return paths


def _search_between_fits(likelihood: HiddenLikelihood, null_fit: Evaluation, paths: list[Path]) -> Path:
    """Return a path from the profile if refining it improves on `null_fit` and `paths`, else an empty one."""
    fits = [null_fit, *chain(*paths)]
    threshold = max(fit.objective for fit in fits) + DUPLICATE_TOLERANCE
    better_fits = [fit for fit in refine_profile(likelihood, fits) if fit.objective > threshold]
    return _add_local_maxima(likelihood, better_fits, threshold)


def _trace_paths(
    likelihood: HiddenLikelihood, null_fit: Evaluation, logit_shares: Sequence[float]
) -> list[Path]:
    """Return the distinct paths that start at either end of the grid, for each of `logit_shares`."""
    grid = EFFECT_GRID * likelihood.link.scale
    null_starts = [np.r_[0, logit_share, null_fit.parameters[2:]] for logit_share in logit_shares]
    paths: list[Path] = []
    for start in null_starts:
        path: Path = []
        for theta_0 in grid:
            shifted = shift_effect(likelihood, path[-1].parameters if path else start, theta_0)
            path.append(maximize_likelihood(likelihood, shifted, fix_effect=True))
        paths.append(path)
    for null_start in null_starts:
        for start in _make_saturated_starts(likelihood, null_start, grid[-1]):
            if path := _trace_descending_path(likelihood, start, grid, paths):
                paths.append(path)
    return paths


def _make_saturated_starts(likelihood: HiddenLikelihood, null_start: Array, theta_0: float) -> list[Array]:
    """Return starts at a large `theta_0`, where P(y = 1 | x) has a plateau at p.

    The rows may lie above the plateau, below it or on both sides, and each case has a local maximum.
    """
    upper = np.r_[theta_0, null_start[1:]]
    lower = upper.copy()
    lower[2] -= theta_0
    two_sided = shift_effect(likelihood, null_start, theta_0)
    return [upper, lower, two_sided]


def _trace_descending_path(
    likelihood: HiddenLikelihood, start: Array, grid: Array, paths: list[Path]
) -> Path:
    """Follow `start` down `grid` until it joins one of `paths` or falls far below their best fit."""
    threshold = _compute_threshold(paths)
    path: Path = []
    for theta_0 in grid[::-1]:
        shifted = shift_effect(likelihood, path[0].parameters, theta_0) if path else start
        fit = maximize_likelihood(likelihood, shifted, fix_effect=True)
        if any(_is_duplicate(fit, other) for other in chain(*paths)):
            break
        path.insert(0, fit)
        if fit.objective < threshold:
            break
    return path


def _is_duplicate(fit: Evaluation, other: Evaluation) -> bool:
    """Return whether `fit` and `other` are the same maximum at the same theta_0."""
    return fit.theta_0 == other.theta_0 and abs(fit.objective - other.objective) < DUPLICATE_TOLERANCE


def _compute_threshold(paths: list[Path]) -> float:
    """Return the objective that lies MAX_DEVIANCE below the best fit in `paths`."""
    return max(fit.objective for fit in chain(*paths)) - MAX_DEVIANCE / 2


def _refit_paths(likelihood: HiddenLikelihood, subsample_paths: list[Path]) -> list[Path]:
    """Refit on all rows the competitive fits of `subsample_paths`, and the best at the grid's end."""
    threshold = _compute_threshold(subsample_paths)
    last_fit = max(chain(*subsample_paths), key=lambda fit: (fit.theta_0, fit.objective))
    paths = []
    for path in subsample_paths:
        starts = [fit.parameters for fit in path if fit.objective > threshold or fit is last_fit]
        if starts:
            paths.append([maximize_likelihood(likelihood, start, fix_effect=True) for start in starts])
    return paths


def _add_local_maxima(likelihood: HiddenLikelihood, path: Path, threshold: float) -> Path:
    """Return `path` with theta_0 optimised from each fit that exceeds its neighbours and `threshold`."""
    objectives = np.array([threshold, *(fit.objective for fit in path), threshold])
    is_maximum = objectives[1:-1] >= np.maximum(np.maximum(objectives[:-2], objectives[2:]), threshold)
    starts = [path[index].parameters for index in np.flatnonzero(is_maximum)]
    maxima = [maximize_likelihood(likelihood, start, fix_effect=False) for start in starts]
    return sorted(maxima + path, key=lambda fit: fit.theta_0)
