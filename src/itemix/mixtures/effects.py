"""Treatment effects and their intervals from a fitted mixture."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from itemix.arrays import Array, check_level, map_blocks
from itemix.data.prediction_inputs import PredictionInputs
from itemix.distributions.distribution import EffectDistribution
from itemix.distributions.normal_mixture import NormalMixture
from itemix.distributions.outcomes import ArmMixture
from itemix.errors import InputError
from itemix.estimator import TargetSample
from itemix.mixtures.base import BaseMixture
from itemix.mixtures.fitted import REPLICATE_BLOCK_ROWS
from itemix.mixtures.model_selection import SELECTION_ROWS, detect_covariate_dependent_mixing

BOUND_REPLICATES = 50  # estimates a standard error to about 10%


class MixtureEstimator(BaseMixture):
    """Implements `EffectEstimator`'s predictions for GMR, GMLR and GMLRUC."""

    def _predict_effect(self, inputs: PredictionInputs) -> Array:
        return self._fitted.predict_effect(inputs)

    def _predict_effect_interval(self, inputs: PredictionInputs, alpha: float) -> tuple[Array, Array]:
        return self._fitted.predict_effect_interval(inputs, self.get_bootstrap_replicates(), alpha)

    def _predict_arms(self, inputs: PredictionInputs) -> list[ArmMixture]:
        return self._fitted.predict_arms(inputs)

    def _predict_outcomes(self, inputs: PredictionInputs) -> list[NormalMixture]:
        return [arm.marginalize() for arm in self._predict_arms(inputs)]

    def _predict_distribution(
        self, inputs: PredictionInputs, y: Array | None, rho: float | None, classes: Any
    ) -> EffectDistribution:
        is_matched = isinstance(classes, str) and classes == "matched"
        pairings = self._pairings if is_matched else None
        rho = self._get_default_rho() if rho is None else rho
        return self._fitted.predict_distribution(inputs, y, rho, classes, pairings)

    def _predict_benefit_bounds(
        self, inputs: PredictionInputs, threshold: float, lower_is_better: bool, alpha: float | None
    ) -> tuple[Array, Array]:
        distribution = self._predict_distribution(inputs, None, None, None)
        low, high = distribution.prob_benefit_bounds(threshold, lower_is_better)
        if alpha is None:
            return low, high
        check_level(alpha, "alpha")
        replicates = self.get_bootstrap_replicates().theta[:BOUND_REPLICATES]
        squared_errors = np.zeros((2, len(inputs)))
        for theta in replicates:
            control, treated = self._fitted.predict_arms(inputs, theta[None])
            bounds = EffectDistribution(control, treated).prob_benefit_bounds(threshold, lower_is_better)
            squared_errors += np.subtract(bounds, (low, high)) ** 2
        margin = ndtri(1 - alpha / 2) * np.sqrt(squared_errors / len(replicates))
        return np.maximum(low - margin[0], 0), np.minimum(high + margin[1], 1)

    def _estimate_ate(self, sample: TargetSample) -> float:
        self._check_constant_mixing()
        return float(np.average(self._predict_effect(sample.inputs), weights=sample.weights))

    def _estimate_ate_interval(self, sample: TargetSample, alpha: float) -> tuple[float, float]:
        replicates = self.get_bootstrap_replicates()
        self._check_constant_mixing()
        theta = self._fitted.stack_replicates(replicates)

        def sum_effects(block: slice) -> Array:
            return self._fitted.compute_effects(theta, sample.inputs[block]) @ sample.weights[block, None]

        totals = map_blocks(sum_effects, len(sample.inputs), REPLICATE_BLOCK_ROWS).sum(axis=1)
        averages = totals / sample.weights.sum()
        estimate, sampling_variance = sample.compute_mean_and_variance(self._predict_effect(sample.inputs))
        variance = averages[2:].var(ddof=1) + sampling_variance
        low, high = replicates.compute_interval(np.array(estimate), averages[1], variance, alpha)
        return float(low), float(high)

    def _get_default_rho(self) -> float | None:
        """Return the rho that the model assumes if the user specifies none."""
        return None

    def _check_constant_mixing(self) -> None:
        """Raise InputError if class membership depends on x. Selection by BIC already excludes such fits."""
        if self.n_components == "auto":
            return
        em_data = self._training.em_data.draw_subsample(SELECTION_ROWS, np.random.default_rng(0))
        if detect_covariate_dependent_mixing(self._fitted.em_model, self._fitted.theta, em_data).any():
            raise InputError(
                "The mixing proportions depend on the covariates, so the average effect is biased. Use"
                " n_components='auto', or AdaptiveMixture."
            )
