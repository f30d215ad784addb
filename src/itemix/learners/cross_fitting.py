"""Cross-fitting: a clone of a learner for each fold, and each row's prediction from the clone without it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from sklearn.base import clone

from itemix.arrays import Array, make_blocks, map_parallel
from itemix.data.dataset import Dataset
from itemix.data.encoding import MIN_CELL_SIZE
from itemix.learners.canonical import (
    BLOCK_SIZE,
    Standardizer,
    canonicalize_table,
    deduplicate_keys,
    select_balanced_keys,
    select_smallest_keys,
)
from itemix.learners.folds import assign_folds
from itemix.learners.training import TrainingSet
from itemix.scaling import Scaling

SEARCH_CELLS = 500_000  # rows times columns on which terms are selected, which bounds the search's time
MIN_SEARCH_ROWS = 6000
MAX_SEARCH_ROWS = 20_000
USER_MODEL_RNG_KEY = 3


class Predictor(Protocol):
    def predict(self, X: Array) -> Array:
        """Return (rows, outputs) predictions."""


class Learner(Predictor, Protocol):
    """A scikit-learn estimator with a `random_state` parameter, which can fit a TrainingSet."""

    def fit_training_set(self, train: TrainingSet) -> Self: ...


LearnerType = TypeVar("LearnerType", bound=Learner)


def cross_fit(
    learner: LearnerType,
    train: TrainingSet,
    folds: Array,
    rngs: Sequence[np.random.Generator],
    parallel: bool = True,
) -> list[LearnerType]:
    """Fit a clone of `learner` without each fold. `rngs` has one generator for each fold."""

    def fit_fold(fold: int) -> LearnerType:
        fold_learner: Any = clone(learner).set_params(random_state=rngs[fold])
        return fold_learner.fit_training_set(train[folds != fold])

    return list((map_parallel if parallel else map)(fit_fold, range(len(rngs))))


def predict_out_of_fold(
    fold_models: Sequence[Predictor], z: Array, folds: Array, parallel: bool = True
) -> Array:
    """Return (rows, outputs) predictions for z, of shape (columns, rows), each from its fold's model."""
    tasks = []
    for fold, model in enumerate(fold_models):
        fold_index = np.flatnonzero(folds == fold)
        tasks += [(model, fold_index[block]) for block in make_blocks(len(fold_index), BLOCK_SIZE)]

    def predict_block(task: tuple[Predictor, Array]) -> Array:
        return task[0].predict(z.take(task[1], axis=1).T)

    parts = list((map_parallel if parallel else map)(predict_block, tasks))
    predictions = np.empty((len(folds), parts[0].shape[1]), order="F")
    for (_, row_index), part in zip(tasks, parts, strict=True):
        predictions[row_index] = part
    return predictions


@dataclass(frozen=True)
class CrossFitPlan:
    """A dataset in the learners' units, with its folds and its reproducible subsamples."""

    train: TrainingSet  # every row; a row with zero weight is predicted but never fitted
    standardizer: Standardizer
    outcome_scaling: Scaling
    feature_count: int  # the user's columns that a model may store; the rest are only adjusted for
    row_keys: Array
    folds: Array
    fold_units: Array | None  # the groups of rows that are held out together
    seed: int

    @classmethod
    def from_dataset(cls, dataset: Dataset, seed: int) -> "CrossFitPlan":
        """Standardise the dataset and assign its folds."""
        outcome_scaling = Scaling.from_arrays(dataset.y[:, None])
        y = np.nan_to_num(outcome_scaling.apply(dataset.y[:, None])[:, 0])
        columns = dataset.stack_columns()
        weights = dataset.row_weights
        standardizer, row_keys = canonicalize_table(columns, y, dataset.arms, weights, seed)
        train = TrainingSet(
            standardizer.transform(columns),
            y,
            dataset.arms,
            _normalize_weights(weights),
            dataset.clusters,
            dataset.people,
            dataset.arm_count,
        )
        folds, fold_units = assign_folds(train, row_keys)
        feature_count = len(dataset.feature_labels)
        return cls(
            train,
            standardizer,
            outcome_scaling,
            feature_count,
            deduplicate_keys(row_keys),
            folds,
            fold_units,
            seed,
        )

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    @cached_property
    def search_index(self) -> Array:
        """The rows on which terms are selected. A small arm is kept whole."""
        return self.select_subsample(self.search_size, self.train.t)

    @property
    def search_size(self) -> int:
        return int(np.clip(SEARCH_CELLS // max(len(self.train.z), 1), MIN_SEARCH_ROWS, MAX_SEARCH_ROWS))

    def select_subsample(self, max_row_count: int, balanced_labels: Array | None = None) -> Array:
        """Return the index of a pseudo-random sample of the rows with positive weight."""
        row_index = np.flatnonzero(self.train.weights)
        keys = self.row_keys[row_index]
        if balanced_labels is None:
            return row_index[select_smallest_keys(keys, max_row_count)]
        return row_index[select_balanced_keys(keys, max_row_count, balanced_labels[row_index])]

    def find_storable_columns(self) -> Array:
        """Return the index of the columns of z that are features and rest on enough people to be saved."""
        sample = self.train[self.search_index]
        sizes = [
            min(sample.count_people(values > values.min()), sample.count_people(values < values.max()))
            for values in sample.z
        ]
        is_feature = self.standardizer.columns < self.feature_count
        return np.flatnonzero(is_feature & (np.array(sizes) >= MIN_CELL_SIZE))

    def select_columns(self, column_index: Array) -> "CrossFitPlan":
        """Return the plan for these columns of z alone."""
        if len(column_index) == len(self.train.z):
            return self
        train = replace(self.train, z=self.train.z[column_index])
        return replace(self, train=train, standardizer=self.standardizer.select_columns(column_index))

    def reweight_rows(self, factors: Array) -> "CrossFitPlan":
        """Return the plan with its weights multiplied by `factors`."""
        if (factors == 1).all():
            return self
        weights = _normalize_weights(self.train.weights * factors)
        return replace(self, train=replace(self.train, weights=weights))

    def predict_outcome(
        self, fold_models: Sequence[Predictor], row_index: Array | slice = slice(None)
    ) -> Array:
        """Return (rows, arms) out-of-fold means in standard units, within the range of the outcomes."""
        y = self.train.y[self.train.weights > 0]
        return np.clip(
            predict_out_of_fold(fold_models, self.train.z[:, row_index], self.folds[row_index]),
            y.min(),
            y.max(),
        )

    def unscale_outcome(self, values: Array) -> Array:
        """Convert standardised outcomes to the user's units."""
        return self.outcome_scaling.centre[0] + self.outcome_scaling.scale[0] * values

    def make_rng(self, key: int) -> np.random.Generator:
        """Return the generator of one numbered use of the seed."""
        return np.random.default_rng([self.seed, key])


def cross_fit_user_model(learner: Learner, dataset: Dataset, plan: CrossFitPlan) -> Array:
    """Return a learner's out-of-fold predictions, from every weighted row in the user's units and order."""
    columns = dataset.stack_columns()
    if not columns.size:  # scikit-learn's estimators need a column
        columns = np.zeros((len(dataset), 1))
    train = replace(plan.train, z=columns.T, y=dataset.y)
    row_mask = train.weights > 0
    rngs = plan.make_rng(USER_MODEL_RNG_KEY).spawn(plan.fold_count)
    # In sequence: a user's estimator may run its own threads, or may not be thread-safe.
    fold_models = cross_fit(learner, train[row_mask], plan.folds[row_mask], rngs, parallel=False)
    return predict_out_of_fold(fold_models, train.z, plan.folds, parallel=False)


def _normalize_weights(weights: Array) -> Array:
    """Scale the weights to sum to their effective sample size, so that uneven ones count as fewer rows."""
    return weights * weights.sum() / (weights @ weights)
