"""Fitting a mixture with a fixed number of components: maximum likelihood, then shrinkage."""

from dataclasses import replace

import numpy as np

from itemix.em.multistart import EMOptions, MultistartResult, run_multistart
from itemix.em.squarem import EMState, compute_moments, run_squarem
from itemix.em.sufficient_statistics import EMData
from itemix.errors import InputError
from itemix.mixtures.em_model import MixtureEMModel
from itemix.mixtures.fitted import FittedMixture
from itemix.mixtures.training_data import TrainingData

SINGLE_COMPONENT_TOL_DIVISOR = 100  # such a model's EM steps are cheap: they need no pass over the rows


def maximize_likelihood(
    model: MixtureEMModel,
    data: EMData,
    options: EMOptions,
    rng: np.random.Generator,
    min_objective: float = -np.inf,
) -> MultistartResult:
    """Return the result of `run_multistart`, or of one run if K = 1 makes the optimum unique."""
    if model.n_components > 1:
        return run_multistart(model, data, options, rng, min_objective)
    theta = model.initialize(data, 1, rng).theta
    tol = options.tol * data.total_weight / SINGLE_COMPONENT_TOL_DIVISOR
    return MultistartResult(run_squarem(model, data, theta, tol, options.max_iter), options.n_init)


def finalize_fit(
    model: MixtureEMModel, training: TrainingData, best: EMState, tunes_ridge: bool, options: EMOptions
) -> tuple[FittedMixture, EMState]:
    """Sort the components of best and, if tunes_ridge, shrink its slopes. Return the fit and its state."""
    if not model.is_nondegenerate(best)[0]:
        raise InputError(
            f"The data do not support {model.n_components} components: in every start, one collapsed onto a"
            f" single value or onto fewer than {model.min_component_rows} rows. Reduce n_components, or set"
            " n_components='auto'."
        )
    data = training.em_data
    mean_design = data.moments[:, 0, : model.n_covariates + 1].sum(axis=0) / data.total_weight
    theta = unshrunk_theta = model.canonicalize(best.theta, mean_design)
    if tunes_ridge and model.n_covariates:
        model = model.tune_ridge(theta, compute_moments(model, data, theta))
        shrunk = run_squarem(model, data, theta, options.tol * data.total_weight, options.max_iter)
        theta = shrunk.theta
        best = replace(shrunk, n_iter=best.n_iter + shrunk.n_iter)
    return FittedMixture(model, training.scaling, theta, unshrunk_theta), best
