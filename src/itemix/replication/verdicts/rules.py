"""Decision rules that compare published values with replications of the same procedure.

The papers report no seeds, so a value can be reproduced only in distribution.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from itemix.arrays import Array
from itemix.replication.summaries import CRITICAL_Z, TAIL_PROBABILITY, compute_quantile_error

CONSISTENT, OUTSIDE, UNINFORMATIVE = "consistent", "outside the range", "uninformative"
NOT_IDENTIFIED, NOT_AVAILABLE, NOT_COMPARABLE = "not identified", "not available", "not comparable"
TESTED_VERDICTS = (CONSISTENT, OUTSIDE, UNINFORMATIVE)
MIN_RUNS_FOR_QUANTILES = 40  # with fewer, the expected count in a 2.5% tail is below 1
MAX_RELATIVE_WIDTH = 0.5  # a wider interval accepts more of the plausible range than it rejects
CORRELATION_SHRINKAGE = 0.1  # keeps the covariance invertible with fewer runs than quantities


@dataclass(frozen=True)
class ReferenceInterval:
    """A prediction interval for the result of one more run."""

    low: float = np.nan
    high: float = np.nan
    draws: int = 0
    false_positive_rate: float = 0.0  # the probability that a correctly reported value is outside
    limit_errors: tuple[float, float] = (0.0, 0.0)  # the Monte Carlo standard errors of low and high

    @classmethod
    def from_replications(cls, values: pd.Series) -> Self:
        """Return a 95% prediction interval from the quantiles of `values`, or Student's for small n."""
        n = int(values.count())
        if n < 2:
            return cls(draws=n)
        if n < MIN_RUNS_FOR_QUANTILES:
            margin = stdtrit(n - 1, 1 - TAIL_PROBABILITY) * values.std() * np.sqrt(1 + 1 / n)
            error = np.hypot(
                values.std() / np.sqrt(n), margin / np.sqrt(2 * (n - 1))
            )  # of the mean and margin
            return cls(
                values.mean() - margin, values.mean() + margin, n, 2 * TAIL_PROBABILITY, (error, error)
            )
        # A new run is outside quantiles estimated from n others with probability slightly above 5%.
        probabilities = [TAIL_PROBABILITY, 1 - TAIL_PROBABILITY]
        low, high = values.quantile(probabilities)
        low_error, high_error = (compute_quantile_error(values, probability) for probability in probabilities)
        return cls(low, high, n, 2 * (TAIL_PROBABILITY * (n - 1) + 1) / (n + 1), (low_error, high_error))

    @classmethod
    def from_extremes(cls, values: pd.Series) -> Self:
        """Return the interval from the minimum to the maximum of `values`."""
        return cls(values.min(), values.max(), len(values), 2 / (len(values) + 1))

    def compute_position(self, value: float, rounding_error: float) -> float:
        """Return `value` on a scale whose -1 and 1 are the limits, widened by `rounding_error`."""
        return (value - (self.low + self.high) / 2) / ((self.high - self.low) / 2 + rounding_error)

    def is_near_limit(self, value: float, rounding_error: float) -> bool:
        """Return whether `value` is within Monte Carlo error of a limit, widened by `rounding_error`."""
        limits = np.array([self.low - rounding_error, self.high + rounding_error])
        return bool((np.abs(value - limits) < CRITICAL_Z * np.array(self.limit_errors)).any())


def assign_verdict(
    published: float, rounding_error: float, interval: ReferenceInterval, plausible_width: float
) -> str:
    """Return the verdict on `published` against `interval`, widened by `rounding_error`.

    `plausible_width` is the width of the range of values that were plausible before any fit.
    """
    if np.isnan(interval.low):
        return NOT_AVAILABLE
    if not interval.low - rounding_error <= published <= interval.high + rounding_error:
        return OUTSIDE
    return (
        UNINFORMATIVE if interval.high - interval.low > MAX_RELATIVE_WIDTH * plausible_width else CONSISTENT
    )


def compute_joint_p_value(published: Array, runs: Array, decimals: int) -> float:
    """Return the Monte Carlo p-value of the Mahalanobis distance of `published` among `runs`.

    The runs are rounded to `decimals` and pooled with the published one. All are then exchangeable under
    the null hypothesis, so the test has its nominal level for any distribution.
    """
    pooled = np.vstack([published, runs.round(decimals)])
    centred = pooled - pooled.mean(axis=0)
    covariance = centred.T @ centred / len(pooled)
    variances = np.diag(covariance) + 10.0 ** (-2 * decimals)  # rounding limits the precision
    regularized = (1 - CORRELATION_SHRINKAGE) * covariance + CORRELATION_SHRINKAGE * np.diag(variances)
    distances = np.vecdot(centred, np.linalg.solve(regularized, centred.T).T)
    return float(np.mean(distances >= distances[0]))
