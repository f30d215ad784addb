"""Maximum-likelihood fits by the library's estimators: one for the tables, and replications."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from itemix.errors import InputError
from itemix.mixtures.effects import MixtureEstimator
from itemix.replication.simulate import SimulatedSample, make_rng, simulate_replication
from itemix.replication.wang.parameters import (
    GMLRParameters,
    GMRParameters,
    MixtureDesign,
    MixtureParameters,
    get_true_parameters,
)
from itemix.replication.wang.quantities import compare_with_truth, is_pairing_correct
from itemix.replication.wang.settings import GMLRSettings, GMLRUCSettings, GMRSettings

CDF_GRID_SIZE = 61  # enough points for a smooth plot
EstimatorSettings = GMRSettings | GMLRSettings | GMLRUCSettings


@dataclass(frozen=True)
class FitDiagnostics:
    """Columns repeated for each parameter of a fit."""

    log_likelihood: float
    iterations: int
    capped: bool  # stopped at max_iter
    paired_rightly: bool
    missed: float  # the proportion of starts that converged to another optimum


@dataclass(frozen=True)
class MaximumLikelihoodFit:
    """The estimates of one fit, and its distribution function of the effects."""

    parameters: pd.DataFrame
    effects: pd.DataFrame


def fit_sample(
    estimator: type[MixtureEstimator],
    name: str,
    sample: pd.DataFrame,
    design: MixtureDesign,
    settings: EstimatorSettings,
    seed: int,
) -> MaximumLikelihoodFit:
    """Return the fit of `estimator` to `sample`, which is replication 0 of `design`."""
    data = SimulatedSample.from_frame(sample)
    model = _fit_estimator(estimator, settings, data, make_rng(seed, name, 0, "start"))
    return MaximumLikelihoodFit(_tabulate_parameters(model, design), _tabulate_effect_cdf(model, data))


def fit_replication(
    estimator: type[MixtureEstimator],
    name: str,
    index: int,
    design: MixtureDesign,
    settings: EstimatorSettings,
    seed: int,
) -> pd.DataFrame:
    """Return the estimates of `estimator` on replication `index` of `design`.

    The result is empty if the sample does not support n_components; the summaries count only the other fits.
    """
    sample = simulate_replication(design, seed, name, index)
    rng = make_rng(seed, name, index, "start")
    try:
        return _tabulate_parameters(_fit_estimator(estimator, settings, sample, rng), design)
    except InputError:
        return pd.DataFrame()


def extract_parameters(model: Any) -> MixtureParameters:
    """Return the parameters of `model`, a fitted GMR, GMLR or GMLRUC."""
    if hasattr(model, "means_"):
        return GMRParameters(model.weights_[0], model.means_, model.covariances_.filled(np.nan))
    weights = np.array(model.weights_)
    slopes = np.array(model.coef_)
    variances = np.array(model.variances_)
    if not hasattr(model, "loadings_"):
        return GMLRParameters(weights, slopes, variances, np.zeros_like(weights))
    factor_effects = np.array(model.factor_effects_)
    return GMLRParameters(
        weights, slopes, variances, factor_effects, 0.0, model.loadings_, model.measurement_noise_
    )


def _fit_estimator(
    estimator: type[MixtureEstimator],
    settings: EstimatorSettings,
    sample: SimulatedSample,
    rng: np.random.Generator,
) -> MixtureEstimator:
    """Return `estimator` with `settings`, seeded from `rng` and fitted to `sample`."""
    model = estimator(**settings.model_dump(), random_state=int(rng.integers(2**31)))
    return model.fit(sample.y, sample.t, X=sample.x, M=sample.measurements)


def _tabulate_parameters(model: MixtureEstimator, design: MixtureDesign) -> pd.DataFrame:
    """Return a row for each parameter of `model`, with its true value in `design` and the diagnostics."""
    parameters = extract_parameters(model)
    diagnostics = FitDiagnostics(
        log_likelihood=model.log_likelihood_,
        iterations=model.n_iter_,
        capped=not model.converged_,
        paired_rightly=is_pairing_correct(parameters, get_true_parameters(design)),
        missed=1 - model.n_starts_at_best_ / model.n_init,
    )
    return pd.DataFrame(compare_with_truth(parameters, design)).assign(**asdict(diagnostics))


def _tabulate_effect_cdf(model: MixtureEstimator, sample: SimulatedSample) -> pd.DataFrame:
    """Return the empirical CDF of the effects in `sample`, and the bounds of `model` over the couplings."""
    distribution = model.effect_distribution(sample.x, sample.measurements)
    grid = np.linspace(np.quantile(sample.effect, 0.002), np.quantile(sample.effect, 0.998), CDF_GRID_SIZE)
    low, high = np.mean([distribution.cdf_range(value) for value in grid], axis=-1).T
    empirical_cdf = (sample.effect[:, None] <= grid).mean(axis=0)
    return pd.DataFrame({"effect": grid, "true": empirical_cdf, "low": low, "high": high})
