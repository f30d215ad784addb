"""GMLR: a Gaussian mixture of linear regressions in each arm (thesis, section 2.2)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from itemix.arrays import Array
from itemix.distributions.outcomes import ArmMixture
from itemix.em.multistart import InitialValues
from itemix.em.squarem import EStep
from itemix.em.sufficient_statistics import EMData
from itemix.errors import InputError
from itemix.mixtures import regression
from itemix.mixtures.effects import MixtureEstimator
from itemix.mixtures.em_model import VARIANCE_FLOOR, MixtureEMModel, Parameters, StandardizedInputs
from itemix.mixtures.training_data import TrainingData

MIN_INITIAL_LOG_VARIANCE_RATIO = -1.5  # a component starts with at least a fifth of its mixture's variance


@dataclass(frozen=True, eq=False)
class GMLRModel(MixtureEMModel):
    """In component k of arm t, y = x'beta + e with normal e. The other two models extend these steps."""

    def e_step(self, theta: Array) -> EStep:
        parameters = self.unpack(theta)
        return EStep(self._build_log_densities(parameters), self._compute_penalty(parameters), self._m_step)

    def _build_log_densities(self, parameters: Parameters) -> Array:
        """Return each component's log(weight * density) as a quadratic form (equation 2.37)."""
        residual_coef = regression.build_residual_coef(parameters["coef"])
        log_weights = self.normalize_log_weights(parameters)
        return regression.build_log_density_form(residual_coef, parameters["log_var"], log_weights)

    def _m_step(self, moments: Array) -> Array:
        """Return the next theta from the (B, n_arms, K, d, d) moments."""
        return self.pack(self._update_outcome(moments))

    def _update_outcome(self, moments: Array) -> Parameters:
        """Return the slopes (2.45), error variances (2.46) and mixing proportions (2.41) from moments."""
        coef, log_var = regression.fit_regression(moments, self.ridge)
        counts = moments[..., 0, 0]
        if self.shared:
            counts = counts.sum(axis=1, keepdims=True)
        log_weights = np.log(np.maximum(counts / self.n_rows, VARIANCE_FLOOR))
        return {"log_weights": log_weights, "coef": coef, "log_var": log_var}

    def _compute_penalty(self, parameters: Parameters) -> Array:
        """Return the (B,) ridge penalties of the outcome regressions."""
        return regression.compute_penalty(parameters["coef"], parameters["log_var"], self.ridge)

    def tune_ridge(self, theta: Array, moments: Array) -> Self:
        slope_ridge = regression.select_slope_ridge(moments[0], self.ridge, self.slope_index)
        return replace(self, slope_ridge=slope_ridge)

    def initialize(self, data: EMData, n_init: int, rng: np.random.Generator) -> InitialValues:
        coef, log_var = regression.fit_regression(data.moments, self.ridge[:, 0])
        return InitialValues(self.pack(self._draw_components(coef, log_var, n_init, rng)))

    def _draw_components(
        self, coef: Array, log_var: Array, n_init: int, rng: np.random.Generator
    ) -> Parameters:
        """Perturb each arm's single regression by about one residual standard deviation, n_init times."""
        shape = (n_init, *self.component_mask.shape)
        offsets = rng.standard_normal((*shape, self.n_regressors)) / np.sqrt(self.n_regressors)
        intercept_starts = offsets[1::3]  # every third start separates the components mainly by intercept
        intercept_starts[..., 0] = np.linspace(-1, 1, shape[-1]) + intercept_starts[..., 0] / 2
        intercept_starts[..., 1:] /= 3
        offsets[..., 0] *= self.intercept
        offsets -= offsets.mean(axis=2, keepdims=True)
        log_variance_ratio = rng.uniform(MIN_INITIAL_LOG_VARIANCE_RATIO, 0, shape) * (self.n_components > 1)
        return {
            "log_weights": np.zeros(shape),
            "coef": coef[:, None] + offsets * np.exp(log_var / 2)[:, None, None],
            "log_var": log_var[:, None] + log_variance_ratio,
        }

    def _build_ridge(self, shape: tuple[int, ...], slope_ridge: Array | float) -> Array:
        """Return the (*shape, n_regressors + 1) ridge that `fit_regression` takes."""
        ridge = np.full((*shape, self.n_regressors + 1), VARIANCE_FLOOR * self.n_rows)
        ridge[..., self.slope_index] += slope_ridge
        if not self.intercept:
            ridge[..., 0] += regression.INFINITE_RIDGE
        return ridge

    @cached_property
    def ridge(self) -> Array:
        """The (n_arms, K, n_regressors + 1) ridge of the outcome regressions."""
        return self._build_ridge(self.component_mask.shape, self.slope_ridge)

    def predict_arms(self, theta: Array, inputs: StandardizedInputs) -> list[ArmMixture]:
        parameters = self.unpack(theta)
        weights = np.exp(self.normalize_log_weights(parameters))[0, ..., None]
        return self._build_arms(parameters, weights, parameters["coef"][0] @ inputs.design)

    def _build_arms(
        self, parameters: Parameters, weights: Array, means: Array, loadings: Array | None = None
    ) -> list[ArmMixture]:
        """Return each arm's mixture from (n_arms, K, n_rows) arrays. loadings has a leading factor axis."""
        stds = np.exp(parameters["log_var"][0, ..., None] / 2)
        loadings = np.zeros((1, *stds.shape)) if loadings is None else loadings
        return [
            ArmMixture.from_arrays(weights[arm, :K], means[arm, :K], loadings[:, arm, :K], stds[arm, :K])
            for arm, K in enumerate(self.arm_components)
        ]

    def _compute_effect_coef(self, theta: Array) -> Array:
        """Return the (B, n_regressors) coefficients of tau(x): the difference of the arms' mean ones."""
        parameters = self.unpack(theta)
        weights = np.exp(self.normalize_log_weights(parameters))
        mean_coef = (weights[..., None] * parameters["coef"]).sum(axis=2)
        return mean_coef[:, 1] - mean_coef[:, 0]

    def predict_effects(self, theta: Array, inputs: StandardizedInputs) -> Array:
        """Return the (B, n_rows) values of tau(x) (equation 3.14)."""
        return self._compute_effect_coef(theta) @ inputs.design


class GMLR(MixtureEstimator):
    """Gaussian mixture of linear regressions: in each arm, Y(t) given x has latent classes.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        Number of components in each arm. "auto" selects it by BIC.
    fit_intercept : bool, default=True
        Whether the component regressions have intercepts.
    mixing : {"per_arm", "shared"}, default="per_arm"
        Whether each arm has separate mixing proportions.
    shrinkage : float or "auto", default="auto"
        Ridge penalty on the standardised slopes. "auto" maximises each component's marginal likelihood.
    n_init : int, default=10
        Number of random starts.
    max_components : int, default=6
        Largest number of components that "auto" considers.
    n_bootstrap : int, default=200
        Number of bootstrap replicates, which are drawn when an interval is first requested.
    tol : float, default=1e-8
        EM stops when a cycle increases the log-likelihood by less than this, in nats per row.
    max_iter : int, default=3000
        Maximum number of EM steps in a run.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the bootstrap, and of the starts if `n_components` is a number.

    Attributes
    ----------
    weights_, intercept_, variances_ : list of ndarray of shape (n_components,)
        Each arm's mixing proportions, intercepts and error variances, in order of mean outcome.
    coef_ : list of ndarray of shape (n_components, n_covariates)
        Each arm's slopes, in the units of Y per unit of X.
    n_components_ : int
        Number of components in the arm that has more.
    arm_components_ : tuple of int
        Number of components in each arm.
    selection_ : list of dict
        The BIC table, with keys arms, n_components, bic and admissible. Empty for a fixed `n_components`.
    pairing_weights_ : ndarray of shape (n_pairings,)
        With shared mixing proportions, the normalised likelihood of each pairing of the arms' components.
    log_likelihood_ : float
        Total unpenalised log-likelihood of the training data.
    converged_ : bool
        Whether the best run converged.
    n_iter_ : int
        Number of EM steps in the best run.
    n_starts_at_best_ : int
        Number of starts that reached the best optimum.
    """

    _em_model_class: type[MixtureEMModel] = GMLRModel

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        fit_intercept: bool = True,
        mixing: str = "per_arm",
        shrinkage: float | str = "auto",
        n_init: int = 10,
        max_components: int = 6,
        n_bootstrap: int = 200,
        tol: float = 1e-8,
        max_iter: int = 3000,
        random_state: Any = 0,
    ):
        super().__init__(
            n_components,
            n_init=n_init,
            max_components=max_components,
            n_bootstrap=n_bootstrap,
            tol=tol,
            max_iter=max_iter,
            random_state=random_state,
        )
        self.fit_intercept = fit_intercept
        self.mixing = mixing
        self.shrinkage = shrinkage

    def _has_intercept(self) -> bool:
        return bool(self.fit_intercept)

    def _tunes_ridge(self) -> bool:
        return self.shrinkage == "auto"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.mixing not in ("per_arm", "shared"):
            raise InputError(f"mixing must be 'per_arm' or 'shared', not {self.mixing!r}.")
        if self.shrinkage != "auto" and (isinstance(self.shrinkage, str) or not 0 <= self.shrinkage < np.inf):
            raise InputError(f"shrinkage must be 'auto' or a non-negative number, not {self.shrinkage!r}.")

    def _build_model_arguments(self, training: TrainingData) -> dict[str, Any]:
        return super()._build_model_arguments(training) | {
            "shared": self.mixing == "shared",
            "intercept": self._has_intercept(),
            "slope_ridge": 0.0 if self.shrinkage == "auto" else float(self.shrinkage),
        }
