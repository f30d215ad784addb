"""The distribution of an outcome about its mean: a scale that may vary, and normal classes or a shape."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from itemix.arrays import Array
from itemix.distributions.distribution import EffectDistribution
from itemix.distributions.outcomes import ArmMixture
from itemix.distributions.quantile_transform import MAX_SCORE, QuantileTransform, TransformedNormal
from itemix.learners.basis import BasisExpansion

MIN_UNIQUE_SHARE = 0.2  # of a class's standard deviation, however much the factors seem to explain
SHIFT_GRID = np.linspace(-MAX_SCORE, MAX_SCORE, 161)
MAX_SHIFT_MARGIN = 3.1  # beyond the outermost cut: a score that one row in a thousand passes
LIMIT_MARGIN = 0.01  # standard deviations of the outcome: half a percent for a probability of one half
MAX_MEAN_SHARE = 0.9  # of a discrete outcome's highest value; a greater mean rescales the values


@dataclass(frozen=True)
class ScaleModel:
    """The log of the mean absolute residual, from the mean outcome and z, clipped to its fitted range."""

    expansion: BasisExpansion | None = None
    limits: tuple[float, float] = (0.0, 0.0)

    def predict(self, z: Array, mean: Array) -> Array:
        """Return the (rows, arms) scales, or (rows, 1) ones if the scale is constant."""
        if self.expansion is None:
            return np.ones((len(mean), 1))
        return np.exp(np.clip(self.expansion.predict(np.vstack([mean, z]).T), *self.limits))


@dataclass(frozen=True)
class ResidualClasses:
    """One arm's normal classes, in units of the scale."""

    weights: Array
    offsets: Array  # (classes, 1 or 1 + columns): each class's distance from the mean, with any slopes
    stds: Array  # given all the measurements
    factor_effects: Array  # (classes, factors), in standard units


@dataclass(frozen=True)
class ResidualModel:
    """Normal classes in each arm or, with quantile transforms, one class of any shape."""

    scale: ScaleModel
    classes: list[ResidualClasses]
    transforms: list[QuantileTransform] | None
    lower_limit: float | None  # of the outcome
    upper_limit: float | None
    is_integer: bool

    @property
    def is_discrete(self) -> bool:
        return self.transforms is not None and self.transforms[0].is_discrete

    @property
    def limits(self) -> tuple[float, float]:
        lower = -np.inf if self.lower_limit is None else self.lower_limit
        return lower, np.inf if self.upper_limit is None else self.upper_limit

    @property
    def outcome_range(self) -> float:
        return self.limits[1] - self.limits[0]

    def clip_means(self, means: Array, outcome_std: float, preserve_effect: bool) -> Array:
        """Keep the (rows, arms) means off the limits. With `preserve_effect`, a row's means move together."""
        lower = self.limits[0] + LIMIT_MARGIN * outcome_std
        upper = self.limits[1] - LIMIT_MARGIN * outcome_std
        shift = np.maximum(lower - means.min(axis=1), 0) - np.maximum(means.max(axis=1) - upper, 0)
        return np.clip(means + preserve_effect * shift[:, None], lower, upper)

    def make_arms(
        self, z: Array, means: Array, scales: Array, factor_choleskys: tuple[Array, Array], mean_std: Array
    ) -> list[ArmMixture]:
        """Return each arm's mixture, from (rows, arms) means and scales in the outcome's units.

        `factor_choleskys` are those of the factors' covariance in these rows and in a complete row, times
        the outcome's standard deviation. `mean_std` is the sampling error of each arm's mean.
        """
        arms = []
        for classes, mean, scale in zip(
            self.classes, means.T, np.broadcast_to(scales, means.shape).T, strict=True
        ):
            offsets = classes.offsets[:, :1] + (
                classes.offsets[:, 1:] @ z if classes.offsets.shape[1] > 1 else 0
            )
            loadings, complete_loadings = (
                np.einsum("kl,nlm->mkn", classes.factor_effects, cholesky) for cholesky in factor_choleskys
            )
            total_std = classes.stds[:, None] * scale
            unique_variance = total_std**2 - (complete_loadings**2).sum(axis=0)
            unique_std = np.sqrt(np.maximum(unique_variance, (MIN_UNIQUE_SHARE * total_std) ** 2))
            arms.append(
                ArmMixture.from_arrays(
                    classes.weights[:, None], mean + scale * offsets, loadings, unique_std, mean_std
                )
            )
        return arms

    def make_marginal(self, transform: QuantileTransform, arm: ArmMixture) -> TransformedNormal:
        """Return the arm's outcome distribution, with the transform's shape and the mixture's mean."""
        mean = arm.means[0]
        zeros = np.zeros(arm.row_count)
        lower, upper = self.limits
        if not transform.is_discrete:
            return TransformedNormal(
                transform, mean, arm.marginalize().stds[0], zeros, lower, upper_limit=upper
            )
        is_unbounded = self.upper_limit is None and transform.values[0] >= 0
        scale = np.maximum(mean / (MAX_MEAN_SHARE * transform.values[-1]), 1) if is_unbounded else zeros + 1
        return TransformedNormal(
            transform, zeros, scale, solve_shifts(transform, mean / scale), lower, self.is_integer
        )

    def compute_probability_slope(self, distribution: EffectDistribution) -> Array:
        """Return about how fast a probability moves with the mean: as a normal's, or one to one if binary."""
        if (
            self.transforms is not None
            and len(self.transforms[0].values) == 2
            and np.isfinite(self.outcome_range)
        ):
            return np.full(len(distribution), 1 / self.outcome_range)
        variances = [arm.marginalize().stds[0] ** 2 for arm in (distribution.control, distribution.treated)]
        return 1 / np.sqrt(2 * np.pi * np.mean(variances, axis=0))


def solve_shifts(transform: QuantileTransform, means: Array) -> Array:
    """Return the shift of the normal score that gives a discrete outcome each mean."""
    grid_means = transform.values[0] + np.diff(transform.values) @ ndtr(SHIFT_GRID - transform.knots[:, None])
    shifts = np.interp(means, grid_means, SHIFT_GRID)
    return np.clip(shifts, transform.knots[0] - MAX_SHIFT_MARGIN, transform.knots[-1] + MAX_SHIFT_MARGIN)
