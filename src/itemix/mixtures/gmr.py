"""GMR: one Gaussian mixture for (x, Y(0), Y(1)) (thesis, section 2.1)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax

from itemix.arrays import MIN_LEAF_SIZE, Array, identity
from itemix.data.dataset import Dataset
from itemix.distributions.outcomes import ArmMixture
from itemix.em.multistart import InitialValues
from itemix.em.squarem import EMState
from itemix.em.sufficient_statistics import EMData
from itemix.errors import InputError
from itemix.mixtures.effects import MixtureEstimator
from itemix.mixtures.em_model import COLLAPSE_FACTOR, VARIANCE_FLOOR, Parameters, StandardizedInputs
from itemix.mixtures.gmlr import GMLRModel
from itemix.mixtures.k_means import run_k_means
from itemix.mixtures.regression import LOG_2PI, sum_scaled_squares
from itemix.mixtures.training_data import TrainingData

K_MEANS_ROWS = 400  # k-means only has to locate the components approximately
K_MEANS_MAX_ITER = 6  # EM refines the result
PRIOR_ROWS = 2  # pseudo-observations of the whole arm, so that a small cluster does not start collapsed
SPLIT_OFFSET = 0.7  # standard deviations from a component to each half: right for halves that are 2 apart
COVARIATE_PARAMETER_NAMES = ("x_residual_coef", "x_log_var")


@dataclass(frozen=True, eq=False)
class GMRModel(GMLRModel):
    """A component's density is that of x, common to both arms, times a regression in each arm.

    This omits the one unidentified parameter, Cov(Y(0), Y(1)), and so has a closed-form M-step. The density
    of x is a modified Cholesky decomposition: each column is regressed on those before it, and
    x_residual_coef holds the residuals' coefficients on (1, x).
    """

    shared: bool = True
    models_covariates: ClassVar[bool] = True

    @property
    def n_parameters(self) -> int:
        p = self.n_covariates
        return super().n_parameters + self.n_components * p * (p + 3) // 2

    @property
    def min_component_rows(self) -> int:
        return self.n_regressors + 3

    def get_parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        K, p = self.n_components, self.n_covariates
        return super().get_parameter_shapes() | {"x_residual_coef": (K, p, p + 1), "x_log_var": (K, p)}

    def _build_covariate_form(self, parameters: Parameters) -> Array:
        """Return each component's log-density of x as a (B, K, q, q) quadratic form."""
        residual_coef, log_var = parameters["x_residual_coef"], parameters["x_log_var"]
        form = (residual_coef * (-0.5 * np.exp(-log_var))[..., None]).mT @ residual_coef
        form[..., 0, 0] -= 0.5 * (log_var.sum(axis=-1) + self.n_covariates * LOG_2PI)
        return form

    def _build_log_densities(self, parameters: Parameters) -> Array:
        forms = super()._build_log_densities(parameters)
        forms[..., :-1, :-1] += self._build_covariate_form(parameters)[:, None]
        return forms

    def _m_step(self, moments: Array) -> Array:
        """Return the next theta. The Cholesky factor of the pooled moments gives x's regressions."""
        ridge = VARIANCE_FLOOR * self.n_rows * identity(self.n_regressors)
        cholesky_factor = np.linalg.cholesky(moments[..., :-1, :-1].sum(axis=1) + ridge)
        pivots = cholesky_factor.diagonal(axis1=-2, axis2=-1)
        residual_coef = np.linalg.inv(cholesky_factor.mT).mT * pivots[..., None]
        covariate_parameters = {
            "x_residual_coef": residual_coef[..., 1:, :],
            "x_log_var": 2 * np.log(pivots[..., 1:] / pivots[..., :1]),
        }
        return self.pack(self._update_outcome(moments) | covariate_parameters)

    def _compute_penalty(self, parameters: Parameters) -> Array:
        residual_coef = parameters["x_residual_coef"]
        sum_squares = VARIANCE_FLOOR * self.n_rows * np.vecdot(residual_coef, residual_coef)
        return super()._compute_penalty(parameters) + sum_scaled_squares(sum_squares, parameters["x_log_var"])

    def initialize(self, data: EMData, n_init: int, rng: np.random.Generator) -> InitialValues:
        """Return initial values from k-means on the pooled arms, with the outcome centred in each."""
        K = self.n_components
        max_rows = max(K_MEANS_ROWS, MIN_LEAF_SIZE * K * self.n_regressors)
        # A systematic sample in order of outcome does not depend on the order of the rows.
        samples = [
            group.z[:, group.z[-1].argsort()[:: group.row_count // max_rows + 1]] for group in data.groups
        ]
        points = np.concatenate([z[1:] for z in samples], axis=1)
        points[-1] = np.concatenate([z[-1] - z[-1].mean() for z in samples])
        # Clusters of pooled arms only approximate the components, so diverse starts beat converged ones.
        max_iter = K_MEANS_MAX_ITER if len(samples) == 1 else 1
        assignments, multiplicity = run_k_means(points, n_init, K, max_iter, rng)
        arm_assignments = np.split(assignments, [samples[0].shape[1]], axis=-1)
        moments = np.empty((len(assignments), len(samples), K, *data.moments.shape[1:]))
        for arm, z in enumerate(samples):
            moments[:, arm] = (z * arm_assignments[arm][..., None, :]) @ z.T
        moments += PRIOR_ROWS * (data.moments / data.moments[:, :1, :1])[:, None]
        return InitialValues(self._m_step(moments * (data.total_weight / points.shape[1])), multiplicity)

    def propose_splits(self, moments: Array) -> Array:
        """Return thetas that each replace the smallest component with half of another.

        A component is split along the direction in which its variance is largest relative to the others'.
        """
        pooled = moments.sum(axis=0)
        counts = pooled[:, 0, 0]
        smallest = counts.argmin()
        scatter = pooled[:, 1:, 1:] - pooled[:, 1:, :1] * pooled[:, :1, 1:] / counts[:, None, None]
        proposals = []
        for k in np.delete(np.arange(len(counts)), smallest):
            other_scatter = np.delete(scatter, [k, smallest], axis=0).sum(axis=0) + np.eye(scatter.shape[-1])
            direction = eigh(scatter[k], other_scatter)[1][:, -1]
            cross_covariance = scatter[k] @ direction / counts[k]
            offset = np.r_[0, SPLIT_OFFSET * cross_covariance / np.sqrt(direction @ cross_covariance)]
            proposal = moments.copy()
            for index, sign in ((k, 1), (smallest, -1)):
                shift = sign * offset[:, None] * moments[:, k, None, 0]
                proposal[:, index] = (moments[:, k] + shift + shift.mT) / 2
            proposals.append(proposal)
        return self._m_step(np.array(proposals))

    def is_arm_nondegenerate(self, fits: EMState) -> Array:
        counts = fits.effective_counts.sum(axis=1)[..., None]
        has_variance = self._exceeds_variance_floor(self.unpack(fits.theta)["x_log_var"], counts)
        is_valid = np.all(has_variance, axis=(1, 2))[:, None] | (self.n_components == 1)
        return super().is_arm_nondegenerate(fits) & is_valid

    def permute_pairing(self, theta: Array) -> Array:
        permuted = self.unpack(super().permute_pairing(theta))
        original = self.unpack(theta)
        return self.pack(permuted | {name: original[name] for name in COVARIATE_PARAMETER_NAMES})

    def permute_components(self, theta: Array, order: Array) -> Array:
        parameters = self.unpack(super().permute_components(theta, order))
        permuted = {name: parameters[name][:, order[0]] for name in COVARIATE_PARAMETER_NAMES}
        return self.pack(parameters | permuted)

    def _predict_class_probabilities(self, parameters: Parameters, design: Array) -> Array:
        """Return the (B, K, n_rows) values of P(class | x): equation 2.19, corrected."""
        log_density = ((self._build_covariate_form(parameters) @ design) * design).sum(axis=-2)
        return softmax(log_density + self.normalize_log_weights(parameters)[:, 0, :, None], axis=1)

    def predict_arms(self, theta: Array, inputs: StandardizedInputs) -> list[ArmMixture]:
        parameters = self.unpack(theta)
        means = parameters["coef"][0] @ inputs.design
        weights = np.broadcast_to(self._predict_class_probabilities(parameters, inputs.design), means.shape)
        return self._build_arms(parameters, weights, means)

    def predict_effects(self, theta: Array, inputs: StandardizedInputs) -> Array:
        parameters = self.unpack(theta)
        component_effects = (parameters["coef"][:, 1] - parameters["coef"][:, 0]) @ inputs.design
        return (self._predict_class_probabilities(parameters, inputs.design) * component_effects).sum(axis=1)


class GMR(MixtureEstimator):
    """Gaussian mixture regression: (x, Y(0), Y(1)) is a Gaussian mixture, so tau(x) can be nonlinear.

    Both arms have the same mixing proportions. `fit` raises InputError for a constant or collinear covariate.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        Number of components. "auto" selects it by BIC.
    n_init, max_components, n_bootstrap, tol, max_iter, random_state
        As in `GMLR`.

    Attributes
    ----------
    means_ : ndarray of shape (n_components, n_variables)
        Each component's mean of (x, Y(0), Y(1)), or of (x, Y) after a one-sample fit, in the user's units.
    covariances_ : MaskedArray of shape (n_components, n_variables, n_variables)
        Each component's covariance matrix. Cov(Y(0), Y(1)) is not identified, and is masked.

    See Also
    --------
    GMLR : Documents the other attributes.
    """

    _em_model_class = GMRModel

    @property
    def means_(self) -> Array:
        """Each component's mean of (x, Y(0), Y(1))."""
        return self._compute_joint_moments()[0]

    @property
    def covariances_(self) -> np.ma.MaskedArray:
        """Each component's covariance of (x, Y(0), Y(1)), with Cov(Y(0), Y(1)) masked."""
        covariances = np.ma.array(self._compute_joint_moments()[1])
        p = self._fitted.em_model.n_covariates
        if covariances.shape[-1] == p + 2:
            covariances[:, p, p + 1] = covariances[:, p + 1, p] = np.ma.masked
        return covariances

    def _compute_joint_moments(self) -> tuple[Array, Array]:
        """Return the components' means and covariances in the user's units, from their regressions."""
        parameters = self._get_parameters()
        model, scaling = self._fitted.em_model, self._fitted.scaling
        K, p, n_arms = model.n_components, model.n_covariates, model.n_arms
        residual_coef = np.zeros((K, p + n_arms, 1 + p + n_arms))
        residual_coef[:, :p, : 1 + p] = parameters["x_residual_coef"]
        residual_coef[:, p:, : 1 + p] = -parameters["coef"].transpose(1, 0, 2)
        residual_coef[:, p:, 1 + p :] = np.eye(n_arms)
        variances = np.exp(np.hstack([parameters["x_log_var"], parameters["log_var"].T]))
        column_index = np.minimum(np.arange(p + n_arms), p)  # both outcomes have the scaling of y
        transform = scaling.scale[column_index, None] * np.linalg.inv(residual_coef[..., 1:])
        means = scaling.centre[column_index] - (transform @ residual_coef[..., :1])[..., 0]
        return means, (transform * variances[:, None]) @ transform.mT

    def _check_data(self, dataset: Dataset, training: TrainingData) -> None:
        super()._check_data(dataset, training)
        moments = training.em_data.moments.sum(axis=0)[:-1, :-1] / training.em_data.total_weight
        residual_variances = np.diag(np.linalg.cholesky(moments + 1e-12 * identity(len(moments))))[1:] ** 2
        if (collinear_index := np.flatnonzero(residual_variances < COLLAPSE_FACTOR * VARIANCE_FLOOR)).size:
            name = dataset.covariates.encoding.labels[collinear_index[0]]
            raise InputError(
                f"Column {name!r} of X is constant or collinear with the columns before it, so X has no"
                " density for GMR to model. Drop the column, or use GMLR."
            )
