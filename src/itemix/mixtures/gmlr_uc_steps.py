"""The EM steps of GMLR-UC, GMLR with unobserved covariance structure (thesis, chapter 3).

M = nu + Gamma x + Lambda f + e (1.22, 3.11), and in each component y = x'beta + alpha'f + e (3.3, 3.6). The
factors f are standard normal conditional on x. Under selection on the factors (1.19 to 1.22, 3.1), each arm
has a separate regression of f on x, and a separate covariance. Integrating f out gives an exact EM step.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from itemix.arrays import Array, identity
from itemix.distributions.outcomes import ArmMixture
from itemix.em.multistart import InitialValues
from itemix.em.squarem import EStep
from itemix.em.sufficient_statistics import EMData
from itemix.mixtures import regression
from itemix.mixtures.em_model import VARIANCE_FLOOR, Parameters, StandardizedInputs
from itemix.mixtures.factors import compute_factor_posterior
from itemix.mixtures.gmlr import GMLRModel

INITIAL_EM_STEPS = 8  # with one component: sufficient for the loadings to stabilise
INITIAL_LOADING_RATIO = 0.9  # to a principal component's loadings, which also include measurement error
INITIAL_NOISE_VARIANCE = 0.5  # of a standardised measurement: midway through its possible range
PINV_RTOL = 1e-9  # smaller singular values of the moments of (1, x) are due to collinear columns


@dataclass(frozen=True)
class _FactorPosterior:
    """The factors conditional on x and M. A linear function of z is stored as its coefficients."""

    mean: Array  # (B, n_groups, L, d)
    covariance: Array  # (B, n_groups, L, L)
    measurement_form: Array  # (B, n_groups, d, d): the log-density of M conditional on x


@dataclass(frozen=True)
class _JointPosterior:
    """The factors and each component's outcome, conditional on x and M."""

    factors: _FactorPosterior
    residual_coef: Array  # (B, n_groups, K, d)
    outcome_variance: Array  # (B, n_groups, K)
    cross_covariance: Array  # (B, n_groups, K, L): of the outcome with the factors


@dataclass(frozen=True, eq=False)
class GMLRUCModel(GMLRModel):
    """The regressors are (1, x, f). So `coef` ends in alpha, and `m_coef` in the loadings."""

    observed: Array = field(kw_only=True)  # (n_groups, Q) mask of the measurements that each group has
    measurement_ridge: Array | float = 0.0  # on Gamma; broadcasts to (Q, 1)
    n_factors: int = 1
    has_factor_selection: bool = False  # whether treatment assignment depends on the factors

    @property
    def n_regressors(self) -> int:
        return self.n_covariates + 1 + self.n_factors

    @property
    def n_parameters(self) -> int:
        q, L = self.n_covariates + 1, self.n_factors
        rotation_count = L * (L - 1) // 2  # the likelihood is invariant to rotations of f
        measurement_count = int((self._m_ridge < regression.INFINITE_RIDGE).sum()) - rotation_count
        selection_count = L * q + L * (L + 1) // 2 if self.has_factor_selection else 0
        return super().n_parameters + measurement_count + selection_count

    def get_parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        Q, L = self.observed.shape[1], self.n_factors
        shapes = super().get_parameter_shapes() | {"m_coef": (Q, self.n_regressors), "m_log_var": (Q,)}
        if self.has_factor_selection:
            shapes |= {"f_coef": (2, L, self.n_covariates + 1), "f_scale_offset": (2, L, L)}
        return shapes

    @cached_property
    def _m_ridge(self) -> Array:
        """The (Q, n_regressors + 1) ridge of the measurement regressions."""
        return self._build_ridge(self.observed.shape[1:], self.measurement_ridge)

    def e_step(self, theta: Array) -> EStep:
        """Factorise each component's density as p(M | x) p(y | x, M)."""
        parameters = self.unpack(theta)
        posterior = self._compute_joint_posterior(parameters)
        log_weights = self.normalize_log_weights(parameters)[:, self.arm_of_group]
        log_var = np.log(posterior.outcome_variance)
        forms = regression.build_log_density_form(posterior.residual_coef, log_var, log_weights)
        forms += posterior.factors.measurement_form[:, :, None]
        penalty = self._compute_penalty(parameters)
        penalty += regression.compute_penalty(parameters["m_coef"], parameters["m_log_var"], self._m_ridge)
        return EStep(forms, penalty, partial(self._update_parameters, posterior))

    def _compute_joint_posterior(self, parameters: Parameters) -> _JointPosterior:
        """Return the distribution of f and y conditional on x and M, at the parameters."""
        factors = self._condition_on_measurements(parameters)
        q = self.n_covariates + 1
        coef = parameters["coef"][:, self.arm_of_group]
        alpha = coef[..., q:]
        residual_coef = -alpha @ factors.mean
        residual_coef[..., :q] -= coef[..., :q]
        residual_coef[..., -1] = 1
        cross_covariance = alpha @ factors.covariance
        variance = np.exp(parameters["log_var"][:, self.arm_of_group]) + np.vecdot(cross_covariance, alpha)
        return _JointPosterior(factors, residual_coef, variance, cross_covariance)

    def _condition_on_measurements(self, parameters: Parameters) -> _FactorPosterior:
        """Return the distribution of f conditional on x and M, and the density of M, at the parameters."""
        coef = parameters["m_coef"]
        q = self.n_covariates + 1
        B, Q = coef.shape[:2]
        loadings = coef[:, None, :, q:]
        residual_coef = np.zeros((B, 1, Q, q + Q + 1))
        residual_coef[..., :q] = -coef[:, None, :, :q]
        residual_coef[..., q:-1] = identity(Q)
        log_var = np.maximum(parameters["m_log_var"], np.log(VARIANCE_FLOOR))
        noise_precisions = (self.observed * np.exp(-log_var)[:, None])[..., None]
        weighted_residual_coef = residual_coef * noise_precisions
        precision = (loadings * noise_precisions).mT @ loadings
        information = loadings.mT @ weighted_residual_coef
        form = weighted_residual_coef.mT @ residual_coef
        constant = (log_var + regression.LOG_2PI) @ self.observed.T
        if self.has_factor_selection:
            prior_mean = parameters["f_coef"][:, self.arm_of_group]
            prior_covariance = self._compute_prior_covariances(parameters)[:, self.arm_of_group]
            prior_precision = np.linalg.inv(prior_covariance)
            precision += prior_precision
            information[..., :q] += prior_precision @ prior_mean
            form[..., :q, :q] += prior_mean.mT @ prior_precision @ prior_mean
            constant += np.linalg.slogdet(prior_covariance)[1]
        else:
            precision += identity(self.n_factors)
        covariance = np.linalg.inv(precision)
        mean = covariance @ information
        form -= information.mT @ mean
        form[..., 0, 0] += constant + np.linalg.slogdet(precision)[1]
        return _FactorPosterior(mean, covariance, -0.5 * form)

    def _compute_prior_covariances(self, parameters: Parameters) -> Array:
        """Return each arm's (B, 2, L, L) covariance of f: S S', where S = I + f_scale_offset."""
        scale = identity(self.n_factors) + parameters["f_scale_offset"]
        return scale @ scale.mT + VARIANCE_FLOOR * identity(self.n_factors)

    @cached_property
    def _regression_index(self) -> Array:
        """The indices of (1, x, f, response) in (1, x, M, y, f): a row for each measurement, then y's."""
        q = self.n_covariates + 1
        d = q + self.observed.shape[1] + 1
        return np.array([[*range(q), *range(d, d + self.n_factors), response] for response in range(q, d)])

    def _compute_expected_moments(self, posterior: _JointPosterior, moments: Array) -> tuple[Array, Array]:
        """Return the expected moments of (1, x, f, y) by arm and component, and of each (1, x, f, M_j)."""
        factors = posterior.factors
        gain = (posterior.cross_covariance / posterior.outcome_variance[..., None])[..., None]
        mean = factors.mean[:, :, None] + gain * posterior.residual_coef[..., None, :]
        covariance = factors.covariance[:, :, None] - gain * posterior.cross_covariance[..., None, :]
        cross_moments = mean @ moments
        d = moments.shape[-1]
        size = d + self.n_factors
        complete = np.empty((*moments.shape[:-2], size, size))  # the moments of (1, x, M, y, f)
        complete[..., :d, :d] = moments
        complete[..., d:, :d] = cross_moments
        complete[..., :d, d:] = cross_moments.mT
        complete[..., d:, d:] = cross_moments @ mean.mT + moments[..., :1, :1] * covariance

        group_moments = complete.sum(axis=2).reshape(*complete.shape[:2], -1)
        observed_moments = (self.observed.T @ group_moments).reshape(len(complete), -1, size, size)
        m_index, y_index = self._regression_index[:-1], self._regression_index[-1]
        j = np.arange(len(m_index))[:, None, None]
        measurement_moments = observed_moments[:, j, m_index[:, :, None], m_index[:, None, :]]
        return self.sum_by_arm(complete)[..., y_index[:, None], y_index], measurement_moments

    def _update_parameters(self, posterior: _JointPosterior, moments: Array) -> Array:
        """Return the next theta. On the expected moments, y and each measurement are linear regressions."""
        outcome_moments, measurement_moments = self._compute_expected_moments(posterior, moments)
        parameters = self._update_outcome(outcome_moments)
        m_coef, m_log_var = regression.fit_regression(measurement_moments, self._m_ridge)
        parameters |= {"m_coef": m_coef, "m_log_var": m_log_var}
        arm_moments = outcome_moments.sum(axis=2)[..., :-1, :-1]
        transform = self._standardize_factors(parameters, arm_moments.sum(axis=1))
        if self.has_factor_selection:
            inverse_map = np.linalg.inv(transform)[:, None]
            parameters |= self._update_selection(inverse_map @ arm_moments @ inverse_map.mT)
        return self.pack(parameters)

    def _update_selection(self, moments: Array) -> Parameters:
        """Return each arm's regression of f on x, from its moments of (1, x, f)."""
        q = self.n_covariates + 1
        design_moments = moments[..., :q, :q] + VARIANCE_FLOOR * self.n_rows * np.eye(q)
        coef = np.linalg.solve(design_moments, moments[..., :q, q:]).mT
        covariance = (moments[..., q:, q:] - coef @ moments[..., :q, q:]) / moments[..., :1, :1]
        return {"f_coef": coef, "f_scale_offset": _compute_matrix_sqrt(covariance) - np.eye(self.n_factors)}

    def _standardize_factors(self, parameters: Parameters, moments: Array) -> Array:
        """Absorb f's scale and its regression on x into the coefficients, in place, from its moments.

        This is parameter expansion (Liu, Rubin and Wu 1998). Without it, EM converges slowly in these
        directions if a measurement is precise. Returns the linear map from the new (1, x, f) to the old.
        """
        B, L = len(moments), self.n_factors
        q = self.n_covariates + 1
        factor_coef = self._regress_factors(parameters, moments)
        transform = identity(q + L)[None].repeat(B, axis=0)
        transform[:, q:, :q] = factor_coef
        residual_coef = np.concatenate([-factor_coef, transform[:, q:, q:]], axis=-1)
        transform[:, q:, q:] = _compute_matrix_sqrt(
            residual_coef @ moments @ residual_coef.mT / moments[:, :1, :1]
        )
        for name in ("coef", "m_coef"):
            coef = parameters[name]
            parameters[name] = (coef.reshape(B, -1, q + L) @ transform).reshape(coef.shape)
        return transform

    def _regress_factors(self, parameters: Parameters, moments: Array) -> Array:
        """Return f's (B, L, q) regression on (1, x), penalised by the ridge of the slopes that absorb it."""
        B, L = len(moments), self.n_factors
        q = self.n_covariates + 1
        # Stack the regressions of the outcome and of the measurements.
        coef = np.concatenate([parameters["coef"].reshape(B, -1, q + L), parameters["m_coef"]], axis=1)
        log_var = np.concatenate([parameters["log_var"].reshape(B, -1), parameters["m_log_var"]], axis=1)
        ridge = np.concatenate([self.ridge.reshape(-1, q + L + 1), self._m_ridge])
        penalty_weights = ridge[:, :q] * np.exp(-log_var)[..., None]
        slopes, loadings = coef[..., :q], coef[..., q:]
        penalty_hessian = (penalty_weights.mT[..., None] * loadings[:, None]).mT @ loadings[:, None]
        # The normal equations, indexed by (column, factor) on both sides.
        rhs = moments[:, :q, q:] - (penalty_weights * slopes).mT @ loadings
        design_moments = moments[:, :q, :q] + VARIANCE_FLOOR * self.n_rows * identity(q)
        lhs = design_moments[:, :, None, :, None] * identity(L)[:, None]
        lhs += penalty_hessian[:, :, :, None] * identity(q)[:, None, :, None]
        return np.linalg.solve(lhs.reshape(B, q * L, -1), rhs.reshape(B, -1, 1)).reshape(B, q, L).mT

    def tune_ridge(self, theta: Array, moments: Array) -> Self:
        posterior = self._compute_joint_posterior(self.unpack(theta))
        outcome_moments, _ = self._compute_expected_moments(posterior, moments)
        return super().tune_ridge(theta, outcome_moments)

    def initialize(self, data: EMData, n_init: int, rng: np.random.Generator) -> InitialValues:
        """Return random perturbations of a one-component fit that starts from M's principal components."""
        model = replace(self, arm_components=(1,) * self.n_arms, slope_ridge=np.min(self.slope_ridge))
        q, L = self.n_covariates + 1, self.n_factors
        moments = data.moments.sum(axis=0)[:-1, :-1] / data.total_weight
        explained = moments[q:, :q] @ np.linalg.pinv(moments[:q, :q], PINV_RTOL) @ moments[:q, q:]
        eigenvalues, eigenvectors = np.linalg.eigh(moments[q:, q:] - explained)
        theta = np.zeros((1, model.theta_length))
        parameters = model.unpack(theta)
        loading_norms = INITIAL_LOADING_RATIO * np.sqrt(np.abs(eigenvalues[-L:]))
        parameters["m_coef"][..., q:] = loading_norms * eigenvectors[:, -L:]
        parameters["m_log_var"][:] = np.log(INITIAL_NOISE_VARIANCE)
        for _ in range(INITIAL_EM_STEPS):
            theta = model.e_step(theta).m_step(data.moments[None, :, None])
        parameters = model.unpack(theta)
        coef, log_var = parameters["coef"][0, :, 0], parameters["log_var"][0, :, 0]
        return InitialValues(self.pack(parameters | self._draw_components(coef, log_var, n_init, rng)))

    def canonicalize(self, theta: Array, mean_design: Array) -> Array:
        """Also fix the rotation of the factors, which the likelihood does not identify.

        They become uncorrelated conditional on M, in order of reliability, with positive first loadings.
        """
        theta = super().canonicalize(theta, mean_design)
        q = self.n_covariates + 1
        parameters = self.unpack(theta)
        loadings = parameters["m_coef"][0, :, q:]
        precision = (loadings.T * np.exp(-parameters["m_log_var"][0])) @ loadings
        rotation = np.linalg.eigh(precision)[1][:, ::-1]
        rotation = rotation * np.where(loadings[0] @ rotation < 0, -1, 1)
        for name in ("coef", "m_coef"):
            parameters[name][..., q:] = parameters[name][..., q:] @ rotation
        if self.has_factor_selection:
            parameters["f_coef"][...] = rotation.T @ parameters["f_coef"]
            parameters["f_scale_offset"][...] = rotation.T @ parameters["f_scale_offset"] @ rotation
        return theta

    def predict_factors(self, theta: Array, inputs: StandardizedInputs) -> tuple[Array, Array]:
        """Return f's (B, L, n_rows) mean and (B, n_rows or 1, L, L) covariance, conditional on the inputs."""
        parameters = self.unpack(theta)
        q = self.n_covariates + 1
        loadings = parameters["m_coef"][..., q:]
        noise_variances = np.exp(parameters["m_log_var"])
        m = np.full((loadings.shape[1], 1), np.nan) if inputs.measurements is None else inputs.measurements
        residuals = m - parameters["m_coef"][..., :q] @ inputs.design
        if not self.has_factor_selection or inputs.t is None:
            return compute_factor_posterior(loadings, noise_variances, residuals)
        prior_covariances = self._compute_prior_covariances(parameters)
        means, covariances = [], []
        for arm in (0, 1):
            prior_mean = parameters["f_coef"][:, arm] @ inputs.design
            mean, covariance = compute_factor_posterior(
                loadings, noise_variances, residuals - loadings @ prior_mean, prior_covariances[:, arm]
            )
            means.append(prior_mean + mean)
            covariances.append(covariance)
        is_treated = inputs.t == 1
        covariance = np.where(is_treated[:, None, None], covariances[1], covariances[0])
        return np.where(is_treated, means[1], means[0]), covariance

    def predict_arms(self, theta: Array, inputs: StandardizedInputs) -> list[ArmMixture]:
        parameters = self.unpack(theta)
        factor_mean, factor_covariance = self.predict_factors(theta, inputs)
        coef = parameters["coef"][0]
        alpha = coef[..., self.n_covariates + 1 :]
        weights = np.exp(self.normalize_log_weights(parameters))[0, ..., None]
        means = coef @ np.vstack([inputs.design, factor_mean[0]])
        loadings = np.einsum("akl,nlm->makn", alpha, np.linalg.cholesky(factor_covariance[0]))
        return self._build_arms(parameters, weights, means, loadings)

    def predict_effects(self, theta: Array, inputs: StandardizedInputs) -> Array:
        coef = self._compute_effect_coef(theta)
        q = self.n_covariates + 1
        factor_mean, _ = self.predict_factors(theta, inputs)
        return coef[:, :q] @ inputs.design + (coef[:, None, q:] @ factor_mean)[:, 0]


def _compute_matrix_sqrt(covariances: Array) -> Array:
    """Return the symmetric square roots of (..., L, L) covariances, which rotate the factors the least."""
    if covariances.shape[-1] == 1:
        return np.sqrt(np.abs(covariances) + VARIANCE_FLOOR)
    eigenvalues, eigenvectors = np.linalg.eigh(covariances)
    return (eigenvectors * np.sqrt(np.abs(eigenvalues) + VARIANCE_FLOOR)[..., None, :]) @ eigenvectors.mT
