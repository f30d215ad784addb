"""Fitting the residual model to out-of-fold residuals: its scale, then classes, a shape or atoms."""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from itemix.arrays import Array
from itemix.cate.residuals import SHIFT_GRID, ResidualClasses, ResidualModel, ScaleModel, solve_shifts
from itemix.data.encoding import MIN_CELL_SIZE
from itemix.distributions.normal_mixture import NormalMixture
from itemix.distributions.quantile_transform import MAX_SCORE, QuantileTransform
from itemix.errors import InputError
from itemix.learners.glm import GammaMARS
from itemix.learners.training import EPSILON, TrainingSet
from itemix.mixtures.gmlr import GMLR

MIN_TIE_PROBABILITY = 0.02  # that two rows share an outcome, from which "no change" is too likely to ignore
MAX_SCALE_RANGE = 12  # integers within this range are a rating scale, and every point of it is kept
MAX_BINS = 40  # for the outcomes that few rows share: each bin then holds 2.5% of them
MAX_ATOMS = 60  # the commonest values; each adds to the cost of every row
CUT_ITER = 15  # by when the ordered probit's cuts and shifts agree
MEAN_QUANTILE_LEVELS = (np.arange(64) + 0.5) / 64  # enough to stand for the fitted means
MIN_RELATIVE_SCALE = 0.2  # of the mean scale, so that no row's prediction is taken as certain
MAX_TROUGH_RATIO = 0.8  # to the lower peak: a density that falls this far between two peaks has classes
MIN_BIC_GAIN = 6.0  # strong evidence (Kass and Raftery 1995); with less, a second component is only a shape
LIMIT_DISTANCE = 3.0  # standard deviations: a normal with its mean this close to a limit would cross it
MAX_SHARE_NEAR_LIMIT = 0.01  # of the rows; so few near a limit leave the shape as it is
MIN_PEAK_WEIGHT = 0.1  # a smaller component is a tail, not a class
MAX_TOP_GAP = 0.15  # standard deviations among the ten highest outcomes; a normal's ten span about 0.9
SCORE_GRID = np.linspace(-MAX_SCORE, MAX_SCORE, 65)


@dataclass(frozen=True)
class ResidualSample:
    """Some training rows, their out-of-fold (rows, arms) means in standard units, and the scale model."""

    train: TrainingSet
    means: Array
    scale: ScaleModel = field(default_factory=ScaleModel)

    @cached_property
    def observed_means(self) -> Array:
        return self._select_observed_arm(self.means)

    @cached_property
    def row_scales(self) -> Array:
        scales = self.scale.predict(self.train.z, self.means.mean(axis=1))
        return self._select_observed_arm(np.broadcast_to(scales, self.means.shape))

    @property
    def scaled_residuals(self) -> Array:
        return (self.train.y - self.observed_means) / self.row_scales

    def fit_scale(self, rng: np.random.Generator) -> "ResidualSample":
        """Return the sample with a fitted scale model."""
        z = np.vstack([self.means.mean(axis=1), self.train.z])
        magnitudes = np.abs(self.train.y - self.observed_means) + EPSILON
        learner = GammaMARS(random_state=rng).fit_training_set(replace(self.train, z=z, y=magnitudes))
        log_scales = learner.predict(z.T)
        minimum = np.log(MIN_RELATIVE_SCALE * np.exp(log_scales).mean())
        lower, upper = np.maximum(np.quantile(log_scales, [0.005, 0.995]), minimum).tolist()
        return replace(self, scale=ScaleModel(learner.expansion_, (lower, upper)))

    def _select_observed_arm(self, values: Array) -> Array:
        return values[np.arange(len(values)), self.train.t]


def is_discrete(y: Array) -> bool:
    """Test whether the outcome is binary, or two random rows often share a value."""
    counts = np.unique(y, return_counts=True)[1].astype(float)
    return bool(len(counts) <= 2 or counts @ (counts - 1) / (len(y) * (len(y) - 1)) >= MIN_TIE_PROBABILITY)


def infer_limits(y: Array, people: Array | None) -> tuple[float, float]:
    """Return the limits of a continuous outcome. They scale with it.

    An outcome that never changes sign is taken to be unable to. A positive one whose highest values crowd
    together, as a proportion's do near 1, has an upper limit at their mean.
    """
    if y.min() < 0:
        return -np.inf, 0.0 if y.max() <= 0 else np.inf
    highest = find_highest_values(y, people)
    return 0.0, float(highest.mean()) if np.ptp(highest) < MAX_TOP_GAP * y.std() else np.inf


def find_highest_values(y: Array, people: Array | None) -> Array:
    """Return, in ascending order, the maxima of the MIN_CELL_SIZE people with the highest outcomes."""
    maxima = y if people is None else pd.Series(y).groupby(people).max().to_numpy()
    return np.sort(maxima)[-MIN_CELL_SIZE:]


def fit_discrete_model(
    sample: ResidualSample, y: Array, means: Array, factor_effects: Array
) -> ResidualModel:
    """Fit an ordered probit on the outcome's values. y and its observed-arm means are in the user's units."""
    values, value_index, is_atom = _bin_outcome(y, sample.train.people)
    train, residuals = sample.train, sample.scaled_residuals
    transforms, classes = [], []
    for arm, arm_factor_effects in enumerate(factor_effects):
        in_arm = train.t == arm
        weights = train.weights[in_arm]
        # One row's weight is shared among the values, so that none is impossible.
        counts = np.bincount(value_index[in_arm], weights, len(values)) + 1 / len(values)
        typical_means = np.quantile(
            means[in_arm], MEAN_QUANTILE_LEVELS, weights=weights, method="inverted_cdf"
        )
        transforms.append(_fit_cuts(values, counts.cumsum()[:-1] / counts.sum(), typical_means))
        std = np.sqrt(np.average(residuals[in_arm] ** 2, weights=weights))
        classes.append(_make_single_class(std, arm_factor_effects))
    lower_limit = float(values[0]) if is_atom[0] and values[0] == y.min() else 0.0 if y.min() >= 0 else None
    upper_limit = float(values[-1]) if is_atom[-1] and values[-1] == y.max() else None
    return ResidualModel(
        sample.scale, classes, transforms, lower_limit, upper_limit, bool((y == y.round()).all())
    )


def fit_continuous_model(
    sample: ResidualSample,
    limits: tuple[float, float],
    limit_distances: Array,
    factor_effects: Array,
    mixture: GMLR,
) -> tuple[ResidualModel, Array]:
    """Fit a small normal mixture in each arm. Return the model, and each row's log-density.

    With separate peaks its components are classes, and with one peak only a shape. `limit_distances` is how
    far each mean lies from the nearer limit, in standard units.
    """
    residuals = sample.scaled_residuals
    arms = _fit_mixtures(residuals, sample.train, mixture)
    densities = np.choose(sample.train.t, [arm.pdf(residuals) for arm in arms])
    log_density = np.log(densities / sample.row_scales + 1e-300)
    lower_limit, upper_limit = (limit if np.isfinite(limit) else None for limit in limits)
    stds = [float(arm.std()[0]) for arm in arms]
    meets_limit = (
        np.mean(limit_distances < LIMIT_DISTANCE * max(stds) * sample.row_scales) > MAX_SHARE_NEAR_LIMIT
    )
    if not meets_limit and _are_components_classes(arms, mixture):
        classes = [
            ResidualClasses(
                arm.weights[:, 0],
                arm.means - arm.mean(),
                arm.stds[:, 0],
                np.tile(effects, (len(arm.weights), 1)),
            )
            for arm, effects in zip(arms, factor_effects, strict=True)
        ]
        return ResidualModel(sample.scale, classes, None, lower_limit, upper_limit, False), log_density
    classes = list(map(_make_single_class, stds, factor_effects))
    transforms = list(map(_make_shape, arms))
    return ResidualModel(sample.scale, classes, transforms, lower_limit, upper_limit, False), log_density


def _bin_outcome(y: Array, people: Array | None) -> tuple[Array, Array, Array]:
    """Return the model's values, each row's index in them, and which are atoms that many rows share.

    The other values are means of at least MIN_CELL_SIZE people, so that none discloses a person.
    """
    distinct, distinct_index, counts = np.unique(y, return_inverse=True, return_counts=True)
    rows_per_person = 1 if people is None else np.bincount(people).max()
    if people is not None:
        counts = np.bincount(np.unique(np.c_[distinct_index, people], axis=0)[:, 0])
    is_integer = (distinct == distinct.round()).all()
    if len(distinct) <= 2 or (is_integer and np.ptp(distinct) <= MAX_SCALE_RANGE):
        tail_size = min(MIN_CELL_SIZE, len(y) // 4)
        lower, upper = (sign * find_highest_values(sign * y, people)[-tail_size:][0] for sign in (-1, 1))
        if len(distinct) > 2 and lower < upper:  # a rare extreme joins the next point
            distinct, distinct_index = np.unique(np.clip(y, lower, upper), return_inverse=True)
        return distinct, distinct_index, np.ones(len(distinct), bool)
    is_atom = counts >= max(MIN_CELL_SIZE, np.sort(counts)[-MAX_ATOMS:][0])
    remainder = np.sort(y[~is_atom[distinct_index]])
    bin_means = distinct[is_atom] if is_atom.any() else np.array([y.mean()])
    if bin_count := min(len(remainder) // (MIN_CELL_SIZE * rows_per_person), MAX_BINS):
        bin_means = np.array([part.mean() for part in np.array_split(remainder, bin_count)])
    bin_means = bin_means.round() if is_integer else bin_means
    values = np.union1d(distinct[is_atom], bin_means)
    nearest = bin_means[np.searchsorted((bin_means[1:] + bin_means[:-1]) / 2, y)]
    value_index = np.searchsorted(values, np.where(is_atom[distinct_index], y, nearest))
    return values, value_index, np.isin(values, distinct[is_atom])


def _fit_cuts(values: Array, cumulative: Array, means: Array) -> QuantileTransform:
    """Return the ordered probit under which rows with these means have the observed cumulative shares."""
    transform = QuantileTransform(ndtri(cumulative), values)
    for _ in range(CUT_ITER):
        shifts = solve_shifts(transform, means)
        marginal_cdf = ndtr(SHIFT_GRID[:, None] - (shifts - shifts.mean())).mean(axis=1)
        transform = QuantileTransform(np.interp(cumulative, marginal_cdf, SHIFT_GRID), values)
    return transform


def _fit_mixtures(residuals: Array, train: TrainingSet, mixture: GMLR) -> list[NormalMixture]:
    """Return each arm's mixture. Where none can be fitted and none was requested, each is one normal."""
    try:
        with warnings.catch_warnings(action="ignore"):  # a shape needs no last digit of convergence
            mixture.fit(residuals, train.t, sample_weight=train.weights if np.ptp(train.weights) else None)
    except InputError:
        if mixture.n_components != "auto":
            raise
        normal = NormalMixture(np.ones((1, 1)), np.zeros((1, 1)), np.full((1, 1), residuals.std() + EPSILON))
        return [normal] * train.arm_count
    return [
        NormalMixture(weights[:, None], means[:, None], np.sqrt(variances)[:, None])
        for weights, means, variances in zip(
            mixture.weights_, mixture.intercept_, mixture.variances_, strict=True
        )
    ]


def _are_components_classes(arms: list[NormalMixture], mixture: GMLR) -> bool:
    """Test whether there is one component, the user fixed their number, or they form clear peaks."""
    if all(len(arm.weights) == 1 for arm in arms) or mixture.n_components != "auto":
        return True
    is_significant = any(row["admissible"] and row["bic"] < -MIN_BIC_GAIN for row in mixture.selection_)
    return is_significant and any(map(_is_multimodal, arms))


def _is_multimodal(mixture: NormalMixture) -> bool:
    """Test whether two sizeable components have a clear trough between them."""
    for low, high in pairwise(np.sort(mixture.means[mixture.weights >= MIN_PEAK_WEIGHT])):
        density = mixture.pdf(np.linspace(low, high, 30))
        if density.min() < MAX_TROUGH_RATIO * min(density[0], density[-1]):
            return True
    return False


def _make_single_class(std: float, factor_effects: Array) -> ResidualClasses:
    return ResidualClasses(np.ones(1), np.zeros((1, 1)), np.array([std + EPSILON]), factor_effects[None])


def _make_shape(mixture: NormalMixture) -> QuantileTransform:
    """Return the mixture's quantiles by normal score, standardised to mean 0 and variance 1."""
    values = np.unique(mixture.means + mixture.stds * np.linspace(-MAX_SCORE, MAX_SCORE, 257))
    z_scores = (values - mixture.means) / mixture.stds
    cdf, survival = ((mixture.weights * ndtr(sign * z_scores)).sum(axis=0) for sign in (1, -1))
    scores = np.maximum.accumulate(np.where(cdf < 0.5, ndtri(cdf + 1e-300), -ndtri(survival + 1e-300)))
    return QuantileTransform(
        SCORE_GRID, (np.interp(SCORE_GRID, scores, values) - mixture.mean()) / mixture.std()
    )
