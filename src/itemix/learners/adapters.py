"""Adapters that let any scikit-learn estimator be cross-fitted like a built-in learner."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline

from itemix.arrays import Array, make_seed
from itemix.errors import InputError
from itemix.learners.training import TrainingSet


class _EstimatorAdapter(BaseEstimator):
    def __init__(self, estimator: Any, random_state: Any = None):
        self.estimator = estimator
        self.random_state = random_state

    def _fit_clone(self, train: TrainingSet, target: Array, argument_name: str) -> Any:
        """Fit a seeded clone of the estimator. Weights are passed only where they vary."""
        try:
            estimator = clone(self.estimator)
            seeds = {
                name: make_seed(self.random_state)
                for name, value in estimator.get_params().items()
                if name.split("__")[-1] == "random_state" and value is None
            }
            weights = train.weights / train.weights.mean()
            fit_params = {_get_weight_parameter(estimator): weights} if np.ptp(weights) else {}
            return estimator.set_params(**seeds).fit(train.z.T, target, **fit_params)
        except (TypeError, ValueError) as error:
            raise InputError(f"{argument_name} could not be fitted: {error}") from error


class PerArmRegressor(_EstimatorAdapter):
    """One clone of a regressor for each arm. A classifier of a 0/1 outcome predicts its probability."""

    def fit_training_set(self, train: TrainingSet) -> Self:
        """Fit each arm's clone to that arm's rows."""
        if not hasattr(self.estimator, "predict"):
            raise InputError("outcome_model must be a scikit-learn estimator with predict.")
        if is_classifier(self.estimator) and not np.isin(train.y, (0, 1)).all():
            raise InputError("outcome_model is a classifier, so the outcome must be 0 or 1.")
        arm_sets = (train[train.t == arm] for arm in range(train.arm_count))
        self.estimators_ = [self._fit_clone(arm_set, arm_set.y, "outcome_model") for arm_set in arm_sets]
        return self

    def predict(self, X: Array) -> Array:
        """Return the (n_rows, n_arms) conditional means."""
        if is_classifier(self.estimator):
            return np.column_stack([model.predict_proba(X) @ model.classes_ for model in self.estimators_])
        return np.column_stack([model.predict(X) for model in self.estimators_])


class ArmClassifier(_EstimatorAdapter):
    """A classifier of the arm."""

    def fit_training_set(self, train: TrainingSet) -> Self:
        """Fit a clone of the classifier to the arms."""
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError("propensity_model must be a classifier with predict_proba.")
        self.estimator_ = self._fit_clone(train, train.t, "propensity_model")
        return self

    def predict(self, X: Array) -> Array:
        """Return the (n_rows, n_arms) probabilities."""
        return self.estimator_.predict_proba(X)


def _get_weight_parameter(estimator: Any) -> str:
    """Return the keyword of `fit` that reaches the final estimator's sample_weight."""
    if isinstance(estimator, Pipeline):
        name, final_estimator = estimator.steps[-1]
        return f"{name}__{_get_weight_parameter(final_estimator)}"
    return "sample_weight"
