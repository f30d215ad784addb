"""The default outcome model: several learners on every fold, weighted by their out-of-fold error."""

from typing import Any, Self

import numpy as np
from scipy.optimize import nnls
from sklearn.base import BaseEstimator

from itemix.arrays import Array
from itemix.learners.basis import BasisExpansion, sum_expansions
from itemix.learners.cross_fitting import cross_fit, predict_out_of_fold
from itemix.learners.mars import MARSRegressor
from itemix.learners.ridge import RidgeRegressor
from itemix.learners.single_index import SingleIndexRegressor
from itemix.learners.training import TrainingSet

CANDIDATE_NAMES = ("linear", "one_index", "index_per_arm", "products")


class CandidateRegressors(BaseEstimator):
    """The stack's candidates, fitted to one training set. MARS starts from the others' results.

    `predict` gives every candidate's prediction for every arm, candidate by candidate.
    """

    def __init__(self, select_terms: bool = True, random_state: Any = None):
        self.select_terms = select_terms
        self.random_state = random_state

    def fit_training_set(self, train: TrainingSet) -> Self:
        """Fit each candidate, and store them as expansions that share their indices."""
        arm_sets = [None, *((arm,) for arm in range(train.arm_count))]
        self.ridge_ = RidgeRegressor().fit_training_set(train)
        self.index_models_ = [SingleIndexRegressor(arms).fit_training_set(train) for arms in arm_sets]
        self.index_weights_ = np.stack([model.weights_ for model in self.index_models_])
        shared_index, *arm_indices = (
            BasisExpansion.from_terms(self.index_weights_, *model.get_terms(column), train.arm_count)
            for column, model in enumerate(self.index_models_, len(train.z))
        )
        linear = self.ridge_.expansion_
        self.expansions_ = [
            BasisExpansion(self.index_weights_, linear.products, linear.coef),
            shared_index,
            sum_expansions(arm_indices, np.ones(train.arm_count)),
        ]
        if self.select_terms:
            self.mars_ = MARSRegressor(
                self.ridge_.slope_penalty_, self.index_weights_, random_state=self.random_state
            )
            self.expansions_.append(self.mars_.fit_training_set(train).expansion_)
        return self

    def predict(self, X: Array) -> Array:
        """Return (n_rows, n_candidates * n_arms) predictions."""
        return np.hstack([expansion.predict(X) for expansion in self.expansions_])


class StackedRegressor(BaseEstimator):
    """A convex combination of ridge, single-index and MARS regressions.

    Parameters
    ----------
    random_state : int, Generator or None

    Attributes
    ----------
    weights_, errors_ : ndarray of shape (n_candidates,)
        The weight and the out-of-fold mean squared error of each of CANDIDATE_NAMES.
    fold_candidates_ : list of CandidateRegressors
    fold_models_ : list of BasisExpansion
        The combination fitted without each fold.
    """

    def __init__(self, random_state: Any = None):
        self.random_state = random_state

    def fit_training_set(self, train: TrainingSet, folds: Array, fold_count: int) -> Self:
        """Cross-fit the candidates on `folds`, and solve for their weights."""
        rngs = np.random.default_rng(self.random_state).spawn(fold_count)
        self.fold_candidates_ = cross_fit(CandidateRegressors(), train, folds, rngs)
        predictions = predict_out_of_fold(self.fold_candidates_, train.z, folds)
        observed_arm = predictions.reshape(len(train), -1, train.arm_count)[np.arange(len(train)), :, train.t]
        residuals = (np.clip(observed_arm.T, train.y.min(), train.y.max()) - train.y) * train.sqrt_weights
        self.weights_ = solve_stacking_weights(residuals)
        self.errors_ = (residuals**2).mean(axis=1)
        self.fold_models_ = [
            sum_expansions(candidates.expansions_, self.weights_) for candidates in self.fold_candidates_
        ]
        return self

    def predict(self, X: Array) -> Array:
        """Return the (n_rows, n_arms) mean of the folds' predictions."""
        return np.mean([model.predict(X) for model in self.fold_models_], axis=0)


def solve_stacking_weights(residuals: Array) -> Array:
    """Return the convex weights that minimise the squares of the combined (candidates, rows) residuals."""
    gram = residuals @ residuals.T
    cholesky_factor = np.linalg.cholesky(gram / (np.trace(gram) + 1e-300) + 1e-9 * np.eye(len(gram)))
    weights = nnls(np.vstack([cholesky_factor.T, np.ones(len(gram))]), np.r_[np.zeros(len(gram)), 1])[0]
    return weights / weights.sum()
