"""Robinson's (1988) transformation, on which heterogeneity is tested and the effect is shrunk.

With the propensity e, the out-of-fold means leave u = y - mu_0 - e (mu_1 - mu_0), which is
(t - e) tau(x) plus noise.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itemix.arrays import Array
from itemix.learners.basis import BasisEvaluator, BasisFunction, Shape
from itemix.learners.knots import make_basis_functions
from itemix.learners.training import EPSILON, TrainingSet

KNOT_COUNT = 2  # the quartiles
LINEAR_PRIOR_SHARE = 0.5  # of a column's prior weight; its nonlinear functions share the rest


@dataclass(frozen=True)
class RLearnerData:
    """The rows of that regression. `train.y` is u, and its weights allow for unequal noise."""

    train: TrainingSet
    treatment_residuals: Array
    means: Array  # (rows, arms), out of fold
    folds: Array

    @classmethod
    def from_predictions(
        cls, train: TrainingSet, means: Array, propensity: Array, precision: Array, folds: Array
    ) -> "RLearnerData":
        """Residualise the outcome and the treatment. `means` and `propensity` have shape (rows, arms)."""
        residuals = train.y - np.vecdot(means, propensity)
        weighted = replace(train, y=residuals, weights=train.weights * precision)
        return cls(weighted, train.t - propensity[:, 1], means, folds)

    @cached_property
    def information(self) -> Array:
        """Each row's Fisher information about its effect."""
        return self.train.weights * self.treatment_residuals**2

    @cached_property
    def functions(self) -> list[BasisFunction]:
        """The basis functions of single columns. A binary column has one."""
        functions = make_basis_functions(list(self.train.z), KNOT_COUNT, 0.5)
        numeric_columns = {function.column for function in functions if function.shape == Shape.LINEAR}
        return [
            function
            for function in functions
            if function.column in numeric_columns or function.shape == Shape.STEP_UP
        ]

    @cached_property
    def prior(self) -> Array:
        """The prior weight of each function, then of the mean outcome. Each column's total is the mean's."""
        counts = np.bincount([function.column for function in self.functions], minlength=1)

        def compute_share(function: BasisFunction) -> float:
            other_count = counts[function.column] - 1
            if not other_count:
                return 1
            return (
                LINEAR_PRIOR_SHARE
                if function.shape == Shape.LINEAR
                else (1 - LINEAR_PRIOR_SHARE) / other_count
            )

        return np.r_[list(map(compute_share, self.functions)), 1] / (np.count_nonzero(counts) + 1)

    @cached_property
    def regressors(self) -> tuple[Array, Array]:
        """The standardised functions, mean outcome and learners' effect; and their standard deviations."""
        information = self.information
        values = BasisEvaluator(self.train.z).evaluate_products([(function,) for function in self.functions])
        predictions = np.stack([self.means.mean(axis=1), self.means[:, 1] - self.means[:, 0]])
        fold_information = np.maximum(np.bincount(self.folds, information), EPSILON)
        for prediction in predictions:  # each fold's level is an artefact of what it omits
            prediction -= (np.bincount(self.folds, information * prediction) / fold_information)[self.folds]
        regressors = np.vstack([values, predictions])
        regressors -= (regressors @ information / information.sum())[:, None]
        stds = np.sqrt(regressors**2 @ information / information.sum())
        stds[stds < 1e-6] = np.inf
        return regressors / stds[:, None], stds

    @cached_property
    def score_contributions(self) -> Array:
        """Each row's score for its effect, at the best constant effect."""
        scores = self.train.weights * self.treatment_residuals * self.train.y
        return scores - self.information * scores.sum() / self.information.sum()

    def compute_score_variances(self, contributions: Array) -> Array:
        """Return the cluster-robust variance of each regressor's score."""
        totals = self.train.sum_by_cluster(self.regressors[0] * contributions)
        return np.vecdot(totals, totals)
