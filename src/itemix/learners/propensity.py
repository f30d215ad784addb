"""The default probability model: cross-fitted logistic MARS, recalibrated on its out-of-fold log-odds."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import expit, logit, softmax

from itemix.arrays import Array
from itemix.learners.basis import BasisExpansion, sum_expansions
from itemix.learners.cross_fitting import CrossFitPlan, cross_fit, predict_out_of_fold
from itemix.learners.glm import LogisticMARS

SLOPE_GRID = (0.0, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0)  # on the log-odds; at 0 the probability is constant
ASYMPTOTE_GRID = (0.0, 0.02, 0.05, 0.1, 0.2)  # a class's least probability, relative to its prevalence
RNG_KEY = 1


@dataclass(frozen=True)
class Calibration:
    """A four-parameter logistic curve. Its asymptotes keep inverse probability weights bounded."""

    centre: float
    slope: float
    lower_margin: float
    upper_margin: float

    @classmethod
    def fit(cls, log_odds: Array, labels: Array, weights: Array) -> "Calibration":
        """Return the posterior mean over a grid of curves, for the boolean `labels`."""
        prevalence = float(np.average(labels, weights=weights))
        centre = float(logit(prevalence))
        margins = np.array(ASYMPTOTE_GRID)
        grid = np.array(list(product(SLOPE_GRID, prevalence * margins, (1 - prevalence) * margins)))
        log_likelihoods = [
            weights @ np.log(np.abs(cls(centre, *parameters).transform(log_odds) - ~labels) + 1e-12)
            for parameters in grid
        ]
        return cls(centre, *(softmax(log_likelihoods) @ grid).tolist())

    def transform(self, log_odds: Array) -> Array:
        """Return the calibrated probabilities."""
        logistic = expit(self.centre + self.slope * (log_odds - self.centre))
        return self.lower_margin + (1 - self.lower_margin - self.upper_margin) * logistic


@dataclass(frozen=True)
class PropensityModel:
    """The probability of an indicator, given the standardised columns."""

    log_odds: BasisExpansion
    calibration: Calibration

    def predict(self, X: Array) -> Array:
        """Return each row's probability."""
        return self.calibration.transform(self.log_odds.predict(X)[:, 0])


def cross_fit_probability(plan: CrossFitPlan, labels: Array) -> tuple[Array, PropensityModel]:
    """Return every row's out-of-fold probability that `labels` is true, and the mean of the folds' models.

    Nonlinear terms are used if a search of all rows finds some, and they lower the out-of-fold log loss.
    """
    row_index = plan.select_subsample(plan.search_size, labels)
    sample_labels, folds = labels[row_index], plan.folds[row_index]
    # The classes are subsampled separately, so each gets its inverse sampling fraction.
    class_weights = np.bincount(labels[plan.train.weights > 0]) / np.bincount(sample_labels)
    sampling_weights = class_weights[sample_labels.astype(int)]
    weights = plan.train.weights[row_index] * sampling_weights / sampling_weights.mean()
    train = replace(
        plan.train[row_index],
        y=sample_labels.astype(float),
        t=np.zeros(len(row_index), int),
        weights=weights,
        arm_count=1,
    )
    *fold_rngs, screening_rng = plan.make_rng(RNG_KEY).spawn(plan.fold_count + 1)
    screening = LogisticMARS(random_state=screening_rng).fit_training_set(train)
    is_nonlinear = screening.expansion_ is not screening.linear_expansion_
    learners = cross_fit(LogisticMARS(is_nonlinear), train, folds, fold_rngs)

    def compute_log_loss(fold_models: list[BasisExpansion]) -> float:
        log_odds = predict_out_of_fold(fold_models, train.z, folds)[:, 0]
        return round(weights @ np.logaddexp(0, (1 - 2 * train.y) * log_odds), 6)

    fold_models = [learner.linear_expansion_ for learner in learners]
    if is_nonlinear:
        fold_models = min(fold_models, [learner.expansion_ for learner in learners], key=compute_log_loss)
    log_odds = predict_out_of_fold(fold_models, plan.train.z, plan.folds)[:, 0]
    calibration = Calibration.fit(log_odds[row_index], sample_labels, weights)
    mean_model = sum_expansions(fold_models, np.full(len(fold_models), 1 / len(fold_models)))
    return calibration.transform(log_odds), PropensityModel(mean_model, calibration)
