"""Sensitivity to unobserved confounding (Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis 2022).

A confounder's strength is the share that it explains of the residual variation in both the outcome and
the treatment.
"""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array
from itemix.inference.scores import Score
from itemix.inference.variance import Estimate
from itemix.learners.training import EPSILON, TrainingSet


@dataclass(frozen=True)
class ObservedConfounder:
    """A recorded covariate, as a benchmark for an unobserved one."""

    covariate: str
    outcome_share: float
    treatment_share: float
    strength: float  # of a confounder that explains equal shares of both, and would bias as much


@dataclass(frozen=True)
class Confounding:
    robustness: float  # the strength that could bring the estimate to zero
    robustness_interval: float  # the strength that could bring its interval to zero
    strongest: ObservedConfounder | None


def compute_robustness_values(score: Score, average: Estimate) -> tuple[float, float]:
    """Return the strengths of confounding that could bring the estimate, and its interval, to zero."""
    dataset, nuisance = score.dataset, score.nuisance
    weights = dataset.row_weights / dataset.row_weights.sum()
    observed_means = np.take_along_axis(nuisance.outcome_means, dataset.arms[:, None], axis=1)[:, 0]
    residuals = np.nan_to_num(dataset.y - observed_means)
    residual_variance = np.average(residuals**2, weights=weights * nuisance.observation.weights)
    propensity = nuisance.assignment.clipped_propensity
    target_share = -(weights @ score.psi_a)
    # The mean square of the Riesz representer, and its debiased form, which is less sensitive to e.
    plug_in = weights @ (score.ipw_weights / target_share) ** 2
    tilt = score.estimand.compute_tilt(propensity)
    debiased = -2 * weights @ (score.psi_a * tilt / propensity.prod(axis=1)) / target_share**2 - plug_in
    max_bias = np.sqrt(residual_variance * (debiased if debiased > 0 else plug_in)) + EPSILON
    nearer_limit = max(average.low, -average.high, 0)
    return _solve_strength(abs(average.estimate) / max_bias), _solve_strength(nearer_limit / max_bias)


def find_strongest_confounder(train: TrainingSet, source_names: list[str]) -> ObservedConfounder | None:
    """Rank the covariates by their partial R-squared in linear regressions of the outcome and treatment."""
    variables = np.vstack([np.ones(len(train)), train.z, train.t, train.y]) * train.sqrt_weights
    moments = variables @ variables.T + 1e-6 * np.eye(len(variables))
    precisions = np.linalg.inv(moments), np.linalg.inv(moments[:-1, :-1])
    confounders = []
    for name in sorted(set(source_names)):
        columns = [1 + column for column, source in enumerate(source_names) if source == name]
        outcome_share, treatment_share = (
            _compute_partial_r_squared(matrix, columns) for matrix in precisions
        )
        relative_bias = np.sqrt(outcome_share * treatment_share / max(1 - treatment_share, EPSILON))
        confounders.append(
            ObservedConfounder(name, outcome_share, treatment_share, _solve_strength(relative_bias))
        )
    return max(confounders, key=lambda confounder: confounder.strength, default=None)


def _compute_partial_r_squared(precision: Array, columns: list[int]) -> float:
    """Return that of `columns`, in the regression of the last variable on all the others."""
    cross = precision[columns, -1]
    return float(cross @ np.linalg.solve(precision[np.ix_(columns, columns)], cross) / precision[-1, -1])


def _solve_strength(relative_bias: float) -> float:
    """Return the R for which R / sqrt(1 - R) is `relative_bias`."""
    square = relative_bias**2
    return float((np.sqrt(square**2 + 4 * square) - square) / 2)
