"""The effect's distribution within each pair of a control and a treated class.

Arrays are (n_control_classes, n_treated_classes, n_rows). Where rho is unspecified, side=+1 selects the
largest CDF that any rho gives, and side=-1 the smallest.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from itemix.arrays import Array
from itemix.distributions.outcomes import ArmMixture

MIN_RELATIVE_STD = 1e-9  # at rho = 1 an effect's distribution can be a point mass
MIN_WEIGHT = 1e-300  # avoids division by a mixing proportion that has underflowed


@dataclass(frozen=True)
class NormalEffect:
    """The effect for a specified rho (equation 3.12). Both sides are equal."""

    mean: Array
    std: Array

    def __getitem__(self, row_index: Array) -> "NormalEffect":
        return NormalEffect(self.mean[..., row_index], self.std[..., row_index])

    def cdf(self, value: Array | float, side: int) -> Array:
        """Return one side's P(effect <= value) in each pair."""
        return ndtr((value - self.mean) / self.std)

    def ppf(self, q: float, side: int) -> Array:
        """Return one side's quantile at probability q in each pair."""
        return self.mean + self.std * ndtri(q)


@dataclass(frozen=True)
class UnconditionalEnvelope:
    """The envelope over rho if neither outcome is observed. Only the variance depends on rho (1.18)."""

    mean: Array
    min_std: Array
    max_std: Array

    def __getitem__(self, row_index: Array) -> "UnconditionalEnvelope":
        return UnconditionalEnvelope(*(values[..., row_index] for values in vars(self).values()))

    def cdf(self, value: Array | float, side: int) -> Array:
        """Return one side's P(effect <= value) in each pair."""
        deviation = value - self.mean
        return ndtr(deviation / np.where(side * deviation > 0, self.min_std, self.max_std))

    def ppf(self, q: float, side: int) -> Array:
        """Return one side's quantile at probability q in each pair."""
        return self.mean + ndtri(q) * (self.min_std if side * (q - 0.5) > 0 else self.max_std)


@dataclass(frozen=True)
class ConditionalEnvelope:
    """The envelope over rho if one outcome is observed, with z-score e.

    The counterfactual's z-score is rho e + sqrt(1 - rho^2) z. The maximum over rho of its CDF at u is 1 for
    u >= -|e|, and otherwise Phi(-sqrt(u^2 - e^2)).
    """

    mean: Array
    std: Array
    observed_score: Array

    def __getitem__(self, row_index: Array) -> "ConditionalEnvelope":
        return ConditionalEnvelope(*(values[..., row_index] for values in vars(self).values()))

    def cdf(self, value: Array | float, side: int) -> Array:
        """Return one side's P(effect <= value) in each pair."""
        u = side * (value - self.mean) / self.std
        tail_probability = ndtr(-np.sqrt(np.maximum(u**2 - self.observed_score**2, 0)))
        max_probability = np.where(u >= -np.abs(self.observed_score), 1.0, tail_probability)
        return max_probability if side > 0 else 1 - max_probability

    def ppf(self, q: float, side: int) -> Array:
        """Return one side's quantile at probability q in each pair."""
        return self.mean - side * self.std * np.hypot(self.observed_score, min(side * ndtri(q), 0))


PairEffects = NormalEffect | UnconditionalEnvelope | ConditionalEnvelope


def compute_unconditional_effects(control: ArmMixture, treated: ArmMixture, rho: float | None) -> PairEffects:
    """Return each pair's distribution of the effect if neither outcome is observed."""
    mean = treated.means - control.means[:, None]
    s0 = control.residual_stds[:, None]
    s1 = treated.residual_stds
    loading_differences = treated.factor_loadings[:, None] - control.factor_loadings[:, :, None]
    factor_variance = (loading_differences**2).sum(axis=0)
    sampling_variance = treated.mean_std_errors**2 + control.mean_std_errors[:, None] ** 2

    def compute_std(rho: float) -> Array:
        variance = factor_variance + sampling_variance + (s1 - s0) ** 2 + 2 * (1 - rho) * s0 * s1
        return np.maximum(np.sqrt(variance), MIN_RELATIVE_STD * s1)

    if rho is None:
        return UnconditionalEnvelope(mean, compute_std(1), compute_std(-1))
    return NormalEffect(mean, compute_std(rho))


def compute_conditional_effects(
    control: ArmMixture, treated: ArmMixture, rho: float | None, y: Array, t: Array
) -> tuple[PairEffects, Array]:
    """Return each pair's distribution of the effect, and its likelihood ratio, for outcome y in arm t."""
    is_treated = t == 1

    def split_by_observation(control_values: Array, treated_values: Array) -> tuple[Array, Array]:
        observed = np.where(is_treated, treated_values, control_values[:, None])
        counterfactual = np.where(is_treated, control_values[:, None], treated_values)
        return observed, counterfactual

    def compute_likelihood_ratio(arm: ArmMixture) -> Array:
        return arm.marginalize().compute_responsibilities(y) / np.maximum(arm.weights, MIN_WEIGHT)

    observed_mean, counterfactual_mean = split_by_observation(control.means, treated.means)
    observed_std, counterfactual_std = split_by_observation(
        control.marginalize().stds, treated.marginalize().stds
    )
    likelihood_ratio, _ = split_by_observation(
        compute_likelihood_ratio(control), compute_likelihood_ratio(treated)
    )
    score = (y - observed_mean) / observed_std
    sign = np.where(is_treated, -1, 1)
    if rho is None:
        return ConditionalEnvelope(
            sign * (counterfactual_mean - y), counterfactual_std, score
        ), likelihood_ratio
    slope = compute_covariance(control, treated, rho) / observed_std
    variance = np.maximum(counterfactual_std**2 - slope**2, (MIN_RELATIVE_STD * counterfactual_std) ** 2)
    return NormalEffect(sign * (counterfactual_mean + slope * score - y), np.sqrt(variance)), likelihood_ratio


def compute_covariance(control: ArmMixture, treated: ArmMixture, rho: float) -> Array:
    """Return each pair's Cov(Y(0), Y(1)) for the residual correlation rho."""
    factor_covariance = (control.factor_loadings[:, :, None] * treated.factor_loadings[:, None]).sum(axis=0)
    return factor_covariance + rho * control.residual_stds[:, None] * treated.residual_stds
