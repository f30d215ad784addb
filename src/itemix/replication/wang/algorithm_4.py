"""Algorithm 4: Pre-Post EM for GMLR-UC, which treats each unit's factor score as a parameter.

Slopes, factor effects and variances are (arms, classes, ...): the blocks of 3.7 and 3.9.
"""

import numpy as np

from itemix.arrays import Array
from itemix.replication.simulate import SimulatedSample
from itemix.replication.wang import em_loop
from itemix.replication.wang.em_loop import LOG_2PI
from itemix.replication.wang.parameters import GMLRParameters
from itemix.replication.wang.settings import AsPrintedSettings

MIN_MEASUREMENT_VARIANCE = 1e-12  # a collapsing variance would otherwise reach zero


def pre_post_em(
    sample: SimulatedSample, n_components: int, settings: AsPrintedSettings, rng: np.random.Generator
) -> em_loop.EMRun:
    """Return a run of Algorithm 4 on `sample`, from one random start."""
    covariances = em_loop.draw_covariances(n_components, 2, settings, rng)
    n_covariates, n_measurements = sample.x.shape[1], sample.m.shape[1]
    initial_state = (
        np.full(n_components, 1 / n_components),
        rng.choice(settings.start_values, (2, n_components, n_covariates)),
        np.full((2, n_components), settings.start_factor_effect),
        np.diagonal(covariances, axis1=1, axis2=2).T,
        np.full(n_measurements, settings.start_loading),
        np.ones(n_measurements),
    )
    algorithm = PrePostEM(sample)
    state, trace, reached_max_iter = em_loop.run_until_convergence(
        algorithm.run_step, initial_state, settings
    )
    initial_correlations = _build_parameters(*initial_state).compute_correlations()
    return em_loop.EMRun(_build_parameters(*state), initial_correlations, trace, reached_max_iter)


class PrePostEM:
    """One sample, sorted by arm, with the current estimate of each unit's factor score."""

    def __init__(self, sample: SimulatedSample):
        """Sort `sample` by arm, and initialise the factor scores from the mean of the measurements."""
        order = np.argsort(sample.t, kind="stable")
        control_count = int((~sample.t).sum())
        self.x, self.m, self.y = sample.x[order].T, sample.m[order].T, sample.y[order]
        self.arm_slices = (slice(0, control_count), slice(control_count, None))
        self.factor = _standardize_factor(self.m.mean(axis=0))

    def run_step(
        self, weights: Array, slopes: Array, factor_effects: Array, variances: Array, *_: Array
    ) -> em_loop.StepResult:
        """Return the parameters after one Pre, E, M and Post step, Q (3.28) and the log-likelihood."""
        loadings, measurement_variances = self._run_pre_step()
        q = log_likelihood = -0.5 * len(self.y) * float((np.log(measurement_variances) + LOG_2PI + 1).sum())
        responsibilities, arm_updates = [], []
        for arm, arm_slice in enumerate(self.arm_slices):
            arm_responsibilities, arm_log_likelihood = self._run_e_step(
                arm_slice, weights, slopes[arm], factor_effects[arm], variances[arm]
            )
            responsibilities.append(arm_responsibilities)
            arm_updates.append(self._run_m_step(arm_slice, arm_responsibilities, factor_effects[arm]))
            log_likelihood += arm_log_likelihood
        slopes, factor_effects, variances = (np.stack(block) for block in zip(*arm_updates, strict=True))
        counts = np.stack([block.sum(axis=1) for block in responsibilities])
        weights = counts.sum(axis=0) / len(self.y)
        q += float((counts * (np.log(weights) - 0.5 * (np.log(variances) + LOG_2PI + 1))).sum())
        self._run_post_step(
            responsibilities, slopes, factor_effects, variances, loadings, measurement_variances
        )
        return (
            (weights, slopes, factor_effects, variances, loadings, measurement_variances),
            q,
            log_likelihood,
        )

    def _run_pre_step(self) -> tuple[Array, Array]:
        """Return the loadings and error variances from regressing each measurement on the factor (3.17)."""
        loadings = self.m @ self.factor / (self.factor @ self.factor)
        measurement_variances = ((self.m - np.outer(loadings, self.factor)) ** 2).mean(axis=1)
        return loadings, np.maximum(measurement_variances, MIN_MEASUREMENT_VARIANCE)

    def _run_e_step(
        self, arm_slice: slice, weights: Array, slopes: Array, factor_effects: Array, variances: Array
    ) -> tuple[Array, float]:
        """Return the responsibilities and log-likelihood of the units in `arm_slice` (3.19 and 3.24)."""
        x, y, factor = self.x[:, arm_slice], self.y[arm_slice], self.factor[arm_slice]
        residuals = y - np.outer(factor_effects, factor) - slopes @ x
        log_density = em_loop.compute_normal_log_density(residuals, variances[:, None])
        return em_loop.compute_responsibilities(np.log(weights)[:, None] + log_density)

    def _run_m_step(
        self, arm_slice: slice, responsibilities: Array, factor_effects: Array
    ) -> tuple[Array, Array, Array]:
        """Return the slopes, factor effects and variances of `arm_slice`, in that order (3.20 to 3.22)."""
        x, y, factor = self.x[:, arm_slice], self.y[arm_slice], self.factor[arm_slice]
        weighted_x = x * responsibilities[:, None]
        adjusted_y = y - np.outer(factor_effects, factor)
        slopes = np.linalg.solve(weighted_x @ x.T, weighted_x @ adjusted_y[..., None])[..., 0]
        partial_residuals = y - slopes @ x
        factor_effects = (responsibilities * partial_residuals) @ factor / (responsibilities @ factor**2)
        residuals = partial_residuals - np.outer(factor_effects, factor)
        variances = np.vecdot(responsibilities, residuals**2) / responsibilities.sum(axis=1)
        return slopes, factor_effects, variances

    def _run_post_step(
        self,
        responsibilities: list[Array],
        slopes: Array,
        factor_effects: Array,
        variances: Array,
        loadings: Array,
        measurement_variances: Array,
    ) -> None:
        """Set `self.factor` to each unit's weighted least-squares estimate from its m and y."""
        weighted_sum = (loadings / measurement_variances) @ self.m
        precision = np.full(len(self.y), loadings**2 @ (1 / measurement_variances))
        for arm, arm_slice in enumerate(self.arm_slices):
            partial_residuals = self.y[arm_slice] - slopes[arm] @ self.x[:, arm_slice]
            weighted_residuals = responsibilities[arm] * partial_residuals
            weighted_sum[arm_slice] += (factor_effects[arm] / variances[arm]) @ weighted_residuals
            precision[arm_slice] += (factor_effects[arm] ** 2 / variances[arm]) @ responsibilities[arm]
        self.factor = _standardize_factor(weighted_sum / precision)


def _build_parameters(
    weights: Array,
    slopes: Array,
    factor_effects: Array,
    variances: Array,
    loadings: Array,
    measurement_variances: Array,
) -> GMLRParameters:
    """Return the algorithm's state as parameters, with `weights` in both arms and uncorrelated errors."""
    arm_weights = np.stack([weights, weights])
    return GMLRParameters(
        arm_weights, slopes, variances, factor_effects, 0.0, loadings, measurement_variances
    )


def _standardize_factor(factor: Array) -> Array:
    """Return `factor` with mean 0 and variance 1."""
    return (factor - factor.mean()) / factor.std()
