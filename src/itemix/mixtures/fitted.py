"""A fitted mixture's parameters and predictions, in the user's units. It holds no training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from itemix.arrays import Array, check_level, map_blocks
from itemix.data.prediction_inputs import PredictionInputs
from itemix.distributions.distribution import EffectDistribution
from itemix.distributions.outcomes import ArmMixture, combine_mixtures
from itemix.errors import InputError
from itemix.mixtures.em_model import MixtureEMModel, StandardizedInputs
from itemix.mixtures.pairings import Pairings
from itemix.scaling import Scaling

REPLICATE_BLOCK_ROWS = 512  # so that the effects of all the replicates stay in cache


@dataclass(frozen=True)
class BootstrapReplicates:
    """Bootstrap refits without shrinkage, since the variance of a shrunk slope omits its bias."""

    theta: Array  # (n_replicates, theta_length)
    n_units: float  # the effective number of rows or clusters

    def compute_interval(
        self, estimate: Array, unshrunk_estimate: Array, variance: Array, alpha: float
    ) -> tuple[Array, Array]:
        """Return Student's t interval about unshrunk_estimate, widened if necessary to contain estimate."""
        check_level(alpha, "alpha")
        degrees_of_freedom = self.n_units - 2
        std_error = np.sqrt(variance * self.n_units / degrees_of_freedom)
        margin = stdtrit(degrees_of_freedom, 1 - alpha / 2) * std_error
        low = np.minimum(unshrunk_estimate - margin, estimate)
        high = np.maximum(unshrunk_estimate + margin, estimate)
        return low, high


@dataclass(frozen=True)
class FittedMixture:
    """An EM model with its estimated parameters and the scaling of its variables."""

    em_model: MixtureEMModel
    scaling: Scaling  # of (x, M, y)
    theta: Array  # (1, theta_length)
    unshrunk_theta: Array  # (1, theta_length): the centre of the bootstrap

    def standardize_inputs(self, inputs: PredictionInputs) -> StandardizedInputs:
        """Return the inputs in the EM model's units."""
        m = None if inputs.m is None else self.scaling.apply(inputs.m, self.em_model.n_covariates).T
        return StandardizedInputs(self.scaling.make_design_matrix(inputs.x), m, inputs.t)

    def compute_effects(self, theta: Array, inputs: PredictionInputs) -> Array:
        """Return the (B, n_rows) values of tau(x) for a batch of thetas."""
        self._require_treatment()
        return self.em_model.predict_effects(theta, self.standardize_inputs(inputs)) * self.scaling.scale[-1]

    def predict_effect(self, inputs: PredictionInputs) -> Array:
        """Return the (n_rows,) estimates of tau(x)."""
        return map_blocks(lambda block: self.compute_effects(self.theta, inputs[block])[0], len(inputs))

    def stack_replicates(self, replicates: BootstrapReplicates) -> Array:
        """Return one batch of theta, unshrunk_theta and then the replicates."""
        return np.concatenate([self.theta, self.unshrunk_theta, replicates.theta])

    def predict_effect_interval(
        self, inputs: PredictionInputs, replicates: BootstrapReplicates, alpha: float
    ) -> tuple[Array, Array]:
        """Return the (n_rows,) confidence limits for tau(x) at level 1 - alpha."""
        theta = self.stack_replicates(replicates)

        def compute_limits(block: slice) -> Array:
            effects = self.compute_effects(theta, inputs[block])
            variance = effects[2:].var(axis=0, ddof=1)
            return np.stack(replicates.compute_interval(effects[0], effects[1], variance, alpha))

        low, high = map_blocks(compute_limits, len(inputs), REPLICATE_BLOCK_ROWS)
        return low, high

    def predict_arms(self, inputs: PredictionInputs, theta: Array | None = None) -> list[ArmMixture]:
        """Return each arm's outcome mixture at theta, which defaults to the estimate."""
        theta = self.theta if theta is None else theta
        arms = self.em_model.predict_arms(theta, self.standardize_inputs(inputs))
        return [arm.rescale(self.scaling.centre[-1], self.scaling.scale[-1]) for arm in arms]

    def predict_distribution(
        self,
        inputs: PredictionInputs,
        y: Array | None,
        rho: float | None,
        classes: Any,
        pairings: Pairings | None = None,
    ) -> EffectDistribution:
        """Return the distribution of Y(1) - Y(0), conditional on any y and averaged over any pairings."""
        self._require_treatment()
        if pairings is None:
            control, treated = self.predict_arms(inputs)
        else:
            arms_by_pairing = [self.predict_arms(inputs, theta[None]) for theta in pairings.theta]
            control, treated = (
                combine_mixtures([arms[arm] for arms in arms_by_pairing], pairings.weights) for arm in (0, 1)
            )
        return EffectDistribution(control, treated, rho, classes, y, None if y is None else inputs.t)

    def _require_treatment(self) -> None:
        """Raise InputError after a one-sample fit."""
        if self.em_model.n_arms == 1:
            raise InputError("The model was fitted without a treatment T, so it has no effects.")
