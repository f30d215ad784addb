"""Shared mixing proportions pair each control component with a treated one. Other pairings may also fit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from itemix.arrays import Array
from itemix.em.multistart import EMOptions
from itemix.em.squarem import run_em_step, run_squarem
from itemix.em.sufficient_statistics import EMData
from itemix.mixtures.em_model import MixtureEMModel

DUPLICATE_TOL_FACTOR = 100  # slowly converging runs stop up to this many tolerances from the same optimum


@dataclass(frozen=True)
class Pairings:
    """A fit and its refits under the other pairings."""

    theta: Array  # (n_pairings, theta_length), with the original fit first
    weights: Array  # (n_pairings,) likelihoods, normalised to sum to 1


def fit_pairings(model: MixtureEMModel, data: EMData, theta: Array, options: EMOptions) -> Pairings:
    """Refit theta under each other pairing, and return the distinct nondegenerate optima."""
    if not model.shared or not len(permuted_theta := model.permute_pairing(theta)):
        return Pairings(theta, np.ones(1))
    tol = options.tol * data.total_weight
    fits = run_em_step(model, data, theta) + run_squarem(model, data, permuted_theta, tol, options.max_iter)
    is_same_optimum = np.abs(fits.objective - fits.objective[:, None]) < DUPLICATE_TOL_FACTOR * tol
    is_duplicate = np.tril(is_same_optimum, -1).any(axis=1)
    is_selected = ~is_duplicate & model.is_nondegenerate(fits)
    return Pairings(fits.theta[is_selected], softmax(fits.objective[is_selected]))
