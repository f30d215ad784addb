"""Sampling variances and confidence intervals, with weights, clusters and strata."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from itemix.arrays import Array, check_level
from itemix.data.dataset import is_constant_by_group
from itemix.errors import InputError
from itemix.scaling import standardize_columns

MIN_UNITS = 5  # in each arm; with fewer, a sandwich variance is far too small


@dataclass(frozen=True)
class Estimate:
    """A point estimate with its confidence interval and standard error."""

    estimate: float
    low: float
    high: float
    std_error: float

    @classmethod
    def from_variance(
        cls, estimate: float, variance: float, degrees_of_freedom: float, alpha: float
    ) -> "Estimate":
        """Return the estimate with Student's interval at level 1 - alpha."""
        check_level(alpha, "alpha")
        std_error = float(np.sqrt(variance))
        margin = float(stdtrit(max(degrees_of_freedom, 1), 1 - alpha / 2)) * std_error
        return cls(estimate, estimate - margin, estimate + margin, std_error)

    def rescale(self, factor: float) -> "Estimate":
        """Return the estimate of the parameter times a positive constant."""
        return Estimate(
            factor * self.estimate, factor * self.low, factor * self.high, factor * self.std_error
        )

    def clip(self, minimum: float, maximum: float) -> "Estimate":
        """Return the estimate and its interval, clipped to the parameter's range."""
        estimate, low, high = np.clip([self.estimate, self.low, self.high], minimum, maximum).tolist()
        return Estimate(estimate, low, high, self.std_error)


@dataclass(frozen=True)
class SamplingDesign:
    """What the variance of an inverse-weighted estimate depends on, beyond its influence values."""

    t: Array
    arm_weights: Array  # each row's total weight in the mean of its arm
    clusters: Array | None
    strata: Array | None  # given only where each stratum's treated share is fixed by design

    def count_arm_units(self, row_mask: Array | None = None) -> list[float]:
        """Return each arm's effective number of independent units in the masked rows."""
        return [count_effective_units(weights, None) for weights in self._sum_arm_weights(row_mask)]

    def estimate_interval(
        self,
        estimate: float,
        influence: Array,
        row_mask: Array | None = None,
        alpha: float = 0.05,
        extra_variance: float = 0.0,
    ) -> Estimate:
        """Return the interval of an estimate from the masked rows, whose error is the sum of `influence`.

        Each unit's square is divided by one minus its leverage, as the jackknife does, so that a unit
        with much of its arm's weight is not trusted.
        """
        arm_weights = self._sum_arm_weights(row_mask)
        leverage = np.max([weights / max(weights.sum(), 1e-300) for weights in arm_weights], axis=0)
        unit_count = int(np.count_nonzero(leverage))
        unit_influence = sum_by_cluster(influence, self.clusters)
        if self._stratum_contrasts is not None:
            strata, contrasts = self._stratum_contrasts
            unit_influence = (
                unit_influence - contrasts * np.bincount(strata, contrasts * unit_influence)[strata]
            )
            leverage = np.maximum(leverage, contrasts**2)
        variance = float(np.sum(unit_influence**2 / np.maximum(1 - leverage, 1 / max(unit_count, 1))))
        min_arm_units = min(count_effective_units(weights, None) for weights in arm_weights)
        degrees_of_freedom = min(unit_count - 2, 2 * min_arm_units - 2)
        if self._stratum_contrasts is not None:
            degrees_of_freedom = min(degrees_of_freedom, len(strata) - strata.max() - 2)
        return Estimate.from_variance(estimate, variance + extra_variance, degrees_of_freedom, alpha)

    def _sum_arm_weights(self, row_mask: Array | None) -> list[Array]:
        """For each arm, return each unit's weight in the masked rows."""
        weights = self.arm_weights if row_mask is None else self.arm_weights * row_mask
        return [sum_by_cluster(weights * (self.t == arm), self.clusters) for arm in range(self.t.max() + 1)]

    @cached_property
    def _stratum_contrasts(self) -> tuple[Array, Array] | None:
        """Each unit's stratum, and its centred treatment, scaled to unit norm within the stratum.

        Blocked randomisation leaves no variance along these vectors.
        """
        if self.strata is None:
            return None
        strata, treated = self.strata, self.t.astype(float)
        if self.clusters is not None:
            if not all(is_constant_by_group(labels, self.clusters).all() for labels in (strata, self.t)):
                return None
            first_row = np.unique(self.clusters, return_index=True)[1]
            strata, treated = strata[first_row], treated[first_row]
        centred = treated - (np.bincount(strata, treated) / np.bincount(strata))[strata]
        return strata, centred / np.sqrt(np.maximum(np.bincount(strata, centred**2), 1e-300))[strata]


def sum_by_cluster(values: Array, clusters: Array | None) -> Array:
    """Sum the rows' values within each independent unit."""
    return values if clusters is None else np.bincount(clusters, values)


def count_effective_units(weights: Array, clusters: Array | None) -> float:
    """Return Kish's effective sample size: as many equal units would give a mean the same variance."""
    totals = sum_by_cluster(weights, clusters)
    return round(float(totals.sum() ** 2 / (totals @ totals)), 6) if totals.any() else 0.0


def check_arm_sizes(t: Array, weights: Array, clusters: Array | None) -> None:
    """Raise InputError if an arm has under MIN_UNITS effective units."""
    arm_count = max(int(t.max(initial=0)) + 1, 2)
    if min(count_effective_units(weights * (t == arm), clusters) for arm in range(arm_count)) < MIN_UNITS:
        unit_name = "rows" if clusters is None else "clusters"
        is_uneven = weights.any() and np.ptp(weights[weights > 0])
        detail = ", counting uneven weights for less" if is_uneven else ""
        raise InputError(f"Each arm needs at least {MIN_UNITS} {unit_name}{detail}.")


def compute_mean_and_variance(values: Array, weights: Array, clusters: Array | None) -> tuple[float, float]:
    """Return a weighted mean, and its variance when whole clusters are resampled."""
    mean = float(np.average(values, weights=weights))
    unit_count = np.count_nonzero(sum_by_cluster(weights, clusters))
    totals = sum_by_cluster(weights * (values - mean), clusters) / weights.sum()
    return mean, float(totals @ totals * unit_count / max(unit_count - 1, 1))


def estimate_treatment_coefficient(
    y: Array,
    t: Array,
    x: Array,
    weights: Array | None = None,
    clusters: Array | None = None,
    alpha: float = 0.05,
    instrument: Array | None = None,
) -> Estimate:
    """Return t's coefficient beside x, by (two-stage) least squares, with a sandwich interval."""
    weights = np.ones(len(y)) if weights is None else weights
    instrument = t if instrument is None else instrument
    check_arm_sizes(instrument, weights, clusters)
    sqrt_weights = np.sqrt(weights / weights.mean())[:, None]
    controls = sqrt_weights * np.column_stack([np.ones(len(y)), standardize_columns(x)])
    targets = sqrt_weights * np.column_stack([instrument, t, y])
    coef, _, rank, _ = np.linalg.lstsq(controls, targets, rcond=1e-9)
    instrument_residuals, t_residuals, y_residuals = (targets - controls @ coef).T
    if abs(first_stage := instrument_residuals @ t_residuals) < 1e-9 * len(y):
        raise InputError("Positivity violation: the covariates determine the treatment.")
    slope = float(instrument_residuals @ y_residuals / first_stage)
    totals = (
        sum_by_cluster(instrument_residuals * (y_residuals - slope * t_residuals), clusters) / first_stage
    )
    unit_count = np.count_nonzero(sum_by_cluster(weights, clusters))
    row_count = np.count_nonzero(weights)
    correction = unit_count / (unit_count - 1) * (row_count - 1) / max(row_count - rank - 1, 1)
    variance = float(correction * (totals @ totals))
    return Estimate.from_variance(slope, variance, count_effective_units(weights, clusters) - 1, alpha)
