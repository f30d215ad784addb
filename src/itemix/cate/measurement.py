"""The factor model of the measurements. It imputes missing ones, and links a unit's two outcomes."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.data.dataset import Dataset
from itemix.data.prediction_inputs import PredictionInputs
from itemix.errors import InputError
from itemix.learners.cross_fitting import CrossFitPlan
from itemix.learners.training import TrainingSet
from itemix.mixtures.factors import compute_factor_posterior
from itemix.mixtures.gmlr_uc import GMLRUC, MIN_MEASUREMENTS

FACTOR_TOLERANCE = 1e-7  # per row; a looser one leaves the loadings short of their third digit
FACTOR_MAX_ITER = 200  # a regular fit needs under half; a noise variance that tends to zero never converges


@dataclass(frozen=True)
class MeasurementModel:
    """M = coef (1, x) + loadings f + noise, in standard units. The two indexes refer to the columns of z."""

    covariate_index: Array
    measurement_index: Array
    coef: Array
    loadings: Array
    noise_variances: Array

    def impute_in_place(self, z: Array) -> Array:
        """Replace each NaN in z by its conditional mean.

        Returns the (rows or 1, factors, factors) Cholesky factors of the factors' posterior covariance.
        """
        values = z[self.measurement_index]
        if not np.isnan(values).any():
            return self.compute_complete_cholesky()
        expected = self.coef[:, :1] + self.coef[:, 1:] @ z[self.covariate_index]
        factors, cholesky_factors = self._compute_posterior(values - expected)
        z[self.measurement_index] = np.where(np.isnan(values), expected + self.loadings @ factors, values)
        return cholesky_factors

    def compute_complete_cholesky(self) -> Array:
        """Return that Cholesky factor for a row with every measurement."""
        return self._compute_posterior(np.zeros((len(self.noise_variances), 1)))[1]

    def _compute_posterior(self, residuals: Array) -> tuple[Array, Array]:
        mean, covariance = compute_factor_posterior(
            self.loadings[None], self.noise_variances[None], residuals[None]
        )
        return mean[0], np.linalg.cholesky(covariance[0])


@dataclass(frozen=True)
class MixtureData:
    """Some training rows, as the thesis's estimators take them."""

    train: TrainingSet
    covariate_index: Array
    measurement_index: Array
    is_missing: Array  # (measurements, rows)

    @classmethod
    def from_plan(
        cls, dataset: Dataset, plan: CrossFitPlan, row_index: Array, use_measurements: bool = True
    ) -> "MixtureData":
        """Select the rows, without the covariates that hardly vary within an arm."""
        train = plan.train[row_index]
        sources = plan.standardizer.columns - dataset.x.shape[1]
        is_measurement = (sources >= 0) & use_measurements
        is_covariate = ~is_measurement & (train.informative_counts.min(axis=0) >= MIN_LEAF_SIZE)
        is_missing = np.isnan(dataset.m[row_index][:, sources[is_measurement]]).T
        return cls(train, np.flatnonzero(is_covariate), np.flatnonzero(is_measurement), is_missing)

    def make_inputs(self, z: Array | None = None) -> PredictionInputs:
        """Return the inputs of these rows, or of the complete rows z."""
        is_missing = self.is_missing if z is None else False
        z = self.train.z if z is None else z
        m = np.where(is_missing, np.nan, z[self.measurement_index]).T
        return PredictionInputs(z[self.covariate_index].T, m if len(self.measurement_index) else None)

    def fit_mixture(self, model: Any) -> Any:
        """Fit one of the thesis's estimators. Slow convergence is harmless here, so it is not reported."""
        inputs, train = self.make_inputs(), self.train
        weights = train.weights if np.ptp(train.weights) else None
        with warnings.catch_warnings(action="ignore"):
            return model.fit(
                train.y, train.t, inputs.x, inputs.m, sample_weight=weights, groups=train.clusters
            )


def fit_measurement_model(
    dataset: Dataset, plan: CrossFitPlan, n_factors: int | str
) -> tuple[MeasurementModel | None, Array]:
    """Return the model, and the (arms, factors) effects of the factors on the outcome.

    There is no model without enough measurements, or for a binary outcome.
    """
    data = MixtureData.from_plan(dataset, plan, plan.search_index) if dataset.m.size else None
    if data is None or len(data.measurement_index) < MIN_MEASUREMENTS or len(np.unique(data.train.y)) <= 2:
        return None, np.zeros((dataset.arm_count, 1))
    try:
        fitted = data.fit_mixture(
            GMLRUC(1, n_factors=n_factors, tol=FACTOR_TOLERANCE, max_iter=FACTOR_MAX_ITER)
        )
    except InputError as error:
        names = np.take(
            plan.standardizer.get_output_names(dataset.feature_sources), data.measurement_index
        ).tolist()
        message = re.sub(r"'(\d+)'", lambda match: repr(names[int(match[1])]), str(error))
        raise InputError(message) from None
    model = MeasurementModel(
        data.covariate_index,
        data.measurement_index,
        fitted.measurement_coef_,
        fitted.loadings_.reshape(len(data.measurement_index), -1),
        fitted.measurement_noise_,
    )
    return model, np.reshape(fitted.factor_effects_, (dataset.arm_count, -1))
