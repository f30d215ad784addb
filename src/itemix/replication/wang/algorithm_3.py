"""Algorithm 3: EM for GMLR, which imputes the missing outcome and so estimates a covariance for the pair.

Weights are (classes, arms), slopes (classes, arms, covariates) and covariances (classes, arms, arms).
"""

import numpy as np

from itemix.arrays import Array
from itemix.replication.simulate import SimulatedSample
from itemix.replication.wang import em_loop
from itemix.replication.wang.parameters import GMLRParameters
from itemix.replication.wang.settings import AsPrintedSettings


def run_gmlr_em(
    sample: SimulatedSample,
    n_components: int,
    settings: AsPrintedSettings,
    rng: np.random.Generator,
    shared_weights: bool = False,
) -> em_loop.EMRun:
    """Return a run of Algorithm 3 on `sample`, from one random start.

    Tables 2.5 and 2.6 have mixing proportions for each arm. The algorithm's text has `shared_weights`.
    """
    x = sample.x.T
    arm_indicators = np.column_stack([~sample.t, sample.t])

    def run_step(weights: Array, slopes: Array, covariances: Array) -> em_loop.StepResult:
        """Return the updated weights, slopes and covariances, Q (2.51) and the log-likelihood."""
        responsibilities, imputed, log_likelihood = _run_e_step(sample, weights, slopes, covariances)
        counts = responsibilities @ arm_indicators
        slopes = _update_slopes(x, imputed, responsibilities)
        covariances = _update_covariances(imputed - slopes @ x, responsibilities, counts, covariances)
        weight_counts = counts.sum(axis=1, keepdims=True).repeat(2, axis=1) if shared_weights else counts
        weights = weight_counts / weight_counts.sum(axis=0)  # 2.41
        gaussian_term = em_loop.compute_expected_log_density(counts.sum(axis=1), covariances)
        q = (counts * np.log(weights)).sum() + gaussian_term
        return (weights, slopes, covariances), q, log_likelihood

    initial_state = (
        np.full((n_components, 2), 1 / n_components),
        rng.choice(settings.start_values, (n_components, 2, len(x))),
        em_loop.draw_covariances(n_components, 2, settings, rng),
    )
    state, trace, reached_max_iter = em_loop.run_until_convergence(run_step, initial_state, settings)
    weights, slopes, covariances = state
    variances = _get_variances(covariances).T
    factor_effects = np.zeros_like(variances)
    correlations = _compute_correlations(covariances)
    fit = GMLRParameters(weights.T, slopes.swapaxes(0, 1), variances, factor_effects, correlations)
    return em_loop.EMRun(fit, _compute_correlations(initial_state[2]), trace, reached_max_iter)


def _run_e_step(
    sample: SimulatedSample, weights: Array, slopes: Array, covariances: Array
) -> tuple[Array, Array, float]:
    """Return the responsibilities, the imputed outcomes (2.49) and the log-likelihood of `sample`."""
    arm = sample.t.astype(int)
    means = slopes @ sample.x.T  # 2.39
    residuals = sample.y - np.where(sample.t, means[:, 1], means[:, 0])
    log_density = em_loop.compute_normal_log_density(residuals, _get_variances(covariances)[:, arm])
    responsibilities, log_likelihood = em_loop.compute_responsibilities(np.log(weights)[:, arm] + log_density)
    imputed = means + _compute_imputation_slopes(covariances)[:, :, arm] * residuals[:, None]
    return responsibilities, imputed, log_likelihood


def _update_slopes(x: Array, imputed: Array, responsibilities: Array) -> Array:
    """Return the slopes of the `imputed` outcomes on x, weighted by `responsibilities` (2.45).

    Both outcomes have the same regressors, so generalised least squares reduces to ordinary least squares.
    """
    weighted_x = x * responsibilities[:, None]
    return np.linalg.solve(weighted_x @ x.T, weighted_x @ imputed.mT).mT


def _update_covariances(
    residuals: Array, responsibilities: Array, counts: Array, covariances: Array
) -> Array:
    """Return each class's covariance of `residuals` (2.46), plus the conditional variance that 2.46 omits."""
    totals = counts.sum(axis=1)[:, None, None]
    scatter = (residuals * responsibilities[:, None]) @ residuals.mT
    explained = (_compute_imputation_slopes(covariances) * counts[:, None]) @ covariances
    conditional_scatter = totals * covariances - explained
    return (scatter + conditional_scatter) / totals


def _get_variances(covariances: Array) -> Array:
    """Return the diagonals of `covariances`, with shape (classes, arms)."""
    return np.diagonal(covariances, axis1=1, axis2=2)


def _compute_imputation_slopes(covariances: Array) -> Array:
    """Return the slope of each outcome on the observed outcome that `covariances` implies."""
    return covariances / _get_variances(covariances)[:, None]


def _compute_correlations(covariances: Array) -> Array:
    """Return each class's correlation of the two outcomes from `covariances`."""
    return covariances[:, 0, 1] / np.sqrt(covariances[:, 0, 0] * covariances[:, 1, 1])
