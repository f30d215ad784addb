"""Whom to treat: a policy tree of depth two, and its gain on rows that it was not fitted to."""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array
from itemix.inference.conditions import make_thresholds
from itemix.inference.policy_search import BIN_COUNT, PolicyLeaf, PolicySearch, PolicyTree
from itemix.inference.scores import Score
from itemix.inference.variance import Estimate

MAX_POLICY_COLUMNS = 12  # those along which the effect varies most; the search is quadratic in this
MAX_SEARCH_ROWS = 20_000  # enough to locate the thresholds
SPLIT_PENALTY = 0.03  # the share by which a split must raise the gain, to be worth reading
MIN_EXCEPTION_SHARE = 0.05  # a policy that singles out a smaller share must gain significantly
CURVE_SHARES = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class PolicyObjective:
    sign: int  # +1 where a higher outcome is better
    cost: float = 0.0
    budget: float = 1.0


@dataclass(frozen=True)
class OutOfFoldEffects:
    """A random sample of the rows, and their effects as each fold's fit predicts them."""

    row_index: Array
    folds: Array
    weights: Array  # in the target
    fold_effects: Array  # (folds, rows), each from the fit without that fold
    effects: Array  # from the final fit
    columns: list[int]  # the features that the effects depend on

    def compute_ranks(self, sign: int = 1) -> Array:
        """Return ranks from 0 to 1 within each fold, since a fold's level is an artefact of what it omits."""
        ranks = np.empty(len(self.folds))
        for fold, effects in enumerate(self.fold_effects):
            index = np.flatnonzero(self.folds == fold)
            order = index[np.argsort(sign * effects[index].round(9), kind="stable")]
            weights = self.weights[order] + 1e-12
            ranks[order] = (weights.cumsum() - weights / 2) / (weights.sum() + 1e-9)
        return ranks


@dataclass(frozen=True)
class LearnedPolicy:
    tree: PolicyTree
    gain: Estimate  # per person, over the better of treating nobody and spending the budget at random
    treated_share: float


def learn_policy(score: Score, effects: OutOfFoldEffects | None, objective: PolicyObjective) -> LearnedPolicy:
    """Fit a tree to the predicted effects, which are far less noisy than the scores, and cross-validate it.

    The policy is uniform if `effects` is None, or if the tree gains nothing out of fold. A budget that
    binds always goes to the tree's best leaves: no ranking is expected to lose to a random one.
    """
    budget = objective.budget
    is_worthwhile = objective.sign * score.estimate_average().estimate > objective.cost
    uniform_tree = PolicyTree([PolicyLeaf([], budget)] if is_worthwhile else [])
    uniform = LearnedPolicy(uniform_tree, Estimate(0.0, 0.0, 0.0, 0.0), budget * is_worthwhile)
    if effects is None:
        return uniform
    features = score.dataset.features[effects.row_index]
    sample = slice(MAX_SEARCH_ROWS)
    search = PolicySearch(features[sample], _select_columns(features[sample], effects))

    def fit_tree(predicted: Array, weights: Array) -> PolicyTree:
        gains = objective.sign * predicted[sample] - objective.cost
        return search.find_best_tree(gains, weights[sample], budget, SPLIT_PENALTY)

    tree = fit_tree(effects.effects, effects.weights)
    if tree.is_uniform:
        return uniform
    probability = np.zeros(len(features))
    for fold, predicted in enumerate(effects.fold_effects):
        in_fold = effects.folds == fold
        probability[in_fold] = fit_tree(predicted, effects.weights * ~in_fold).predict(features[in_fold])
    # Either reference may be the better, so each comparison gets half of the 5%.
    comparisons = [
        _estimate_gain(score, effects.row_index, probability - reference, objective, 0.025)
        for reference in (0.0, budget)
    ]
    gain = Estimate(*np.min([list(vars(part).values()) for part in comparisons], axis=0).tolist())
    share = float(np.average(tree.predict(features), weights=effects.weights))
    evidence = gain.low if min(share, 1 - share) < MIN_EXCEPTION_SHARE else gain.estimate
    return LearnedPolicy(tree, gain, share) if evidence > 0 or (is_worthwhile and budget < 1) else uniform


def estimate_gain_curve(
    score: Score, effects: OutOfFoldEffects, objective: PolicyObjective
) -> list[Estimate]:
    """Return the gain over treating nobody at each of CURVE_SHARES, treating the best-ranked rows first."""
    ranks = effects.compute_ranks(-objective.sign)
    return [_estimate_gain(score, effects.row_index, ranks < share, objective) for share in CURVE_SHARES]


def _estimate_gain(
    score: Score, row_index: Array, probability: Array, objective: PolicyObjective, alpha: float = 0.05
) -> Estimate:
    """Return the mean net gain from treating the rows in `row_index` with these probabilities."""
    row_mask = np.zeros(len(score.psi_b), bool)
    row_mask[row_index] = True
    gains = np.zeros(len(score.psi_b))
    gains[row_index] = probability * (objective.sign * score.psi_b + objective.cost * score.psi_a)[row_index]
    return score.solve_score(gains, row_mask, alpha, score.correction[1])


def _select_columns(features: Array, effects: OutOfFoldEffects) -> list[int]:
    """Return the columns between whose bins the predicted effect varies most."""
    centred = (effects.effects - np.average(effects.effects, weights=effects.weights))[: len(features)]

    def compute_between_variation(column: int) -> float:
        bins = np.searchsorted(make_thresholds(features[:, column], BIN_COUNT), features[:, column])
        return float(np.sum(np.bincount(bins, centred) ** 2 / np.maximum(np.bincount(bins), 1)).round(6))

    return sorted(effects.columns, key=compute_between_variation, reverse=True)[:MAX_POLICY_COLUMNS]
