"""Lee's (2009) bounds on the average effect, where the arms lose unequal shares of their outcomes."""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array
from itemix.inference.scores import Score
from itemix.inference.variance import MIN_UNITS


@dataclass(frozen=True)
class Attrition:
    """Each arm's weighted share of missing outcomes and, where those differ significantly, Lee's bounds.

    The bounds are on the effect among the people who would have an outcome in either arm.
    """

    control: float
    treated: float
    lee_low: float | None = None
    lee_high: float | None = None
    bound_low: float | None = None  # the bounds, widened to a 95% confidence interval
    bound_high: float | None = None

    @property
    def leaves_sign_open(self) -> bool:
        return (
            self.bound_low is not None
            and self.bound_high is not None
            and self.bound_low <= 0 <= self.bound_high
        )


def assess_attrition(score: Score) -> Attrition | None:
    """Return the attrition in the score's target, or None if no outcome is missing.

    Each arm is weighted to stand for the target, by its sample weights and inverse propensities alone.
    """
    dataset = score.dataset
    responded, t = dataset.has_outcome, dataset.arms
    if responded.all():
        return None
    missing_shares = np.bincount(t, dataset.row_weights * ~responded) / np.bincount(t, dataset.row_weights)
    control_share, treated_share = missing_shares.tolist()
    groups = _find_monotone_groups(score)
    if not groups:
        return Attrition(control_share, treated_share)

    # Each group counts by its share of the people who would respond in either arm.
    shares = np.array([group.always_responder_mass for group in groups])
    shares /= shares.sum()
    shift, added_variance = score.correction
    bounds = []
    for side in (-1, 1):
        effects, influences = zip(*(group.compute_bound(side) for group in groups), strict=True)
        bound = float(shares @ effects) + shift
        bounds.append(
            score.design.estimate_interval(bound, shares @ influences, extra_variance=added_variance)
        )
    lower, upper = bounds
    return Attrition(control_share, treated_share, lower.estimate, upper.estimate, lower.low, upper.high)


def _find_monotone_groups(score: Score) -> list["_Group"]:
    """Return the groups to trim, which is none if the arms' response rates do not differ significantly.

    If the treatment raises the response in some rows and lowers it in others, each is a group.
    Otherwise the whole target is one.
    """
    probability = score.nuisance.observation.response_probability
    is_raised = probability[:, 1] > probability[:, 0]
    masks = [is_raised, ~is_raised]
    if all(min(score.design.count_arm_units(row_mask)) >= MIN_UNITS for row_mask in masks):
        groups = [_Group(score, row_mask) for row_mask in masks]
        if [group.test_response_difference() for group in groups] == [1, -1]:
            return groups
    whole = _Group(score, np.ones(len(is_raised), bool))
    return [whole] if whole.test_response_difference() else []


class _Group:
    """The two arms within some rows of the target."""

    def __init__(self, score: Score, row_mask: Array):
        self.design = score.design
        self.row_mask = row_mask
        self.control, self.treated = (_WeightedArm(score, row_mask, arm) for arm in (0, 1))
        self.sparser = min(self.control, self.treated, key=lambda arm: arm.response_rate)
        self.always_responder_mass = float(score.target_weights @ row_mask) * self.sparser.response_rate

    def test_response_difference(self) -> int:
        """Return 1 if the treated respond significantly more often, -1 if less often, and otherwise 0."""
        difference = self.treated.response_rate - self.control.response_rate
        influence = self.treated.response_influence - self.control.response_influence
        interval = self.design.estimate_interval(difference, influence, self.row_mask)
        return int(interval.low > 0) - int(interval.high < 0)

    def compute_bound(self, side: int) -> tuple[float, Array]:
        """Return the lower (-1) or upper (1) bound on the effect, and its influence values."""
        control_mean, control_influence = self.control.compute_trimmed_mean(self.sparser, side)
        treated_mean, treated_influence = self.treated.compute_trimmed_mean(self.sparser, -side)
        return treated_mean - control_mean, treated_influence - control_influence


class _WeightedArm:
    """One arm as a sample from the target population."""

    def __init__(self, score: Score, row_mask: Array, arm: int):
        dataset = score.dataset
        weights = dataset.row_weights * score.ipw_weights * (row_mask & (dataset.arms == arm))
        self.weights = weights / weights.sum()
        self.y = np.nan_to_num(dataset.y)
        self.response_rate = float(self.weights @ dataset.has_outcome)
        self.response_influence = self.weights * (dataset.has_outcome - self.response_rate)
        # Uncensored rows stand for all of the responders.
        responders = dataset.has_outcome * score.nuisance.observation.censoring_weights
        self.responders = responders * self.response_rate / (self.weights @ responders)

    def compute_trimmed_mean(self, sparser: "_WeightedArm", sign: int) -> tuple[float, Array]:
        """Return the mean outcome, and its influence values, once trimmed to the sparser arm's response rate.

        A sign of 1 trims the highest outcomes, and -1 the lowest.
        """
        y, rate = sign * self.y, sparser.response_rate
        mass = self.weights * self.responders
        retained_share = min(rate / self.response_rate, 1)
        cutoff = np.quantile(y[mass > 0], retained_share, weights=mass[mass > 0], method="inverted_cdf")
        shortfalls = self.responders * np.maximum(cutoff - y, 0)
        mean_shortfall = self.weights @ shortfalls
        # The mean is stationary in the cutoff, so the cutoff's error has no first-order effect.
        influence = mean_shortfall / rate * sparser.response_influence - self.weights * (
            shortfalls - mean_shortfall
        )
        return sign * float(cutoff - mean_shortfall / rate), sign * influence / rate
