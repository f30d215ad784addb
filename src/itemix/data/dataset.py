"""The checked rows that every estimator starts from, whether they came from a file, a frame or arrays."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from itemix.arrays import MAX_COLUMNS, Array
from itemix.data.containers import (
    FeatureEncoder,
    check_aligned,
    convert_to_clusters,
    convert_to_indicator,
    convert_to_propensity,
    convert_to_vector,
    convert_to_weights,
)
from itemix.data.encoding import MIN_CELL_SIZE
from itemix.errors import InputError

LABEL_FIELDS = ("clusters", "strata", "people")  # integers from 0 without gaps


@dataclass(frozen=True)
class Dataset:
    """One study's rows, as numbers.

    Attributes
    ----------
    y : ndarray of shape (n_rows,)
        The outcome, with NaN where it is missing. A time is truncated at `horizon`.
    t : ndarray of int of shape (n_rows,) or None
        Each row's arm, with 0 for the controls. None for a single group.
    x : ndarray of shape (n_rows, n_columns)
        Encoded covariates.
    m : ndarray of shape (n_rows, n_measurements)
        Measurements, with NaN where missing.
    adjustments : ndarray of shape (n_rows, n_adjustments)
        Columns that the nuisance models adjust for and no saved model holds, such as rare levels.
    covariates, measurements : FeatureEncoder
        The encoders of x and m.
    weights, clusters, strata, people : ndarray of shape (n_rows,) or None
        Sample weights; independent units; randomisation blocks; each row's person, if any has several rows.
    known_propensity : ndarray of shape (n_rows,) or None
    is_censored : ndarray of bool of shape (n_rows,) or None
        Whether a time was right-censored before `horizon`.
    """

    y: Array
    t: Array | None
    x: Array
    m: Array
    adjustments: Array
    covariates: FeatureEncoder
    measurements: FeatureEncoder
    weights: Array | None = None
    clusters: Array | None = None
    strata: Array | None = None
    people: Array | None = None
    known_propensity: Array | None = None
    is_censored: Array | None = None
    horizon: float | None = None

    @classmethod
    def from_arrays(
        cls,
        Y: Any,
        T: Any,
        X: Any,
        M: Any,
        sample_weight: Any,
        groups: Any,
        min_level_size: int = MIN_CELL_SIZE,
        drop_reference: bool = False,
        *,
        propensity: Any = None,
        strata: Any = None,
    ) -> "Dataset":
        """Validate and encode the arguments of an estimator's `fit`."""
        check_aligned(
            Y=Y,
            T=T,
            X=X,
            M=M,
            sample_weight=sample_weight,
            groups=groups,
            propensity=propensity,
            strata=strata,
        )
        y = convert_to_vector(Y, "Y")
        row_count = len(y)
        covariates, x, rare_levels = FeatureEncoder.fit_transform(
            X, "X", row_count, min_level_size, drop_reference
        )
        measurements, m, _ = FeatureEncoder.fit_transform(M, "M", row_count)
        if x.shape[1] + m.shape[1] > MAX_COLUMNS:
            raise InputError(f"There are {x.shape[1] + m.shape[1]:,} columns; the limit is {MAX_COLUMNS}.")
        return cls(
            y=y,
            t=None if T is None else convert_to_indicator(T, "T", row_count).astype(int),
            x=x,
            m=m,
            adjustments=rare_levels,
            covariates=covariates,
            measurements=measurements,
            weights=convert_to_weights(sample_weight, row_count),
            clusters=convert_to_clusters(groups, row_count),
            strata=convert_to_clusters(strata, row_count, "strata"),
            known_propensity=convert_to_propensity(propensity, row_count),
        )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def arms(self) -> Array:
        """`t`, for the estimators that require it."""
        if self.t is None:
            raise InputError("This needs the treatment T.")
        return self.t

    @cached_property
    def arm_count(self) -> int:
        return max(int(self.arms.max(initial=0)) + 1, 2)

    @cached_property
    def row_weights(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def has_outcome(self) -> Array:
        """Whether the outcome was recorded, even if as a censored time."""
        return ~np.isnan(self.y)

    @cached_property
    def is_observed(self) -> Array:
        """Whether the outcome is neither missing nor censored."""
        return self.has_outcome if self.is_censored is None else self.has_outcome & ~self.is_censored

    @cached_property
    def features(self) -> Array:
        """x and m side by side, with the mean for a missing measurement."""
        if not self.m.size:
            return self.x
        return np.hstack([self.x, np.where(np.isnan(self.m), np.nanmean(self.m, axis=0), self.m)])

    @property
    def feature_labels(self) -> list[str]:
        return self.covariates.encoding.labels + self.measurements.encoding.names

    @property
    def feature_sources(self) -> list[str]:
        """The covariate or measurement behind each column of `features`."""
        return self.covariates.encoding.source_names + self.measurements.encoding.names

    def stack_columns(self) -> Array:
        """Return `features` and `adjustments` side by side."""
        return np.hstack([self.features, self.adjustments]) if self.adjustments.size else self.features

    def select_rows(self, row_mask: Array) -> "Dataset":
        """Return the dataset of the masked rows."""
        if row_mask.all():
            return self
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        selected: dict[str, Any] = {
            name: renumber_labels(array[row_mask]) if name in LABEL_FIELDS else array[row_mask]
            for name, array in values.items()
            if isinstance(array, np.ndarray)
        }
        return replace(self, **selected)


def renumber_labels(labels: Array) -> Array:
    """Return the labels as consecutive integers from 0."""
    return np.unique(labels, return_inverse=True)[1]


def is_constant_by_group(values: Array, groups: Array) -> Array:
    """For each of the consecutively numbered groups, test whether its rows all have one value."""
    representatives = np.empty(groups.max() + 1, values.dtype)
    representatives[groups] = values
    return np.bincount(groups, values != representatives[groups]) == 0
