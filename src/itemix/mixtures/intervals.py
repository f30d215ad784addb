"""The bootstrap replicates behind the confidence intervals for tau(x) and its averages."""

from dataclasses import replace

import numpy as np

from itemix.arrays import Array
from itemix.em.bootstrap import run_bootstrap
from itemix.errors import InputError
from itemix.inference.variance import MIN_UNITS, count_effective_units
from itemix.mixtures.fitted import BootstrapReplicates, FittedMixture
from itemix.mixtures.training_data import TrainingData

NULL_SPACE_TOL = 1e-9  # a smaller eigenvalue of an arm's moments of (1, x) is rounding error
MIN_PROJECTION = 1e-3  # standard deviations: a smaller projection on its eigenvector is rounding error too


def draw_replicates(
    fitted: FittedMixture,
    training: TrainingData,
    tunes_ridge: bool,
    n_replicates: int,
    rng: np.random.Generator,
) -> BootstrapReplicates:
    """Return n_replicates refits without the tuned ridge. Raise InputError if an arm is too small."""
    model = replace(fitted.em_model, slope_ridge=0.0) if tunes_ridge else fitted.em_model
    if min(training.arm_sizes) < (min_rows := model.n_regressors + 3):
        raise InputError(
            f"With {model.n_covariates} covariates, intervals need at least {min_rows} rows in each arm to"
            " identify every slope without shrinkage. For bounds without sampling error, pass alpha=None."
        )
    *arm_unit_counts, total_unit_count = _count_units(training)
    if min(arm_unit_counts) < MIN_UNITS:
        unit_name = "rows" if training.clusters is None else "clusters"
        raise InputError(
            f"Intervals need at least {MIN_UNITS} {unit_name} in each arm, by effective sample size."
        )
    unit_ids = training.compute_canonical_unit_ids()
    theta = run_bootstrap(model, training.em_data, unit_ids, fitted.unshrunk_theta, n_replicates, rng)
    _perturb_unidentified_slopes(model.unpack(theta)["coef"], training, rng)
    return BootstrapReplicates(theta, total_unit_count)


def _count_units(training: TrainingData) -> list[float]:
    """Return the effective number of sampling units in each arm, and then in all."""
    groups = training.em_data.groups
    weights = np.concatenate([group.row_weights for group in groups])
    row_arms = np.repeat(training.arm_of_group, [group.row_count for group in groups])
    unit_ids = np.concatenate(training.unit_ids)
    arm_counts = [count_effective_units(weights * (row_arms == arm), unit_ids) for arm in training.arms]
    return [*arm_counts, count_effective_units(weights, unit_ids)]


def _perturb_unidentified_slopes(coef: Array, training: TrainingData, rng: np.random.Generator) -> None:
    """Add noise to the replicates' coef, in place, along directions of x that are constant in an arm.

    Resampling gives no variance there, as for a category that the arm lacks. The noise is one standard
    deviation of the outcome at the most extreme row.
    """
    q = training.n_covariates + 1
    for arm, moments in enumerate(training.arm_moments):
        eigenvalues, eigenvectors = np.linalg.eigh(moments[:q, :q] / moments[0, 0])
        for direction in eigenvectors.T[eigenvalues < NULL_SPACE_TOL]:
            max_projection = max(np.abs(direction @ group.z[:q]).max() for group in training.em_data.groups)
            if max_projection > MIN_PROJECTION:
                coef[:, arm, :, :q] += rng.standard_normal((len(coef), 1, 1)) * direction / max_projection
