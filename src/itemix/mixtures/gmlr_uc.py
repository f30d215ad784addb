"""The estimator GMLR-UC: GMLR with unobserved covariance structure. gmlr_uc_steps.py has its EM steps."""

from numbers import Integral
from typing import Any

import numpy as np

from itemix.arrays import Array
from itemix.data.dataset import Dataset
from itemix.em.multistart import EMOptions
from itemix.errors import InputError
from itemix.mixtures.factors import MAX_FACTORS, FactorFit, count_degrees_of_freedom
from itemix.mixtures.fitting import maximize_likelihood
from itemix.mixtures.gmlr import GMLR
from itemix.mixtures.gmlr_uc_steps import PINV_RTOL, GMLRUCModel
from itemix.mixtures.model_selection import SELECTION_MAX_ITER
from itemix.mixtures.regression import INFINITE_RIDGE
from itemix.mixtures.training_data import TrainingData

MIN_MEASUREMENTS = 3  # fewer cannot identify a factor
MAX_MEASUREMENTS = 50  # each pattern of missing measurements is a separate row group
MIN_EIGENVALUE = 1e-5  # of the measurements' correlations; no instrument is that reliable
MIN_RESIDUAL_VARIANCE = 1e-8  # of a standardised measurement conditional on x: less is rounding error


class GMLRUC(GMLR):
    """Gaussian mixture of linear regressions with unobserved covariance structure.

    In each component Y(t) = x'beta + alpha'f + e, where M measures the latent factors f. Conditional on x
    and the classes, f is assumed to explain all the correlation of the two potential outcomes. So `rho`
    defaults to 0, unless `factor_fit` is poor. `prob_benefit_bounds` does not use this assumption.
    Missing measurements are integrated out.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        Number of components in each arm. "auto" selects it by BIC.
    n_factors : int or "auto", default=1
        Number of factors. "auto" selects up to 4 by BIC.
    selection : {"measurements", "factor"}, default="measurements"
        What treatment assignment may depend on besides x: the recorded measurements, or the factors.
    adjust_measurements : bool, default=True
        Whether M is regressed on x. The thesis's model has False.
    fit_intercept, mixing, shrinkage, n_init, max_components, n_bootstrap, tol, max_iter, random_state
        As in `GMLR`.

    Attributes
    ----------
    n_factors_ : int
        Number of factors. If it is 1, the arrays below have no factor axis.
    factor_effects_ : list of ndarray of shape (n_components, n_factors)
        Each arm's alpha, in the units of Y per standard deviation of a factor.
    loadings_ : ndarray of shape (n_measurements, n_factors)
        Lambda, in the units of M per standard deviation of a factor.
    measurement_coef_ : ndarray of shape (n_measurements, 1 + n_covariates)
        Each measurement's intercept nu, then its slopes Gamma.
    measurement_noise_ : ndarray of shape (n_measurements,)
        Each measurement's error variance.

    See Also
    --------
    GMLR : Documents the other attributes.
    """

    _em_model_class = GMLRUCModel

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        n_factors: int | str = 1,
        selection: str = "measurements",
        fit_intercept: bool = True,
        mixing: str = "per_arm",
        shrinkage: float | str = "auto",
        adjust_measurements: bool = True,
        n_init: int = 10,
        max_components: int = 6,
        n_bootstrap: int = 200,
        tol: float = 1e-8,
        max_iter: int = 3000,
        random_state: Any = 0,
    ):
        super().__init__(
            n_components,
            fit_intercept=fit_intercept,
            mixing=mixing,
            shrinkage=shrinkage,
            n_init=n_init,
            max_components=max_components,
            n_bootstrap=n_bootstrap,
            tol=tol,
            max_iter=max_iter,
            random_state=random_state,
        )
        self.n_factors = n_factors
        self.selection = selection
        self.adjust_measurements = adjust_measurements

    @property
    def n_factors_(self) -> int:
        """The number of factors."""
        return self._get_parameters()["m_coef"].shape[1] - self._design_size

    @property
    def factor_effects_(self) -> list[Array]:
        """Each arm's alpha, in the units of Y."""
        return self._split_by_arm(self._get_factor_coef("coef") * self._fitted.scaling.scale[-1])

    @property
    def loadings_(self) -> Array:
        """Lambda, in the units of M."""
        return (self._get_factor_coef("m_coef").T * self._measurement_scale).T

    @property
    def measurement_coef_(self) -> Array:
        """Each measurement's intercept nu, then its slopes Gamma."""
        p, scaling = self._fitted.em_model.n_covariates, self._fitted.scaling
        coef = self._get_parameters()["m_coef"][:, : p + 1] * self._measurement_scale[:, None]
        slopes = coef[:, 1:] / scaling.scale[:p]
        intercepts = scaling.centre[p:-1] + coef[:, 0] - slopes @ scaling.centre[:p]
        return np.column_stack([intercepts, slopes])

    @property
    def measurement_noise_(self) -> Array:
        """Each measurement's error variance, in its squared units."""
        return np.exp(self._get_parameters()["m_log_var"]) * self._measurement_scale**2

    def factor_scores(self, X: Any, M: Any, T: Any = None) -> tuple[Array, Array]:
        """Compute the posterior of each row's factors conditional on x and M.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or None
            Covariates.
        M : array-like of shape (n_rows, n_measurements)
            Measurements, with NaN where missing.
        T : array-like of shape (n_rows,), optional
            Each row's arm, which is informative only if `selection="factor"`.

        Returns
        -------
        means, stds : ndarray of shape (n_rows,) or (n_rows, n_factors_)
            Posterior means and standard deviations. A factor has variance 1 conditional on x.

        Raises
        ------
        InputError
            If the inputs do not match those of the fit.
        """
        model = self._fitted.em_model
        assert isinstance(model, GMLRUCModel)
        inputs = self._fitted.standardize_inputs(self._encode_inputs(X, M, T))
        mean, covariance = model.predict_factors(self._fitted.theta, inputs)
        means, stds = np.broadcast_arrays(mean[0].T, np.sqrt(np.diagonal(covariance[0], axis1=1, axis2=2)))
        return (means[:, 0], stds[:, 0]) if self.n_factors_ == 1 else (means, stds)

    def factor_fit(self) -> FactorFit:
        """Assess the factor model on the training rows that have every measurement.

        Returns
        -------
        FactorFit
            Communalities, reliability, SRMR, RMSEA and the likelihood-ratio test.
        """
        parameters = self._get_parameters()
        coef, q = parameters["m_coef"], self._design_size
        is_complete = self._training.observed.all(axis=1)
        moments = self._training.em_data.moments[is_complete].sum(axis=0)[:-1, :-1]
        residual_coef = np.hstack([-coef[:, :q], np.eye(len(coef))])
        n = moments[0, 0]
        covariance = residual_coef @ moments @ residual_coef.T / max(n, 1)
        return FactorFit.from_arrays(coef[:, q:], np.exp(parameters["m_log_var"]), covariance, n, q)

    def _get_default_rho(self) -> float | None:
        return None if self.factor_fit().poor else 0.0

    @property
    def _design_size(self) -> int:
        """q, the length of (1, x). The factors follow them among the regressors."""
        return self._fitted.em_model.n_covariates + 1

    @property
    def _measurement_scale(self) -> Array:
        return self._fitted.scaling.scale[self._fitted.em_model.n_covariates : -1]

    def _get_factor_coef(self, name: str) -> Array:
        """Return the factors' coefficients in the named parameter, without an axis for a single factor."""
        coef = self._get_parameters()[name][..., self._design_size :]
        return coef[..., 0] if self.n_factors_ == 1 else coef

    def _tunes_ridge(self) -> bool:
        """Under selection on the factor, shrinkage would cause residual confounding."""
        return super()._tunes_ridge() and self.selection != "factor"

    def _conditions_on_arm(self) -> bool:
        return self.selection == "factor"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.selection not in ("measurements", "factor"):
            raise InputError(f"selection must be 'measurements' or 'factor', not {self.selection!r}.")
        is_positive_integer = isinstance(self.n_factors, Integral) and int(self.n_factors) > 0
        if self.n_factors != "auto" and not is_positive_integer:
            raise InputError(f"n_factors must be 'auto' or a positive integer, not {self.n_factors!r}.")
        if self.selection == "factor" and not (self.fit_intercept and self.adjust_measurements):
            raise InputError("selection='factor' needs fit_intercept and adjust_measurements.")

    def _check_measurements(self, count: int) -> None:
        if not MIN_MEASUREMENTS <= count <= MAX_MEASUREMENTS:
            raise InputError(
                f"A factor needs {MIN_MEASUREMENTS} to {MAX_MEASUREMENTS} measurements, not {count}."
            )
        if self.n_factors != "auto" and count_degrees_of_freedom(count, int(self.n_factors)) < 0:
            raise InputError(f"{count} measurements cannot identify {self.n_factors} factors.")

    def _check_data(self, dataset: Dataset, training: TrainingData) -> None:
        super()._check_data(dataset, training)
        if self.selection == "factor" and dataset.t is None:
            raise InputError("selection='factor' needs the treatment T.")
        q = training.n_covariates + 1
        for j, term in enumerate(dataset.measurements.encoding.terms):
            moments = training.em_data.moments[training.observed[:, j]].sum(axis=0)
            cross_moments = moments[:q, q + j]
            explained = cross_moments @ np.linalg.pinv(moments[:q, :q], PINV_RTOL) @ cross_moments
            if moments[q + j, q + j] - explained < MIN_RESIDUAL_VARIANCE * moments[0, 0]:
                raise InputError(
                    f"Measurement {term.name!r} is constant, is collinear with the covariates, or has too"
                    " few values."
                )
        _check_linear_independence(dataset)

    def _build_model_arguments(self, training: TrainingData) -> dict[str, Any]:
        arguments = super()._build_model_arguments(training) | {
            "observed": training.observed,
            "measurement_ridge": 0.0 if self.adjust_measurements else INFINITE_RIDGE,
            "has_factor_selection": self.selection == "factor",
        }
        n_factors = _select_factor_count(training, arguments) if self.n_factors == "auto" else self.n_factors
        return arguments | {"n_factors": n_factors}


def _select_factor_count(training: TrainingData, model_arguments: dict[str, Any]) -> int:
    """Return the first number of factors after which the BIC of a one-component model stops decreasing."""
    data = training.em_data
    options = EMOptions(n_init=1, tol=1 / data.row_count, max_iter=SELECTION_MAX_ITER)
    best_bic = np.inf
    for L in range(1, MAX_FACTORS + 1):
        if count_degrees_of_freedom(training.observed.shape[1], L) < 0:
            return L - 1
        model = GMLRUCModel((1,) * len(training.arms), **model_arguments, n_factors=L)
        fit = maximize_likelihood(model, data, options, np.random.default_rng(0)).best
        bic = model.n_parameters * np.log(data.total_weight) - 2 * fit.log_likelihood.sum()
        if bic >= best_bic:
            return L - 1
        best_bic = bic
    return MAX_FACTORS


def _check_linear_independence(dataset: Dataset) -> None:
    """Raise InputError if some measurements determine another, so that their errors cannot be independent."""
    m = dataset.m[~np.isnan(dataset.m).any(axis=1)]
    if len(m) <= 2 * m.shape[1] or not np.ptp(m, axis=0).all():
        return
    eigenvalues, eigenvectors = np.linalg.eigh(np.corrcoef(m.T))
    if eigenvalues[0] < MIN_EIGENVALUE:
        loadings = np.abs(eigenvectors[:, 0])
        names = np.compress(loadings > 0.1 * loadings.max(), dataset.measurements.encoding.names).tolist()
        raise InputError(
            f"The measurements {', '.join(map(repr, names))} are linearly dependent, as a copy, a reversed"
            " item or a total is. Leave out the one that is derived from the others."
        )
