"""A fitted AdaptiveMixture: all that is needed to predict for new rows, and none of the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from itemix.arrays import Array, check_level
from itemix.cate.effect_model import CateModel
from itemix.cate.features import FeatureTransformer
from itemix.cate.residuals import ResidualModel
from itemix.data.prediction_inputs import PredictionInputs
from itemix.distributions.copula import CopulaEffectDistribution
from itemix.distributions.distribution import EffectDistribution
from itemix.inference.support import Exclusion, find_supported_rows
from itemix.scaling import Scaling


@dataclass(frozen=True)
class FittedModel:
    """The stages' results that a prediction needs."""

    features: FeatureTransformer
    outcome_scaling: Scaling
    cate_model: CateModel
    residual_model: ResidualModel
    exclusions: list[Exclusion]
    arm_sizes: list[float]  # effective numbers of independent units

    @property
    def outcome_std(self) -> float:
        return float(self.outcome_scaling.scale[0])

    def predict(self, inputs: PredictionInputs) -> "Prediction":
        """Return the rows' predictions, each part of which is computed on first use."""
        return Prediction(self, inputs, *self.features.transform(inputs))

    def compute_margin(self, variance: Array | float, alpha: float) -> Array:
        """Return the half-width of a confidence interval with this variance."""
        check_level(alpha, "alpha")
        return stdtrit(self.cate_model.degrees_of_freedom, 1 - alpha / 2) * np.sqrt(variance)


@dataclass(frozen=True)
class Prediction:
    """A fitted model's predictions for some rows, in the outcome's units."""

    model: FittedModel
    inputs: PredictionInputs
    z: Array
    factor_cholesky: Array

    @cached_property
    def means(self) -> Array:
        """(rows, arms) conditional means."""
        model = self.model
        means = model.outcome_scaling.centre[0] + model.outcome_std * self._standard_means
        return model.residual_model.clip_means(means, model.outcome_std, model.cate_model.is_constant)

    @property
    def effect(self) -> Array:
        return self.means[:, 1] - self.means[:, 0]

    @cached_property
    def effect_std(self) -> Array:
        """The standard error of tau(x), without the allowance for undetected heterogeneity."""
        return self.model.outcome_std * self.model.cate_model.predict_std(self.z.T)

    @cached_property
    def is_supported(self) -> Array:
        """Whether each row lies within common support."""
        if not self.model.exclusions:
            return np.ones(len(self.inputs), bool)
        return find_supported_rows(self.model.exclusions, self.model.features.impute_features(self.inputs))

    def compute_effect_interval(self, alpha: float = 0.05) -> tuple[Array, Array]:
        """Return pointwise confidence limits for tau(x)."""
        model = self.model
        margin = model.compute_margin(
            self.effect_std**2 + model.cate_model.selection_variance * model.outcome_std**2, alpha
        )
        outcome_range = model.residual_model.outcome_range
        return np.maximum(self.effect - margin, -outcome_range), np.minimum(
            self.effect + margin, outcome_range
        )

    def make_distribution(
        self, y: Array | None = None, rho: float | None = None, classes: Any = None
    ) -> EffectDistribution:
        """Return the distribution of Y(1) - Y(0), given any outcome y in the arm `inputs.t`."""
        model, residual_model = self.model, self.model.residual_model
        scales = model.outcome_std * residual_model.scale.predict(self.z, self._standard_means.mean(axis=1))
        choleskys = (
            model.outcome_std * self.factor_cholesky,
            model.outcome_std * model.features.compute_complete_cholesky(),
        )
        arms = residual_model.make_arms(self.z, self.means, scales, choleskys, self.effect_std / np.sqrt(2))
        t = None if y is None or self.inputs.t is None else self.inputs.t == 1
        if residual_model.transforms is None:
            return EffectDistribution(arms[0], arms[1], rho, classes, y, t)
        control, treated = map(residual_model.make_marginal, residual_model.transforms, arms)
        return CopulaEffectDistribution(arms[0], arms[1], rho, classes, y, t, marginals=(control, treated))

    def compute_benefit_bounds(
        self, threshold: float, lower_is_better: bool, alpha: float | None = 0.05
    ) -> tuple[Array, Array]:
        """Return Makarov's bounds, widened unless alpha is None for the error in tau(x) and in the shapes."""
        distribution, residual_model = self.make_distribution(), self.model.residual_model
        if alpha is None:
            return distribution.prob_benefit_bounds(threshold, lower_is_better)
        check_level(alpha, "alpha")
        critical_value = ndtri(1 - alpha / 2)
        margin = critical_value * self.effect_std
        if residual_model.is_discrete:  # a shift would break the ties, so the error counts as a probability
            low, high = distribution.prob_benefit_bounds(threshold, lower_is_better)
            margin *= residual_model.compute_probability_slope(distribution)
            low, high = np.maximum(low - margin, 0), np.minimum(high + margin, 1)
        else:
            low, high = distribution.prob_benefit_bounds(threshold, lower_is_better, margin)
        binomial_factor = critical_value**2 * sum(1 / size for size in self.model.arm_sizes)
        low = low - np.sqrt(binomial_factor * low * (1 - low))
        high = high + np.sqrt(binomial_factor * high * (1 - high))
        return np.maximum(low, 0), np.minimum(high, 1)

    @cached_property
    def _standard_means(self) -> Array:
        return self.model.cate_model.predict(self.z.T)
