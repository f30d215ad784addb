"""Algorithms 1 and 2: EM for a Gaussian mixture, without and with missing outcomes."""

import numpy as np

from itemix.arrays import Array
from itemix.replication.simulate import SimulatedSample
from itemix.replication.wang import em_loop
from itemix.replication.wang.parameters import GMRParameters
from itemix.replication.wang.settings import AsPrintedSettings


def run_gmr_em(
    sample: SimulatedSample, n_components: int, settings: AsPrintedSettings, rng: np.random.Generator
) -> em_loop.EMRun:
    """Return a run of Algorithm 2 on `sample`, from one random start."""
    is_observed = sample.t[:, None] == [False, True]
    data = np.column_stack([sample.x, np.where(is_observed, sample.outcomes, np.nan)])
    initial = GMRParameters(
        np.full(n_components, 1 / n_components),
        rng.choice(settings.start_values, (n_components, data.shape[1])),
        em_loop.draw_covariances(n_components, data.shape[1], settings, rng),
    )
    fit, trace, reached_max_iter = run_gaussian_mixture_em(data, initial, settings)
    return em_loop.EMRun(fit, initial.compute_correlations(), trace, reached_max_iter)


def run_gaussian_mixture_em(
    data: Array, initial: GMRParameters, settings: AsPrintedSettings
) -> tuple[GMRParameters, Array, bool]:
    """Fit `data` by EM from `initial`; return the parameters, the trace and whether max_iter was reached.

    NaN denotes a missing value. On complete data this is Algorithm 1.
    """
    missing_masks, pattern_index = np.unique(np.isnan(data), axis=0, return_inverse=True)
    patterns = [
        (np.flatnonzero(~is_missing), data[pattern_index == index][:, ~is_missing].T)
        for index, is_missing in enumerate(missing_masks)
    ]
    pattern_ends = np.cumsum([values.shape[1] for _, values in patterns])

    def run_step(weights: Array, means: Array, covariances: Array) -> em_loop.StepResult:
        """Return the updated weights, means and covariances, Q and the log-likelihood."""
        log_densities, conditional_means, conditional_covariances = zip(
            *(_condition_on_observed(*pattern, means, covariances) for pattern in patterns), strict=True
        )
        log_joint = np.log(weights)[:, None] + np.hstack(log_densities)
        responsibilities, log_likelihood = em_loop.compute_responsibilities(log_joint)
        counts = responsibilities.sum(axis=1)
        imputed = np.concatenate(conditional_means, axis=-1)
        means = np.vecdot(imputed, responsibilities[:, None]) / counts[:, None]  # 2.26
        centred = imputed - means[..., None]
        scatter = (centred * responsibilities[:, None]) @ centred.mT
        pattern_counts = [
            block.sum(axis=1) for block in np.split(responsibilities, pattern_ends[:-1], axis=1)
        ]
        for count, conditional_covariance in zip(pattern_counts, conditional_covariances, strict=True):
            scatter += count[:, None, None] * conditional_covariance  # the term that 2.27 omits
        weights = counts / len(data)
        covariances = scatter / counts[:, None, None]
        q = counts @ np.log(weights) + em_loop.compute_expected_log_density(counts, covariances)
        return (weights, means, covariances), q, log_likelihood

    initial_state = (initial.weights, initial.means, initial.covariances)
    state, trace, reached_max_iter = em_loop.run_until_convergence(run_step, initial_state, settings)
    return GMRParameters(*state), trace, reached_max_iter


def _condition_on_observed(
    observed_index: Array, values: Array, means: Array, covariances: Array
) -> tuple[Array, Array, Array]:
    """Return, by class, the log density of `values` and the conditional mean and covariance (2.29).

    `values` has shape (observed columns, units), and `observed_index` lists those columns.
    """
    observed_covariances = covariances[:, observed_index[:, None], observed_index]
    precisions = np.linalg.inv(observed_covariances)
    residuals = values - means[:, observed_index, None]
    distances = (residuals * (precisions @ residuals)).sum(axis=1)
    log_determinants = np.linalg.slogdet(observed_covariances)[1]
    log_density = -0.5 * (distances + log_determinants[:, None] + len(observed_index) * em_loop.LOG_2PI)
    coefficients = covariances[:, :, observed_index] @ precisions
    conditional_means = means[..., None] + coefficients @ residuals
    conditional_covariances = covariances - coefficients @ covariances[:, observed_index]
    return log_density, conditional_means, conditional_covariances
