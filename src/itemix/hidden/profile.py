"""The profile likelihood of theta_0."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array
from itemix.hidden.likelihood import Evaluation, HiddenLikelihood
from itemix.hidden.newton import maximize_likelihood, shift_effect

MAX_Z_SCORE = 3.5  # the square root of the deviance up to which to refine: beyond a 99.9% interval
MAX_Z_SCORE_GAP = 0.5  # between neighbours, so that a plot shows where the cutoff is crossed
MAX_ATE_GAP = 0.05  # between neighbours, so that a plot of a flat profile is smooth
MAX_BISECTIONS = 12  # enough for ten million rows


@dataclass(frozen=True)
class Profile:
    """The maximum of the likelihood at each of several values of theta_0.

    Attributes
    ----------
    theta_0 : ndarray of shape (n_points,)
        The absolute value of the treatment's coefficient, increasing from 0.
    log_likelihood : ndarray of shape (n_points,)
        Net of the ridge penalty, which is negligible unless the outcomes are separated.
    ate : ndarray of shape (n_points,)
        The absolute value of the ATE at that maximum.
    """

    theta_0: Array
    log_likelihood: Array
    ate: Array


def compute_profile(likelihood: HiddenLikelihood, fits: Iterable[Evaluation]) -> Profile:
    """Compute the profile likelihood at the points of `refine_profile`.

    Parameters
    ----------
    likelihood : HiddenLikelihood
    fits : iterable of Evaluation
        Local maxima, each at its theta_0.

    Returns
    -------
    Profile
    """
    return _tabulate_fits(likelihood, refine_profile(likelihood, fits), {})


def refine_profile(likelihood: HiddenLikelihood, fits: Iterable[Evaluation]) -> list[Evaluation]:
    """Take the best of `fits` at each theta_0, and bisect the wide gaps near the maximum.

    Parameters
    ----------
    likelihood : HiddenLikelihood
    fits : iterable of Evaluation
        Local maxima, each at its theta_0.

    Returns
    -------
    list of Evaluation
        In increasing order of theta_0.
    """
    best_fits = {fit.theta_0: fit for fit in sorted(fits, key=lambda fit: fit.objective)}
    ate_cache: dict[float, float] = {}
    for _ in range(MAX_BISECTIONS):
        for gap_limits in _find_wide_gaps(_tabulate_fits(likelihood, best_fits.values(), ate_cache)):
            midpoint = float(gap_limits.mean())
            if midpoint not in best_fits:  # a discontinuity can narrow a gap to rounding error
                neighbour = max((best_fits[limit] for limit in gap_limits), key=lambda fit: fit.objective)
                start = shift_effect(likelihood, neighbour.parameters, midpoint)
                best_fits[midpoint] = maximize_likelihood(likelihood, start, fix_effect=True)
    return [best_fits[theta_0] for theta_0 in sorted(best_fits)]


def _tabulate_fits(
    likelihood: HiddenLikelihood, fits: Iterable[Evaluation], ate_cache: dict[float, float]
) -> Profile:
    """Return `fits` as a Profile. `ate_cache` maps theta_0 to the ATE, and is updated."""
    records = []
    for fit in fits:
        if fit.theta_0 not in ate_cache:
            ate_cache[fit.theta_0] = likelihood.compute_ate(fit.parameters)
        records.append((fit.theta_0, fit.objective, ate_cache[fit.theta_0]))
    return Profile(*np.array(sorted(records)).T)


def _find_wide_gaps(profile: Profile) -> Array:
    """Return the (n_gaps, 2) pairs of neighbouring theta_0 between which `profile` needs another point."""
    z_scores = np.sqrt(2 * (profile.log_likelihood.max() - profile.log_likelihood))
    is_near_maximum = np.minimum(z_scores[:-1], z_scores[1:]) < MAX_Z_SCORE
    is_wide = (np.abs(np.diff(z_scores)) > MAX_Z_SCORE_GAP) | (np.abs(np.diff(profile.ate)) > MAX_ATE_GAP)
    return np.column_stack([profile.theta_0[:-1], profile.theta_0[1:]])[is_near_maximum & is_wide]
