"""Ridge regression with shared slopes and per-arm differences in slope, each with a tuned penalty."""

from typing import Self

import numpy as np

from itemix.arrays import MIN_LEAF_SIZE
from itemix.learners.basis import BasisExpansion, get_arm_patterns, make_intercept_terms, make_linear_terms
from itemix.learners.training import EPSILON, ExpansionLearner, TrainingSet, tune_ridge


class RidgeRegressor(ExpansionLearner):
    """Linear in each arm. Both penalties maximise the marginal likelihood.

    Attributes
    ----------
    terms_ : list of Term
        The intercepts, one shared slope for each column, then the differences in slope.
    penalties_ : ndarray of shape (n_terms,)
    slope_penalty_ : float
        The penalty on the shared slopes.
    """

    def fit_training_set(self, train: TrainingSet) -> Self:
        column_count, arm_count = len(train.z), train.arm_count
        terms = make_intercept_terms(arm_count) + make_linear_terms(range(column_count))
        shared_count = len(terms)
        for arm in range(1, arm_count):
            is_estimable = train.informative_counts[[0, arm]].min(axis=0) >= MIN_LEAF_SIZE
            terms += make_linear_terms(np.flatnonzero(is_estimable), arm)

        # The Gram matrix of the terms and y, from each arm's Gram matrix of (1, z, y).
        index = [1 + term.product[0].column if term.product else 0 for term in terms] + [column_count + 1]
        multipliers = get_arm_patterns(arm_count)[[term.pattern for term in terms] + [0]]
        moments = np.einsum(
            "aij,ia,ja->ij", train.arm_moments[:, index][:, :, index], multipliers, multipliers
        )

        shared = np.r_[:shared_count, len(terms)]
        row_count = len(train) - arm_count
        self.slope_penalty_ = tune_ridge(moments[np.ix_(shared, shared)], arm_count, row_count)
        penalties = np.zeros(len(terms))
        penalties[arm_count:shared_count] = self.slope_penalty_
        penalties[shared_count:] = tune_ridge(
            moments, shared_count, row_count, penalties[:shared_count] + EPSILON
        )
        coef = np.linalg.solve(moments[:-1, :-1] + np.diag(penalties + EPSILON), moments[:-1, -1])
        self.terms_ = terms
        self.penalties_ = penalties
        self.expansion_ = BasisExpansion.from_terms(np.empty((0, column_count)), terms, coef, arm_count)
        return self
