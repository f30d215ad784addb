"""From a user's encoded rows to the complete, standardised columns that a fitted model takes."""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array
from itemix.cate.measurement import MeasurementModel
from itemix.data.prediction_inputs import PredictionInputs
from itemix.learners.canonical import Standardizer

NO_FACTORS = np.zeros((1, 1, 1))


@dataclass(frozen=True)
class FeatureTransformer:
    """Standardises x and M, and imputes missing measurements: by the factor model, or else by the mean."""

    standardizer: Standardizer
    measurement_count: int
    measurement_model: MeasurementModel | None

    def transform(self, inputs: PredictionInputs) -> tuple[Array, Array]:
        """Return z, of shape (columns, rows), and the Cholesky factors of the factors' covariance."""
        z = self.standardizer.transform(self._stack_inputs(inputs))
        factor_cholesky = (
            NO_FACTORS if self.measurement_model is None else self.measurement_model.impute_in_place(z)
        )
        return np.nan_to_num(z, copy=False), factor_cholesky

    def impute_features(self, inputs: PredictionInputs) -> Array:
        """Return x and M side by side in the user's units, with the missing measurements imputed."""
        features = self._stack_inputs(inputs)
        if not self.measurement_count or not np.isnan(features).any():
            return features
        return self.standardizer.fill_missing(features, self.transform(inputs)[0])

    def compute_complete_cholesky(self) -> Array:
        """Return that Cholesky factor for a row with every measurement."""
        return (
            NO_FACTORS
            if self.measurement_model is None
            else self.measurement_model.compute_complete_cholesky()
        )

    def _stack_inputs(self, inputs: PredictionInputs) -> Array:
        m = np.full((len(inputs), self.measurement_count), np.nan) if inputs.m is None else inputs.m
        return np.hstack([inputs.x, m]) if m.size else inputs.x
