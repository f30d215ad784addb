"""The base class of all estimators of conditional effects, with their public methods."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from itemix.arrays import Array
from itemix.data.containers import (
    check_aligned,
    convert_to_vector,
)
from itemix.data.prediction_inputs import PredictionInputs
from itemix.distributions.distribution import EffectDistribution
from itemix.distributions.outcomes import ArmMixture, OutcomeDistribution, compute_class_probabilities
from itemix.errors import InputError
from itemix.estimator_econml import EconMLMixin
from itemix.estimator_validation import (
    TargetSample,
    ValidatingEstimator,
    broadcast_weights,
    resolve_argument_order,
)

__all__ = ["EffectEstimator", "TargetSample", "resolve_argument_order"]


class EffectEstimator(EconMLMixin, ValidatingEstimator):
    """Base class of the estimators of tau(x), the conditional average treatment effect.

    A subclass's `fit` starts with `resolve_argument_order` and ends with `_record_fit`. Its abstract
    methods take validated inputs. All effects are in the outcome's units.
    """

    def effect(self, X: Any = None, M: Any = None, *, T0: Any = 0, T1: Any = 1) -> Array:
        """Predict tau(x), the mean of Y(1) - Y(0) given the covariates and any measurements.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features), optional
            Covariates. Required if the model was fitted with them.
        M : array-like of shape (n_rows, n_measurements), optional
            Measurements. Any that are omitted or NaN are integrated out.
        T0, T1 : {0, 1} or array-like of shape (n_rows,), default=0 and 1
            The baseline and target arms, as in EconML.

        Returns
        -------
        ndarray of shape (n_rows,)
            In the outcome's units.

        Raises
        ------
        InputError
            If the inputs do not match those of the fit, or the fit had no treatment.
        """
        if not np.isin(T0, (0, 1)).all() or not np.isin(T1, (0, 1)).all():
            raise InputError("T0 and T1 must be 0 or 1.")
        return self._predict_effect(self._encode_inputs(X, M)) * np.subtract(T1, T0, dtype=float)

    def effect_interval(self, X: Any = None, M: Any = None, alpha: float = 0.05) -> tuple[Array, Array]:
        """Compute pointwise confidence intervals for tau(x).

        For a prediction interval for one unit's effect, see `effect_distribution`.

        Parameters
        ----------
        X, M : array-like, optional
            As in `effect`.
        alpha : float, default=0.05
            One minus the confidence level.

        Returns
        -------
        low, high : ndarray of shape (n_rows,)
            In the outcome's units.

        Raises
        ------
        InputError
            If alpha is outside (0, 1), or an arm had too few rows or clusters for an interval.
        """
        return self._predict_effect_interval(self._encode_inputs(X, M), alpha)

    def ate(
        self, X: Any = None, M: Any = None, *, subset: Any = None, sample_weight: Any = None, T: Any = None
    ) -> float:
        """Average tau(x) over exactly the rows and weights that are passed.

        Parameters
        ----------
        X, M : array-like, optional
            As in `effect`.
        subset : array-like of bool of shape (n_rows,), optional
            The rows to average over. The treatment indicator gives the effect on the treated.
        sample_weight : float or array-like of shape (n_rows,), optional
            Required after a fit with unequal weights, unless the model has no covariates or
            measurements. Pass 1 for an unweighted average.
        T : array-like of shape (n_rows,), optional
            Each row's arm. It matters only for `GMLRUC(selection="factor")`, where it is informative
            about the factors and is required with `subset`.

        Returns
        -------
        float
            In the outcome's units.

        Raises
        ------
        InputError
            If a required argument is missing, no row has positive weight, or a mixture's class
            membership depends on the covariates, which biases its average.
        NotIdentifiedError
            If the estimator checks positivity, and many of the rows are outside common support.
        """
        return self._estimate_ate(self._build_target_sample(X, M, T, subset, sample_weight, groups=None))

    def ate_interval(
        self,
        X: Any = None,
        M: Any = None,
        alpha: float = 0.05,
        *,
        subset: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        T: Any = None,
    ) -> tuple[float, float]:
        """Compute a confidence interval for the average effect in the population that the rows sample.

        Parameters
        ----------
        X, M, subset, sample_weight, T : array-like, optional
            As in `ate`.
        alpha : float, default=0.05
            One minus the confidence level.
        groups : array-like of shape (n_rows,), optional
            Cluster labels. If they are omitted after a clustered fit, the variance from sampling the rows
            is multiplied by the design effect that was measured on the training rows.

        Returns
        -------
        low, high : float
            In the outcome's units.

        Raises
        ------
        InputError, NotIdentifiedError
            As `ate` and `effect_interval` do.
        """
        sample = self._build_target_sample(X, M, T, subset, sample_weight, groups)
        return self._estimate_ate_interval(sample, alpha)

    def effect_distribution(
        self,
        X: Any = None,
        M: Any = None,
        Y: Any = None,
        T: Any = None,
        *,
        rho: float | None = None,
        classes: Any = None,
    ) -> EffectDistribution:
        """Predict the distribution of each row's Y(1) - Y(0).

        Parameters
        ----------
        X, M : array-like, optional
            As in `effect`.
        Y, T : array-like of shape (n_rows,), optional
            The observed outcome and arm to condition on. Pass both or neither.
        rho : float, optional
            Correlation of the two potential outcomes' residuals within a pair of classes.
        classes : {"independent", "matched"} or array-like of shape (n_control, n_treated), optional
            Joint distribution of the control and treated classes.

        Returns
        -------
        EffectDistribution
            Its ranges cover every value of whichever of `rho` and `classes` is unspecified.

        Raises
        ------
        InputError
            If only one of Y and T is passed, or `rho` or `classes` is invalid.
        """
        if (Y is None) != (T is None):
            raise InputError("Pass both Y and T, or neither.")
        check_aligned(X=X, M=M, Y=Y, T=T)
        inputs = self._encode_inputs(X, M, T)
        y = None if Y is None else convert_to_vector(Y, "Y", len(inputs))
        return self._predict_distribution(inputs, y, rho, classes)

    def prob_benefit_bounds(
        self,
        X: Any = None,
        M: Any = None,
        *,
        threshold: float = 0.0,
        lower_is_better: bool = False,
        alpha: float | None = 0.05,
    ) -> tuple[Array, Array]:
        """Bound each row's probability of benefit over all couplings of its two potential outcomes.

        Parameters
        ----------
        X, M : array-like, optional
            As in `effect`.
        threshold : float, default=0
            The improvement that a benefit must exceed, in the outcome's units.
        lower_is_better : bool, default=False
            Whether a decrease in the outcome is an improvement.
        alpha : float or None, default=0.05
            Significance level of the allowance for sampling error. None makes no allowance.

        Returns
        -------
        low, high : ndarray of shape (n_rows,)

        Raises
        ------
        InputError
            As `effect_interval` does, unless alpha is None.
        """
        return self._predict_benefit_bounds(self._encode_inputs(X, M), threshold, lower_is_better, alpha)

    def predict_proba(self, Y: Any, T: Any = None, X: Any = None, M: Any = None) -> Array:
        """Compute the posterior probability of each class in each row's observed arm.

        Parameters
        ----------
        Y, T : array-like of shape (n_rows,)
            The observed outcome and arm. T is omitted after a one-sample fit.
        X, M : array-like, optional
            As in `effect`.

        Returns
        -------
        ndarray of shape (n_rows, n_components_)
            Zero for a class that the row's arm lacks.

        Raises
        ------
        InputError
            If the inputs do not match those of the fit.
        """
        y, inputs = self._encode_observations(Y, T, X, M)
        return compute_class_probabilities(self._predict_arms(inputs), y, inputs.t)

    def score(
        self, Y: Any, T: Any = None, X: Any = None, M: Any = None, *, sample_weight: Any = None
    ) -> float:
        """Compute the mean log predictive density of Y given X, M and T. Higher is better.

        A discrete outcome contributes the log probability of the nearest fitted value. An outcome at or
        beyond a fitted limit contributes that of the limit.

        Parameters
        ----------
        Y, T : array-like of shape (n_rows,)
            Held-out outcomes and arms. As in `fit`, `score(X, np.column_stack([Y, T]))` also works.
        X, M : array-like, optional
            As in `effect`.
        sample_weight : float or array-like of shape (n_rows,), optional
            Weights of the mean.

        Returns
        -------
        float
            In nats per row.

        Raises
        ------
        InputError
            If the inputs do not match those of the fit.
        """
        Y, T, X = resolve_argument_order(Y, T, X)
        check_aligned(Y=Y, sample_weight=sample_weight)
        y, inputs = self._encode_observations(Y, T, X, M)
        log_densities = [outcome.logpdf(y) for outcome in self._predict_outcomes(inputs)]
        log_density = log_densities[0] if inputs.t is None else np.choose(inputs.t, log_densities)
        return float(np.average(log_density, weights=broadcast_weights(sample_weight, len(y))))

    @abstractmethod
    def _predict_effect_interval(self, inputs: PredictionInputs, alpha: float) -> tuple[Array, Array]:
        """Return the (n_rows,) confidence limits for tau(x) at level 1 - alpha."""

    @abstractmethod
    def _predict_distribution(
        self, inputs: PredictionInputs, y: Array | None, rho: float | None, classes: Any
    ) -> EffectDistribution:
        """Return the distribution of Y(1) - Y(0), given outcome y in arm `inputs.t` unless y is None."""

    @abstractmethod
    def _predict_benefit_bounds(
        self, inputs: PredictionInputs, threshold: float, lower_is_better: bool, alpha: float | None
    ) -> tuple[Array, Array]:
        """Return the (n_rows,) bounds that `prob_benefit_bounds` describes."""

    @abstractmethod
    def _estimate_ate(self, sample: TargetSample) -> float:
        """Return the weighted mean of tau(x) over the sample."""

    @abstractmethod
    def _estimate_ate_interval(self, sample: TargetSample, alpha: float) -> tuple[float, float]:
        """Return the confidence limits for the mean of tau(x) in the sample's population."""

    def _predict_arms(self, inputs: PredictionInputs) -> list[ArmMixture]:
        """Return each arm's mixture components for the rows."""
        distribution = self._predict_distribution(inputs, None, None, None)
        return [distribution.control, distribution.treated]

    def _predict_outcomes(self, inputs: PredictionInputs) -> Sequence[OutcomeDistribution]:
        """Return each arm's predictive distribution of the outcome for the rows."""
        distribution = self._predict_distribution(inputs, None, None, None)
        return [distribution.outcome(0), distribution.outcome(1)]
