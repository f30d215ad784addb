"""The cross-fitted doubly robust average effect, which does not depend on any mixture being right."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from itemix.arrays import Array, make_seed, manage_threads
from itemix.data.containers import convert_to_indicator
from itemix.data.dataset import Dataset
from itemix.data.design import resolve_design
from itemix.errors import InputError
from itemix.inference.assignment import MAX_UNSUPPORTED_SHARE
from itemix.inference.estimands import CONTROL, TARGETS, TREATED
from itemix.inference.nuisance import fit_nuisances, make_plan
from itemix.inference.scores import Score, compute_aipw_score, require_support
from itemix.inference.variance import Estimate

EXTREME_PROPENSITY = 0.05  # a row with a lower propensity for either arm has few counterparts
POOR_OVERLAP_SHARE = 0.10  # of such rows, from which overlap counts as poor


@dataclass(frozen=True)
class AverageEffect(Estimate):
    """A doubly robust average effect.

    Attributes
    ----------
    estimate, low, high, std_error : float
        In the outcome's units.
    target : str
        The population that it covers.
    scores : ndarray of shape (n_rows,)
        Each row's pseudo-outcome (1.11). Their weighted mean is the estimate.
    propensity : ndarray of shape (n_rows,)
        Out of fold or known, before clipping. NaN for a row with zero weight.
    folds : ndarray of shape (n_rows,)
        Each row's fold, or -1 for a row with zero weight.
    has_counterpart : ndarray of bool of shape (n_rows,)
        False for a row outside common support.
    poor_overlap : bool
        Whether a tenth of the rows have a propensity under 0.05 or over 0.95.
    """

    score: Score = field(repr=False)
    row_mask: Array = field(repr=False)  # the user's rows that the score holds: those with positive weight

    @classmethod
    def from_score(cls, score: Score, row_mask: Array, alpha: float = 0.05) -> "AverageEffect":
        """Return the score's average, with an interval at level 1 - alpha."""
        return cls(**vars(score.estimate_average(alpha=alpha)), score=score, row_mask=row_mask)

    @property
    def target(self) -> str:
        return self.score.target

    @property
    def scores(self) -> Array:
        mean_membership = -np.average(self.score.psi_a, weights=self.score.dataset.row_weights)
        return self._expand_rows(self.score.psi_b / mean_membership, 0.0)

    @property
    def propensity(self) -> Array:
        return self._expand_rows(self.score.nuisance.assignment.propensity[:, 1], np.nan)

    @property
    def folds(self) -> Array:
        return self._expand_rows(self.score.nuisance.plan.folds, -1)

    @property
    def has_counterpart(self) -> Array:
        return self._expand_rows(self.score.nuisance.is_supported, False)

    @property
    def extreme_share(self) -> float:
        is_extreme = self.score.nuisance.assignment.propensity.min(axis=1) < EXTREME_PROPENSITY
        return float(np.average(is_extreme, weights=self.score.dataset.row_weights))

    @property
    def poor_overlap(self) -> bool:
        return self.extreme_share >= POOR_OVERLAP_SHARE

    def within(self, subset: Any, alpha: float = 0.05) -> Estimate:
        """Estimate the average in the part of the target that lies in a subgroup.

        Parameters
        ----------
        subset : array-like of bool of shape (n_rows,)
            A subgroup that the covariates define, or one whole arm.
        alpha : float, default=0.05
            One minus the confidence level.

        Returns
        -------
        Estimate
            With `estimate`, `low`, `high` and `std_error`.

        Raises
        ------
        InputError
            If the subgroup has under five independent units in an arm.
        NotIdentifiedError
            If it is an arm of which a fifth is outside common support.
        """
        dataset, nuisance = self.score.dataset, self.score.nuisance
        subgroup_mask = convert_to_indicator(subset, "subset", len(self.row_mask))[self.row_mask]
        for estimand in (CONTROL, TREATED):
            if (subgroup_mask == (dataset.arms == estimand.arm)).all():
                require_support(dataset, nuisance, estimand, MAX_UNSUPPORTED_SHARE)
                arm_score = compute_aipw_score(dataset, nuisance, estimand)
                return arm_score.shift_effects(*self.score.correction).estimate_average(alpha=alpha)
        return self.score.estimate_average(subgroup_mask, alpha)

    def _expand_rows(self, values: Array, fill_value: Any) -> Array:
        expanded = np.full(len(self.row_mask), fill_value)
        expanded[self.row_mask] = values
        return expanded


@manage_threads()
def doubly_robust_ate(
    Y: Any,
    T: Any,
    X: Any = None,
    M: Any = None,
    *,
    target: str = "all",
    alpha: float = 0.05,
    sample_weight: Any = None,
    groups: Any = None,
    strata: Any = None,
    propensity: Any = None,
    outcome_model: Any = None,
    propensity_model: Any = None,
    random_state: Any = 0,
) -> AverageEffect:
    """Estimate an average treatment effect by cross-fitted augmented inverse probability weighting.

    Parameters
    ----------
    Y, T : array-like of shape (n_rows,)
        The outcome, and the binary treatment.
    X, M : array-like of shape (n_rows, n_columns), optional
        Covariates and measurements, both fixed before the treatment. Both are adjusted for.
    target : {"all", "common_support", "treated", "overlap"}, default="all"
        The population to average over. "common_support" is everyone who passes the positivity check.
    alpha : float, default=0.05
        One minus the confidence level.
    sample_weight, groups, strata : array-like of shape (n_rows,), optional
        Weights, cluster labels, and the blocks within which the treatment was randomised.
    propensity : float or array-like of shape (n_rows,), optional
        The known probability of treatment.
    outcome_model, propensity_model : scikit-learn estimator, optional
        A regressor, cloned for each arm, and a classifier with `predict_proba`. They receive the encoded
        columns of X and M as one array, and are cross-fitted on the same folds.
    random_state : int, Generator or None, default=0
        Seeds the folds and the learners.

    Returns
    -------
    AverageEffect

    Raises
    ------
    InputError
        If the inputs are invalid, contradict `propensity`, or determine the treatment or the outcome.
    NotIdentifiedError
        If part of the target is outside common support. The message names the targets that are identified.
    """
    if target not in TARGETS:
        raise InputError(f"target must be one of {tuple(TARGETS)}, not {target!r}.")
    dataset = Dataset.from_arrays(Y, T, X, M, sample_weight, groups, propensity=propensity, strata=strata)
    row_mask = dataset.row_weights > 0
    dataset, _ = resolve_design(dataset.select_rows(row_mask))
    plan = make_plan(dataset, make_seed(random_state))
    nuisance = fit_nuisances(dataset, plan, outcome_model, propensity_model)
    if target != "common_support":
        require_support(dataset, nuisance, TARGETS[target])
    return AverageEffect.from_score(compute_aipw_score(dataset, nuisance, TARGETS[target]), row_mask, alpha)
