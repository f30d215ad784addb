"""Doubly robust scores (1.11). Every average, subgroup, policy value and sensitivity analysis uses them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itemix.arrays import Array
from itemix.data.dataset import Dataset
from itemix.errors import NotIdentifiedError
from itemix.inference.assignment import MAX_UNSUPPORTED_SHARE
from itemix.inference.estimands import ALL, OVERLAP, TARGETS, TREATED, Estimand
from itemix.inference.nuisance import NuisancePredictions
from itemix.inference.variance import Estimate, SamplingDesign, check_arm_sizes

LIGHT_TAIL_KURTOSIS = 9.0  # an exponential's; up to it, an arm's sample variance is reliable enough
POOLED_DEGREES_OF_FREEDOM = 4.0  # the pooled variance's prior weight, as in a robust t prior


@dataclass(frozen=True)
class Score:
    """A linear score, psi_a theta + psi_b, whose weighted mean is zero at the average effect theta.

    That also holds within any subgroup that the covariates define. Rows outside the target are zero.

    Attributes
    ----------
    psi_a, psi_b : ndarray of shape (n_rows,)
        As in DoubleML. Minus psi_a is each row's membership of the target.
    arm_scores : ndarray of shape (n_rows, n_arms)
        The part of psi_b for each arm's mean.
    ipw_weights : ndarray of shape (n_rows,)
        What lets each row's arm stand for the target, before any weighting for lost outcomes.
    residuals : ndarray of shape (n_rows,)
        From the observed arm's mean; zero where the outcome is unobserved.
    correction : tuple of float
        The size and the variance of any bias correction that was added to the effects.
    """

    dataset: Dataset
    nuisance: NuisancePredictions
    estimand: Estimand
    psi_a: Array
    psi_b: Array
    arm_scores: Array
    ipw_weights: Array
    residuals: Array
    design: SamplingDesign
    correction: tuple[float, float] = (0.0, 0.0)

    @cached_property
    def target_weights(self) -> Array:
        """Each row's weight in the target population."""
        return -self.psi_a * self.dataset.row_weights

    @cached_property
    def excluded_share(self) -> float:
        """The share of the estimand's population that failed the positivity check."""
        membership = self.estimand.compute_membership(self.dataset.arms, self.nuisance.assignment)
        return float(np.average(self.psi_a == 0, weights=self.dataset.row_weights * membership))

    @property
    def target(self) -> str:
        """The name of the population that the average covers."""
        return "common_support" if self.estimand is ALL and self.excluded_share else self.estimand.name

    def estimate_average(self, row_mask: Array | None = None, alpha: float = 0.05) -> Estimate:
        """Return the average effect in the target, or in a subgroup that the covariates define.

        Raises InputError if an arm has too few independent units there.
        """
        selection = 1.0 if row_mask is None else row_mask
        check_arm_sizes(self.design.t, self.design.arm_weights * selection, self.design.clusters)
        variance = self.correction[1] + self._compute_small_sample_variance(row_mask)
        average = self.solve_score(self.psi_b, row_mask, alpha, variance)
        return average.clip(-1, 1) if self._is_binary else average

    def solve_score(
        self, psi_b: Array, row_mask: Array | None = None, alpha: float = 0.05, extra_variance: float = 0.0
    ) -> Estimate:
        """Return the root of the score with this psi_b, in the masked rows, and its interval."""
        weights = self.dataset.row_weights if row_mask is None else self.dataset.row_weights * row_mask
        jacobian = -(weights @ self.psi_a)
        estimate = float(weights @ psi_b / jacobian)
        influence = weights * (psi_b + estimate * self.psi_a) / jacobian
        return self.design.estimate_interval(estimate, influence, row_mask, alpha, extra_variance)

    def estimate_arm_means(self) -> Array:
        """Return each arm's mean potential outcome in the target."""
        return self.dataset.row_weights @ self.arm_scores / self.target_weights.sum()

    def estimate_ratio(self, alpha: float = 0.05) -> Estimate | None:
        """Return the ratio of the arms' means, with an interval from the log scale. None without events."""
        means = self.estimate_arm_means()
        event_weights = np.bincount(self.design.t, self.design.arm_weights * (self.dataset.y > 0))
        if means.min() <= 0 or not event_weights.all():
            return None
        control, treated = (self.arm_scores / means).T
        influence = self.dataset.row_weights * (treated - control) / self.target_weights.sum()
        log_ratio = self.design.estimate_interval(float(np.log(means[1] / means[0])), influence, alpha=alpha)
        ratio, low, high = np.exp([log_ratio.estimate, log_ratio.low, log_ratio.high]).tolist()
        return Estimate(ratio, low, high, ratio * log_ratio.std_error)

    def shift_effects(self, shift: float, variance: float) -> "Score":
        """Return the score with a bias correction of this size and variance added to every effect."""
        change = -self.psi_a * shift
        arm_scores = self.arm_scores + np.outer(change, [-0.5, 0.5])
        return replace(self, psi_b=self.psi_b + change, arm_scores=arm_scores, correction=(shift, variance))

    @cached_property
    def _is_binary(self) -> bool:
        y = self.dataset.y[self.dataset.has_outcome]
        return bool(((y == 0) | (y == 1)).all())

    @cached_property
    def _kurtosis(self) -> float:
        """The largest kurtosis of an arm's residuals."""
        t, weights = self.design.t, self.design.arm_weights
        squares = self.residuals**2
        total, second, fourth = (np.bincount(t, weights * power) for power in (1, squares, squares**2))
        return float(np.max(total * fourth / np.maximum(second**2, 1e-300)))

    def _compute_small_sample_variance(self, row_mask: Array | None) -> float:
        """Return an allowance for an arm that looks certain only because it missed the rare outcomes.

        A binary outcome gets Agresti and Caffo's (2000) pseudo-observations. With heavy tails, a low
        variance is shrunk towards the pooled one, by the degrees of freedom that the kurtosis leaves it.
        """
        if not self._is_binary and self._kurtosis <= LIGHT_TAIL_KURTOSIS:
            return 0.0
        t = self.design.t
        weights = self.design.arm_weights if row_mask is None else self.design.arm_weights * row_mask
        sizes = np.array(self.design.count_arm_units(row_mask))
        if self._is_binary:
            rates = np.bincount(t, weights * (self.dataset.y == 1)) / np.bincount(t, weights)
            padded = (sizes * rates + 1) / (sizes + 2)
            return float(
                np.maximum(padded * (1 - padded) / (sizes + 2) - rates * (1 - rates) / sizes, 0).sum()
            )
        sizes = np.bincount(t, weights) ** 2 / np.bincount(t, weights**2)  # a rare outcome is one row's
        variances = np.bincount(t, weights * self.residuals**2) / np.bincount(t, weights)
        shortfalls = np.maximum(np.average(variances, weights=sizes) - variances, 0)

        def compute_pooling_weights(kurtosis: float) -> Array:
            return POOLED_DEGREES_OF_FREEDOM / (POOLED_DEGREES_OF_FREEDOM + 2 * sizes / (kurtosis - 1))

        pooling = compute_pooling_weights(self._kurtosis) - compute_pooling_weights(LIGHT_TAIL_KURTOSIS)
        return float(pooling / (1 - compute_pooling_weights(LIGHT_TAIL_KURTOSIS)) @ (shortfalls / sizes))


def compute_aipw_score(dataset: Dataset, nuisance: NuisancePredictions, estimand: Estimand) -> Score:
    """Return the augmented inverse probability weighted score, with each arm's weights normalised."""
    t, weights, assignment = dataset.arms, dataset.row_weights, nuisance.assignment
    is_included = estimand.find_comparable_rows(assignment) & nuisance.observation.is_observable
    membership = estimand.compute_membership(t, assignment) * is_included
    ipw_weights = np.where(is_included, estimand.compute_ipw_weights(t, assignment), 0)
    total_weights = ipw_weights * nuisance.observation.weights
    check_arm_sizes(t, weights * total_weights, dataset.clusters)
    arm_scores = np.empty((len(dataset), dataset.arm_count), order="F")
    residuals = np.zeros(len(dataset))
    for arm, means in enumerate(nuisance.outcome_means.T):
        arm_weights = total_weights * (t == arm)
        arm_weights *= (weights @ membership) / (weights @ arm_weights)
        arm_residuals = np.where(arm_weights > 0, dataset.y - means, 0)
        mean_residual = np.average(arm_residuals, weights=weights * arm_weights)
        arm_residuals -= mean_residual * (arm_weights > 0)
        arm_scores[:, arm] = membership * (means + mean_residual) + arm_weights * arm_residuals
        residuals += arm_residuals
    design = SamplingDesign(t, weights * total_weights, dataset.clusters, dataset.strata)
    psi_b = arm_scores[:, 1] - arm_scores[:, 0]
    return Score(dataset, nuisance, estimand, -membership, psi_b, arm_scores, ipw_weights, residuals, design)


def compute_unsupported_share(dataset: Dataset, nuisance: NuisancePredictions, estimand: Estimand) -> float:
    """Return the share of the estimand's observable population that lacks an arm to be compared with."""
    if estimand is OVERLAP:  # its weights vanish there
        return 0.0
    assignment = nuisance.assignment
    weights = dataset.row_weights * nuisance.observation.is_observable
    weights = weights * estimand.compute_membership(dataset.arms, assignment)
    return float(np.average(~estimand.find_comparable_rows(assignment), weights=weights))


def select_estimand(dataset: Dataset, nuisance: NuisancePredictions, target: str | None) -> Estimand:
    """Return the target's estimand or, for None, the first of all, treated and overlap that is supported.

    Raises NotIdentifiedError if MAX_UNSUPPORTED_SHARE of a stated target is outside common support.
    """
    if target is None:
        return next(
            estimand
            for estimand in (ALL, TREATED, OVERLAP)
            if compute_unsupported_share(dataset, nuisance, estimand) < MAX_UNSUPPORTED_SHARE
        )
    if target != "common_support":
        require_support(dataset, nuisance, TARGETS[target], MAX_UNSUPPORTED_SHARE)
    return TARGETS[target]


def require_support(
    dataset: Dataset, nuisance: NuisancePredictions, estimand: Estimand, max_share: float = 0.0
) -> None:
    """Raise NotIdentifiedError if over `max_share` of the estimand's population is outside common support."""
    share = compute_unsupported_share(dataset, nuisance, estimand)
    if share > max_share:
        alternatives = ["common_support", "overlap"]
        if compute_unsupported_share(dataset, nuisance, TREATED) <= max_share:
            alternatives.insert(0, "treated")
        population = "rows" if estimand is ALL else f"{estimand.name} rows"
        raise NotIdentifiedError(
            f"Positivity violation: {share:.1%} of the {population} have no counterpart in the other arm, so"
            " their average effect is not identified. Ask for the target"
            f" {' or '.join(map(repr, alternatives))}."
        )
