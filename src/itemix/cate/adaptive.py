"""AdaptiveMixture, the default estimator of conditional average treatment effects."""

from typing import Any, Self

import numpy as np

from itemix.arrays import Array, make_seed, manage_threads
from itemix.cate.fitted_model import Prediction
from itemix.cate.stages import FitOptions, fit_adaptive
from itemix.data.dataset import Dataset
from itemix.data.design import resolve_design
from itemix.data.prediction_inputs import PredictionInputs
from itemix.data.validation import check_outcome_varies
from itemix.distributions.distribution import EffectDistribution
from itemix.errors import NotIdentifiedError
from itemix.estimator import EffectEstimator, TargetSample, resolve_argument_order
from itemix.inference.averages import AverageEffect
from itemix.inference.variance import compute_mean_and_variance
from itemix.mixtures.gmlr_uc import GMLRUC


class AdaptiveMixture(EffectEstimator):
    """Conditional effects on a continuous, skewed, binary, count or zero-inflated outcome.

    It cross-fits the outcome and the propensity, keeps the effect constant unless a test rejects that,
    calibrates it to the doubly robust average, and describes the residuals by a mixture.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        Classes of the residual mixture in each arm, or BIC's choice up to `max_components`.
    n_factors : int or "auto", default="auto"
        Latent factors behind the measurements.
    selection : {"measurements", "factor"}, default="measurements"
        What the treatment could depend on, besides the covariates.
    outcome_model, propensity_model : scikit-learn estimator, optional
        Nuisance models for the doubly robust scores, as in `doubly_robust_ate`.
    n_init : int, default=6
        Starts of each mixture.
    max_components : int, default=4
    random_state : int, Generator or None, default=0
        Seeds the folds and the learners.

    Attributes
    ----------
    average_ : AverageEffect
        The doubly robust average, which the effects average to.
    target_ : {"all", "common_support", "treated", "overlap"}
        The population of that average.
    heterogeneity_ : HeterogeneityTest
        With `found` and `p_value`.
    drivers_ : dict
        The effect modifiers, with their Holm-adjusted p-values.
    learners_ : dict
        Each learner's weight in the conditional means.
    n_components_, arm_components_, n_factors_ : int, tuple of int, int
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        n_factors: int | str = "auto",
        selection: str = "measurements",
        outcome_model: Any = None,
        propensity_model: Any = None,
        n_init: int = 6,
        max_components: int = 4,
        random_state: Any = 0,
    ):
        self.n_components = n_components
        self.n_factors = n_factors
        self.selection = selection
        self.outcome_model = outcome_model
        self.propensity_model = propensity_model
        self.n_init = n_init
        self.max_components = max_components
        self.random_state = random_state

    def fit(
        self,
        Y: Any,
        T: Any,
        X: Any = None,
        M: Any = None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        strata: Any = None,
        propensity: Any = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        Y, T : array-like of shape (n_rows,)
            The outcome, and the binary treatment. `fit(X, np.column_stack([Y, T]))` also works.
        X : array-like of shape (n_rows, n_features), optional
            Covariates, fixed before the treatment.
        M : array-like of shape (n_rows, n_measurements), optional
            Three or more noisy measurements of latent factors. They may hold NaN.
        sample_weight, groups, strata : array-like of shape (n_rows,), optional
            Weights, cluster labels, and the blocks within which the treatment was randomised.
        propensity : float or array-like of shape (n_rows,), optional
            The known probability of treatment.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If the inputs are invalid, contradict `propensity`, or determine the treatment or the outcome.
        """
        Y, T, X = resolve_argument_order(Y, T, X)
        dataset = Dataset.from_arrays(Y, T, X, M, sample_weight, groups, propensity=propensity, strata=strata)
        return self.fit_dataset(dataset)

    @manage_threads()
    def fit_dataset(
        self, dataset: Dataset, target: str | None = None, compare_selection: bool = False
    ) -> Self:
        """Fit the model to a Dataset, which may have missing or censored outcomes.

        Parameters
        ----------
        dataset : Dataset
        target : {"all", "common_support", "treated", "overlap"}, optional
            The population to average over. By default, the widest one that the data support.
        compare_selection : bool, default=False
            Whether `result_` also holds the fit under selection on the factor, if the two differ.

        Returns
        -------
        self
        """
        row_mask = dataset.row_weights > 0
        dataset, cluster_name = resolve_design(dataset.select_rows(row_mask))
        self._validate_inputs(dataset)
        options = FitOptions(
            self.n_components,
            self.max_components,
            self.n_init,
            self.n_factors,
            None if compare_selection else self.selection,
            self.outcome_model,
            self.propensity_model,
            make_seed(self.random_state),
        )
        result = fit_adaptive(dataset, options, target)
        self.average_ = AverageEffect.from_score(result.scores[0], row_mask)
        self.result_ = result
        self.model_ = result.models[0]
        self.inferred_cluster_ = cluster_name
        self.target_ = self.average_.target
        self.heterogeneity_ = result.heterogeneity
        self.drivers_ = result.effect_modifiers
        self.learners_ = result.effect_fit.mean_model.learner_weights
        self.arm_components_ = tuple(len(classes.weights) for classes in self.model_.residual_model.classes)
        self.n_components_ = max(self.arm_components_)
        measurement_model = self.model_.features.measurement_model
        self.n_factors_ = 0 if measurement_model is None else measurement_model.loadings.shape[1]
        self._record_fit(dataset)
        return self

    def has_counterpart(self, X: Any = None, M: Any = None) -> Array:
        """Test which rows lie within common support.

        Outside it, `effect` is an extrapolation, `effect_interval` spans every effect that the outcome
        allows, and `ate` raises NotIdentifiedError.

        Parameters
        ----------
        X, M : array-like, optional
            As in `effect`.

        Returns
        -------
        ndarray of bool of shape (n_rows,)
        """
        inputs = self._encode_inputs(X, M)
        return self.model_.predict(inputs).is_supported

    def _validate_inputs(self, dataset: Dataset) -> None:
        """Raise InputError for a bad parameter, a constant outcome or too few measurements."""
        mixture = GMLRUC(self.n_components, n_factors=self.n_factors, selection=self.selection)
        mixture.set_params(n_init=self.n_init, max_components=self.max_components)._check_parameters()
        y = dataset.y[dataset.is_observed]
        check_outcome_varies(y)
        if dataset.m.size and not np.isin(y, [y.min(), y.max()]).all():
            mixture._check_measurements(dataset.m.shape[1])

    def _predict_effect(self, inputs: PredictionInputs) -> Array:
        return self.model_.predict(inputs).effect

    def _predict_effect_interval(self, inputs: PredictionInputs, alpha: float) -> tuple[Array, Array]:
        prediction = self.model_.predict(inputs)
        low, high = prediction.compute_effect_interval(alpha)
        if not prediction.is_supported.all():
            y = self.average_.score.dataset.y
            outcome_range = np.nanmax(y) - np.nanmin(y)
            low = np.where(prediction.is_supported, low, np.minimum(low, -outcome_range))
            high = np.where(prediction.is_supported, high, np.maximum(high, outcome_range))
        return low, high

    def _predict_distribution(
        self, inputs: PredictionInputs, y: Array | None, rho: float | None, classes: Any
    ) -> EffectDistribution:
        return self.model_.predict(inputs).make_distribution(y, rho, classes)

    def _predict_benefit_bounds(
        self, inputs: PredictionInputs, threshold: float, lower_is_better: bool, alpha: float | None
    ) -> tuple[Array, Array]:
        prediction = self.model_.predict(inputs)
        low, high = prediction.compute_benefit_bounds(threshold, lower_is_better, alpha)
        return np.where(prediction.is_supported, low, 0), np.where(prediction.is_supported, high, 1)

    def _estimate_ate(self, sample: TargetSample) -> float:
        return float(np.average(self._predict_supported(sample).effect, weights=sample.weights))

    def _estimate_ate_interval(self, sample: TargetSample, alpha: float) -> tuple[float, float]:
        """Start from the doubly robust variance, and add the model's as the rows depart from its target."""
        prediction = self._predict_supported(sample)
        score, model = self.average_.score, self.model_
        cate_model, outcome_variance = model.cate_model, model.outcome_std**2
        shares = sample.weights / sample.weights.sum()
        train_z = self.result_.effect_fit.plan.train.z
        train_shares = score.target_weights / score.target_weights.sum()
        # The squared distance between the two populations' first two moments; 1 is about a single row's.
        distance = sum(
            np.sum((prediction.z**k @ shares - train_z**k @ train_shares) ** 2) / k for k in (1, 2)
        )
        ate_variance = self.average_.std_error**2
        shared_variance, mean_variance = cate_model.compute_mean_variances(prediction.z.T, shares)
        pointwise_variance = (shared_variance + cate_model.selection_variance) * outcome_variance
        variance = ate_variance + min(distance, 1) * max(pointwise_variance - ate_variance, 0)
        variance += outcome_variance * mean_variance
        # The doubly robust variance already holds that of sampling the training rows.
        mean, row_variance = sample.compute_mean_and_variance(prediction.effect)
        train_effects = np.diff(cate_model.predict(train_z.T))[:, 0]
        train_variance = compute_mean_and_variance(train_effects, train_shares, score.dataset.clusters)[1]
        margin = float(
            model.compute_margin(variance + max(row_variance - outcome_variance * train_variance, 0), alpha)
        )
        return mean - margin, mean + margin

    def _predict_supported(self, sample: TargetSample) -> Prediction:
        """Return the sample's predictions. Raise NotIdentifiedError if it reaches outside common support."""
        prediction = self.model_.predict(sample.inputs)
        score = self.average_.score
        # A few treated rows can lie where treatment is next to absent, and still belong to the target.
        # Twice their share allows for sampling.
        tolerance = 2 * np.average(~score.nuisance.is_supported, weights=score.target_weights)
        if (share := np.average(~prediction.is_supported, weights=sample.weights)) > tolerance:
            raise NotIdentifiedError(
                f"Positivity violation: {share:.1%} of these rows have no counterpart in the other arm, so"
                " their average effect is not identified. Pass subset=has_counterpart(X), or read average_"
                " and target_."
            )
        return prediction
