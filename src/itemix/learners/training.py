"""The training set that the built-in learners share, and their base class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

from itemix.arrays import Array
from itemix.learners.basis import BasisEvaluator, BasisExpansion, Term
from itemix.ridge import partial_out, select_ridge_penalty

RIDGE_GRID = np.logspace(-2, 6, 33)  # in units of rows: four to a decade, from no shrinkage to all
EPSILON = 1e-8  # a ridge penalty that only makes collinear columns solvable


@dataclass(frozen=True)
class TrainingSet:
    """Standardised rows, with the sufficient statistics that several learners reuse."""

    z: Array  # (columns, rows)
    y: Array
    t: Array  # the arm's index
    weights: Array  # with a mean of about 1
    clusters: Array | None = None
    people: Array | None = None  # each row's person, where a person can have several rows
    arm_count: int = 2

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, selection: Array) -> "TrainingSet":
        """Select rows by mask or by index."""
        row_index = np.flatnonzero(selection) if selection.dtype == bool else selection
        clusters, people = (
            None if labels is None else np.unique(labels[row_index], return_inverse=True)[1]
            for labels in (self.clusters, self.people)
        )
        return TrainingSet(
            self.z.take(row_index, axis=1),
            self.y[row_index],
            self.t[row_index],
            self.weights[row_index],
            clusters,
            people,
            self.arm_count,
        )

    @cached_property
    def sqrt_weights(self) -> Array:
        return np.sqrt(self.weights)

    @cached_property
    def arm_moments(self) -> Array:
        """For each arm, the weighted Gram matrix of (1, z, y)."""
        variables = np.vstack([np.ones(len(self)), self.z, self.y]) * self.sqrt_weights
        by_arm = (variables.compress(self.t == arm, axis=1) for arm in range(self.arm_count))
        return np.stack([values @ values.T for values in by_arm])

    @cached_property
    def informative_counts(self) -> Array:
        """(arms, columns) numbers of rows that inform a slope."""
        by_arm = (self.z.compress(self.t == arm, axis=1) for arm in range(self.arm_count))
        return np.stack([_count_informative_rows(z) for z in by_arm])

    def count_people(self, row_mask: Array) -> int:
        """Return the number of distinct people in the masked rows."""
        if self.people is None:
            return int(np.count_nonzero(row_mask))
        return int(np.count_nonzero(np.bincount(self.people, row_mask)))

    def sum_by_cluster(self, values: Array) -> Array:
        """Sum (..., rows) values within each independent unit."""
        return values if self.clusters is None else values @ self._cluster_indicators

    def make_design(self, evaluator: BasisEvaluator, terms: list[Term]) -> Array:
        """Return the (terms, rows) design matrix, times the square roots of the weights."""
        design = evaluator.evaluate_terms(terms, self.t, self.arm_count)
        design *= self.sqrt_weights
        return design

    @cached_property
    def _cluster_indicators(self) -> csr_array:
        return csr_array((np.ones(len(self)), (np.arange(len(self)), self.clusters)))


class ExpansionLearner(BaseEstimator, ABC):
    """A learner whose fit is a `BasisExpansion`, stored as `expansion_`."""

    expansion_: BasisExpansion

    def fit(
        self, X: Array, y: Array, sample_weight: Array | None = None, treatment: Array | None = None
    ) -> Self:
        """Fit the learner.

        Parameters
        ----------
        X : ndarray of shape (n_rows, n_columns)
            Standardised columns.
        y : ndarray of shape (n_rows,)
            The response.
        sample_weight : ndarray of shape (n_rows,), optional
            Weights with a mean of about 1.
        treatment : ndarray of shape (n_rows,), optional
            Each row's arm, numbered from 0. By default there is one arm.

        Returns
        -------
        self
        """
        t = np.zeros(len(y), int) if treatment is None else treatment.astype(int)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        return self.fit_training_set(TrainingSet(X.T, y, t, weights, arm_count=t.max() + 1))

    @abstractmethod
    def fit_training_set(self, train: TrainingSet) -> Self:
        """Fit to a training set, whose cached statistics other learners may share."""

    def predict(self, X: Array) -> Array:
        """Return the (n_rows, n_arms) predictions for the standardised columns X."""
        return self.expansion_.predict(X)


def _count_informative_rows(z: Array) -> Array:
    """For each column, count the rows that differ from its minimum or its maximum, whichever are fewer."""
    over_minimum = (z > z.min(axis=1, keepdims=True, initial=np.inf)).sum(axis=1)
    under_maximum = (z < z.max(axis=1, keepdims=True, initial=-np.inf)).sum(axis=1)
    return np.minimum(over_minimum, under_maximum)


def tune_ridge(moments: Array, fixed_count: int, row_count: float, penalty: Array | float = EPSILON) -> float:
    """Return the penalty with the highest marginal likelihood for the regressors after `fixed_count`.

    The first `fixed_count` regressors keep `penalty`. The response is the last variable of `moments`.
    """
    return float(
        select_ridge_penalty(RIDGE_GRID, partial_out(moments, fixed_count, penalty), row_count, EPSILON)
    )
