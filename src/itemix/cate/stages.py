"""AdaptiveMixture's fit, as a sequence of stages. Each is one function with a frozen result."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from itemix.arrays import Array
from itemix.cate.calibration import EffectFit, calibrate_cate_to_ate
from itemix.cate.features import FeatureTransformer
from itemix.cate.fitted_model import FittedModel
from itemix.cate.mean_model import MeanModel, refit_stack
from itemix.cate.measurement import MeasurementModel, MixtureData, fit_measurement_model
from itemix.cate.mixture_candidate import fit_mixture_candidate
from itemix.cate.residual_fitting import (
    ResidualSample,
    fit_continuous_model,
    fit_discrete_model,
    infer_limits,
    is_discrete,
)
from itemix.cate.residuals import ResidualModel, ScaleModel
from itemix.cate.selection import estimate_selection_bias
from itemix.cate.shrinkage import CateShrinkage
from itemix.data.dataset import Dataset
from itemix.data.prediction_inputs import PredictionInputs
from itemix.errors import InputError
from itemix.inference.heterogeneity import HeterogeneityTest, run_heterogeneity_test
from itemix.inference.nuisance import NuisancePredictions, fit_default_outcome_model, fit_nuisances, make_plan
from itemix.inference.r_learner import RLearnerData
from itemix.inference.scores import Score, compute_aipw_score, select_estimand
from itemix.learners.cross_fitting import CrossFitPlan
from itemix.mixtures.gmlr import GMLR
from itemix.mixtures.gmlr_uc import GMLRUC

EFFECT_CELLS = 3_000_000  # rows times columns on which the effect is tested, which bounds the memory
MIN_EFFECT_ROWS = 20_000
MAX_EFFECT_ROWS = 200_000
MAX_LINEAR_ERROR_RATIO = 1.05  # the ridge learner's error over the best; beyond it no linear mixture can win
MAX_MIXTURE_COLUMNS = 50  # with more, each further class costs too many slopes to win
MIN_RELATIVE_NOISE = 0.35  # so that no row counts for more than eight in the test
MIXTURE_TOLERANCE = 1e-6  # per row: far below what an out-of-fold comparison can resolve
SCALE_RNG_KEY = 2
log = logging.getLogger("itemix")


@dataclass(frozen=True)
class FitOptions:
    """AdaptiveMixture's validated parameters. A `selection` of None leaves that assumption open."""

    n_components: int | str
    max_components: int
    n_init: int
    n_factors: int | str
    selection: str | None
    outcome_model: Any
    propensity_model: Any
    seed: int


@dataclass(frozen=True)
class AdaptiveFit:
    """There are two scores and two models if the selection is left open and it matters, and otherwise one."""

    scores: list[Score]
    models: list[FittedModel]
    effect_fit: EffectFit
    heterogeneity: HeterogeneityTest
    effect_modifiers: dict[str, float]


def fit_adaptive(dataset: Dataset, options: FitOptions, target: str | None) -> AdaptiveFit:
    """Run every stage. `target` is the population to average over, or None for the widest supported one."""
    plan = make_plan(dataset, options.seed)
    observed_plan = plan.reweight_rows(dataset.is_observed)
    storable_columns = observed_plan.find_storable_columns()
    observed_plan = observed_plan.select_columns(storable_columns)
    measurement_model, factor_effects = fit_measurement_model(dataset, observed_plan, options.n_factors)
    if options.selection == "factor" and measurement_model is None:
        raise InputError(
            "Selection on the factor needs measurements, and an outcome with more than two values."
        )
    features = FeatureTransformer(observed_plan.standardizer, dataset.m.shape[1], measurement_model)
    imputed, plan = _impute_measurements(dataset, plan, features, storable_columns)
    sample_size = int(
        np.clip(EFFECT_CELLS // max(len(storable_columns), 1), MIN_EFFECT_ROWS, MAX_EFFECT_ROWS)
    )
    row_index = plan.select_subsample(sample_size)

    log.info("Fitting the outcome and propensity models")
    nuisance = fit_nuisances(imputed, plan, options.outcome_model, options.propensity_model)
    plan = nuisance.plan.select_columns(storable_columns)
    score = compute_aipw_score(imputed, nuisance, select_estimand(imputed, nuisance, target))
    scores = _apply_selection(dataset, plan, score, measurement_model, options.selection)

    log.info("Fitting the residual model")
    stack = nuisance.stack or fit_default_outcome_model(nuisance.plan)
    mean_model = refit_stack(stack, nuisance.plan, storable_columns)
    residuals = _compute_residuals(plan, mean_model)
    residual_model, log_density = _fit_residual_model(dataset, plan, residuals, factor_effects, options)
    if log_density is not None and stack.errors_[0] <= MAX_LINEAR_ERROR_RATIO * stack.errors_.min():
        mixture = _try_mixture(dataset, plan, measurement_model, residual_model, log_density, options)
        mean_model, residual_model = mixture or (mean_model, residual_model)

    log.info("Testing for heterogeneity")
    data = _make_r_learner_data(
        plan, plan.select_subsample(sample_size), nuisance, mean_model, residuals.scale
    )
    test, modifiers = run_heterogeneity_test(
        data, plan.standardizer.get_output_names(dataset.feature_sources)
    )
    treated_share = np.average(dataset.arms, weights=plan.train.weights)
    contrast = np.array([-treated_share, 1 - treated_share])
    effect_fit = EffectFit(
        plan, row_index, mean_model, CateShrinkage.fit(data, plan.fold_count), test.found, contrast
    )
    models = [
        FittedModel(
            features,
            plan.outcome_scaling,
            calibrate_cate_to_ate(effect_fit, score, residual_model),
            residual_model,
            nuisance.exclusions,
            score.design.count_arm_units(),
        )
        for score in scores
    ]
    return AdaptiveFit(scores, models, effect_fit, test, modifiers)


def _impute_measurements(
    dataset: Dataset, plan: CrossFitPlan, features: FeatureTransformer, storable_columns: Array
) -> tuple[Dataset, CrossFitPlan]:
    """Return the dataset and the plan with the factor model's imputations in place of the means."""
    if features.measurement_model is None or not np.isnan(dataset.m).any():
        return dataset, plan
    inputs = PredictionInputs(dataset.x, dataset.m)
    z = plan.train.z.copy()
    z[storable_columns] = features.transform(inputs)[0]
    m = features.impute_features(inputs)[:, dataset.x.shape[1] :]
    return replace(dataset, m=m), replace(plan, train=replace(plan.train, z=z))


def _apply_selection(
    dataset: Dataset, plan: CrossFitPlan, score: Score, model: MeasurementModel | None, selection: str | None
) -> list[Score]:
    """Return the score under the stated assumption or, if none is stated and they differ, under each."""
    if (
        model is None
        or selection == "measurements"
        or (selection is None and score.nuisance.assignment.is_known)
    ):
        return [score]
    bias = estimate_selection_bias(dataset, plan, score, model.loadings.shape[1])
    corrected = score.shift_effects(bias.estimate, bias.std_error**2)
    if selection == "factor":
        return [corrected]
    return [score] if bias.low <= 0 <= bias.high else [score, corrected]


def _compute_residuals(plan: CrossFitPlan, mean_model: MeanModel) -> ResidualSample:
    """Return the residuals from the storable columns alone, since a prediction knows no adjustments."""
    means = plan.predict_outcome(mean_model.fold_expansions, plan.search_index)
    return ResidualSample(plan.train[plan.search_index], means).fit_scale(plan.make_rng(SCALE_RNG_KEY))


def _fit_residual_model(
    dataset: Dataset,
    plan: CrossFitPlan,
    residuals: ResidualSample,
    factor_effects: Array,
    options: FitOptions,
) -> tuple[ResidualModel, Array | None]:
    """Return the model and, unless the outcome is discrete or meets a limit, each row's log-density."""
    y = dataset.y[plan.search_index]
    means = plan.unscale_outcome(residuals.observed_means)
    if is_discrete(y):
        return fit_discrete_model(residuals, y, means, factor_effects), None
    limits = infer_limits(
        dataset.y[dataset.has_outcome],
        None if dataset.people is None else dataset.people[dataset.has_outcome],
    )
    distances = np.minimum(means - limits[0], limits[1] - means) / plan.outcome_scaling.scale[0]
    model, log_density = fit_continuous_model(
        residuals, limits, distances, factor_effects, _make_mixture(options)
    )
    return model, None if np.isfinite(limits).any() and model.transforms is not None else log_density


def _try_mixture(
    dataset: Dataset,
    plan: CrossFitPlan,
    measurement_model: MeasurementModel | None,
    residual_model: ResidualModel,
    log_density: Array,
    options: FitOptions,
) -> tuple[MeanModel, ResidualModel] | None:
    """Return the thesis's mixture as both models, if its out-of-fold log-density beats `log_density`."""
    if not 0 < len(plan.train.z) <= MAX_MIXTURE_COLUMNS:
        return None
    row_index = plan.search_index
    data = MixtureData.from_plan(dataset, plan, row_index, measurement_model is not None)
    mixture = _make_mixture(options, measurement_model)
    candidate = fit_mixture_candidate(
        mixture, data, plan.folds[row_index], plan.fold_count, measurement_model
    )
    if candidate is None or data.train.weights @ (candidate.log_density - log_density) <= 0:
        return None
    mean_model = MeanModel(
        candidate.expansion,
        candidate.fold_expansions,
        plan.predict_outcome(candidate.fold_expansions),
        {"gmlr" if measurement_model is None else "gmlr_uc": 1.0},
    )
    return mean_model, ResidualModel(
        ScaleModel(), candidate.classes, None, residual_model.lower_limit, None, False
    )


def _make_mixture(options: FitOptions, measurement_model: MeasurementModel | None = None) -> GMLR:
    """Return an unfitted GMLR or, given a measurement model, a GMLR-UC with as many factors."""
    mixture = GMLR() if measurement_model is None else GMLRUC(n_factors=measurement_model.loadings.shape[1])
    return mixture.set_params(
        n_components=options.n_components,
        max_components=options.max_components,
        n_init=options.n_init,
        tol=MIXTURE_TOLERANCE,
    )


def _make_r_learner_data(
    plan: CrossFitPlan,
    row_index: Array,
    nuisance: NuisancePredictions,
    mean_model: MeanModel,
    scale: ScaleModel,
) -> RLearnerData:
    """Return the R-learner regression of these rows, with precision weights."""
    train = plan.train[row_index]
    means = mean_model.out_of_fold_means[row_index]
    propensity = nuisance.assignment.propensity[row_index]
    # The rarer arm informs the effect most, so its variance gets the larger weight.
    noise = np.sqrt(np.vecdot(propensity[:, ::-1], scale.predict(train.z, means.mean(axis=1)) ** 2))
    precision = np.maximum(noise / noise.mean(), MIN_RELATIVE_NOISE) ** -2
    precision /= precision.mean()
    return RLearnerData.from_predictions(train, means, propensity, precision, plan.folds[row_index])
