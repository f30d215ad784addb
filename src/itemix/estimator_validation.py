"""Validation of an estimator's arguments against the data that it was fitted to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from itemix.arrays import Array
from itemix.data.containers import (
    check_aligned,
    convert_to_clusters,
    convert_to_indicator,
    convert_to_vector,
    convert_to_weights,
)
from itemix.data.dataset import Dataset
from itemix.data.prediction_inputs import PredictionInputs
from itemix.errors import InputError
from itemix.inference.variance import compute_mean_and_variance
from itemix.io.frames import convert_to_pandas


@dataclass(frozen=True)
class TargetSample:
    """The rows over which an effect is averaged: a sample from the target population."""

    inputs: PredictionInputs
    weights: Array  # zero outside the subset
    clusters: Array | None
    design_effect: float  # the training data's if no clusters were passed; otherwise 1

    def compute_mean_and_variance(self, effects: Array) -> tuple[float, float]:
        """Return the weighted mean of the (n_rows,) effects, and its variance from sampling the rows."""
        mean, variance = compute_mean_and_variance(effects, self.weights, self.clusters)
        return mean, variance * self.design_effect


class ValidatingEstimator(BaseEstimator, ABC):
    """Records the encoders and sampling design of a fit, and converts later arguments with them."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        tags.input_tags.sparse = True
        tags.input_tags.categorical = True
        tags.input_tags.string = True
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.target_tags.multi_output = True  # the two-column target (Y, T)
        return tags

    @abstractmethod
    def _predict_effect(self, inputs: PredictionInputs) -> Array:
        """Return the (n_rows,) values of tau(x)."""

    def _conditions_on_arm(self) -> bool:
        """Return whether a row's predicted effect depends on its arm, given x and M."""
        return False

    def _record_fit(self, dataset: Dataset) -> None:
        """Store the dataset's encoders and sampling design. Call it last: it needs `_predict_effect`."""
        self._covariate_encoder = dataset.covariates
        self._measurement_encoder = dataset.measurements
        self._has_treatment = dataset.t is not None
        has_predictors = bool(dataset.x.size or dataset.m.size)
        self._requires_weights = has_predictors and bool(np.ptp(dataset.row_weights))
        # Covariates and measurements can be clustered to different degrees.
        self._design_effect_without_m = self._measure_design_effect(dataset, None)
        self._design_effect_with_m = self._measure_design_effect(dataset, dataset.m) if dataset.m.size else 1
        self.n_features_in_ = len(dataset.covariates.encoding.terms)
        for attribute, encoder in (
            ("feature_names_in_", dataset.covariates),
            ("measurement_names_in_", dataset.measurements),
        ):
            self.__dict__.pop(attribute, None)
            if encoder.feature_names is not None:
                setattr(self, attribute, encoder.feature_names)

    def _measure_design_effect(self, dataset: Dataset, m: Array | None) -> float:
        """Return the ratio, at least 1, of the clustered to the unclustered variance of the mean effect."""
        if dataset.clusters is None or dataset.t is None:
            return 1.0
        effects = self._predict_effect(PredictionInputs(dataset.x, m))
        if not np.ptp(effects):
            return 1.0
        _, clustered_variance = compute_mean_and_variance(effects, dataset.row_weights, dataset.clusters)
        _, unclustered_variance = compute_mean_and_variance(effects, dataset.row_weights, None)
        return clustered_variance / unclustered_variance if clustered_variance > unclustered_variance else 1.0

    def _encode_inputs(self, X: Any, M: Any, T: Any = None, row_count: int | None = None) -> PredictionInputs:
        """Validate X, M and T against the fit and any row_count, and return them as arrays."""
        check_is_fitted(self)
        check_aligned(X=X, M=M, T=T)
        if M is not None and not self._measurement_encoder.encoding.terms:
            raise InputError("The model was fitted without measurements M.")
        t = None if T is None else convert_to_indicator(T, "T", row_count)
        row_count = row_count if t is None else len(t)
        m = None if M is None else self._measurement_encoder.transform(M, row_count)
        row_count = row_count if m is None else len(m)
        return PredictionInputs(self._covariate_encoder.transform(X, row_count), m, t)

    def _encode_observations(self, Y: Any, T: Any, X: Any, M: Any) -> tuple[Array, PredictionInputs]:
        """Return the validated outcome and inputs. T is required exactly when the fit had a treatment."""
        check_aligned(Y=Y, T=T, X=X, M=M)
        y = convert_to_vector(Y, "Y")
        inputs = self._encode_inputs(X, M, T, len(y))
        if self._has_treatment and T is None:
            raise InputError("Pass T: each arm has a separate outcome distribution.")
        if not self._has_treatment and T is not None:
            raise InputError("The model was fitted without a treatment T.")
        return y, inputs

    def _build_target_sample(
        self, X: Any, M: Any, T: Any, subset: Any, sample_weight: Any, groups: Any
    ) -> TargetSample:
        """Validate the arguments of `ate` and `ate_interval`, and return the sample that they describe."""
        check_aligned(X=X, M=M, T=T, subset=subset, sample_weight=sample_weight, groups=groups)
        # Without X, only these arguments may determine the number of rows.
        lengths = [len(values) for values in (subset, sample_weight, groups) if np.ndim(values)]
        inputs = self._encode_inputs(X, M, T, lengths[0] if lengths and X is None else None)
        if sample_weight is None and self._requires_weights:
            raise InputError(
                "The model was fitted with unequal sample_weight. Pass sample_weight for these rows, or"
                " sample_weight=1 for an unweighted average."
            )
        if subset is not None and T is None and self._conditions_on_arm():
            raise InputError(
                "With selection='factor', the average over a subset depends on each row's arm. Pass T=,"
                " as in ate(X, M, subset=T, T=T) for the effect on the treated."
            )
        weights = broadcast_weights(sample_weight, len(inputs))
        if subset is not None:
            weights = weights * convert_to_indicator(subset, "subset", len(inputs))
        if not weights.any():
            raise InputError("There are no rows to average over.")
        if groups is not None:
            return TargetSample(inputs, weights, convert_to_clusters(groups, len(inputs)), 1.0)
        design_effect = self._design_effect_without_m if M is None else self._design_effect_with_m
        return TargetSample(inputs, weights, None, design_effect)


def resolve_argument_order(Y: Any, T: Any, X: Any) -> tuple[Any, Any, Any]:
    """Return (Y, T, X) from EconML's order, or from scikit-learn's: X, then a two-column target (Y, T)."""
    shape = T.shape if hasattr(T, "shape") else np.array(T, dtype=object).shape
    if tuple(shape[1:]) != (2,):
        return Y, T, X
    if X is not None:
        raise InputError(
            "T must be a single column. A two-column target (Y, T) goes after the covariates, as in"
            " fit(X, target), and then X cannot be passed again."
        )
    covariates, target = Y, T
    if hasattr(target, "columns"):
        frame = convert_to_pandas(target)
        return frame.iloc[:, 0], frame.iloc[:, 1], covariates
    columns = (target.toarray() if hasattr(target, "toarray") else np.asanyarray(target)).T
    return columns[0], columns[1], covariates


def broadcast_weights(sample_weight: Any, row_count: int) -> Array:
    """Return validated (row_count,) weights from None, a scalar or a vector."""
    if np.isscalar(sample_weight):
        sample_weight = np.full(row_count, sample_weight)
    weights = convert_to_weights(sample_weight, row_count)
    return np.ones(row_count) if weights is None else weights
