"""Overlap, covariate balance, and sensitivity to unobserved confounding."""

import numpy as np

from itemix.arrays import Array
from itemix.data.encoding import MIN_CELL_SIZE
from itemix.inference.averages import AverageEffect
from itemix.inference.scores import Score
from itemix.inference.sensitivity import Confounding, compute_robustness_values, find_strongest_confounder
from itemix.learners.cross_fitting import CrossFitPlan
from itemix.results import Balance, Overlap

BALANCE_DECIMALS = (
    2  # of a standard deviation; with more, two means that differ by one row would disclose that row
)


def summarize_overlap(average: AverageEffect) -> Overlap:
    """Return each arm's histogram of the propensity, without the bins of under MIN_CELL_SIZE rows."""
    dataset, assignment = average.score.dataset, average.score.nuisance.assignment

    def compute_histogram(arm: int) -> list[float]:
        counts = np.histogram(assignment.propensity[dataset.arms == arm, 1], 10, (0, 1))[0]
        return (counts * (counts >= MIN_CELL_SIZE) / counts.sum()).tolist()

    unmatched_share = float(np.average(~assignment.has_arm.all(axis=1), weights=dataset.row_weights))
    return Overlap(
        average.poor_overlap,
        average.extreme_share,
        unmatched_share,
        compute_histogram(0),
        compute_histogram(1),
    )


def compute_balance(score: Score, columns: list[int]) -> list[Balance]:
    """Return the balance of these features, before and after weighting."""
    dataset = score.dataset
    features, treated = dataset.features, dataset.arms == 1

    def compute_means(weights: Array) -> Array:
        return weights @ features / weights.sum()

    def compute_difference(weights: Array) -> Array:
        return compute_means(weights * treated) - compute_means(weights * ~treated)

    raw, weighted = compute_difference(dataset.row_weights), compute_difference(score.design.arm_weights)
    mean, target_mean = compute_means(dataset.row_weights), compute_means(score.target_weights)
    balance = []
    for j in sorted(columns):
        std = features[:, j].std()
        gaps = np.round(np.array([raw[j], weighted[j], target_mean[j] - mean[j]]) / std, BALANCE_DECIMALS)
        means = np.round([mean[j], target_mean[j]], BALANCE_DECIMALS - round(np.log10(std))) + 0.0
        values = gaps[0], gaps[1], means[0], means[1], gaps[2]
        balance.append(Balance(dataset.feature_labels[j], *map(float, values)))
    return balance


def assess_confounding(average: AverageEffect, plan: CrossFitPlan) -> Confounding | None:
    """Return the robustness values and a benchmark. A known propensity leaves no room for confounding."""
    score = average.score
    if score.nuisance.assignment.is_known:
        return None
    source_names = plan.standardizer.get_output_names(score.dataset.feature_sources)
    strongest = find_strongest_confounder(plan.train[plan.search_index], source_names)
    return Confounding(*compute_robustness_values(score, average), strongest)
