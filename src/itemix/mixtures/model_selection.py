"""Selection of the number of components K by BIC, among admissible fits.

A fit is admissible if it is nondegenerate and its class membership does not depend on x. Arms with separate
mixing proportions select K separately, and otherwise jointly. Each selection is a "block".
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, softmax

from itemix.arrays import Array
from itemix.em.multistart import SUBSAMPLE_TOL, EMOptions, MultistartResult, refine_fits
from itemix.em.squarem import EMState, run_em_step
from itemix.em.sufficient_statistics import EMData
from itemix.mixtures.em_model import MixtureEMModel
from itemix.mixtures.fitting import maximize_likelihood
from itemix.mixtures.training_data import TrainingData

SELECTION_ROWS = 25_000  # sufficient to detect a component with a mixing proportion of 1%
SELECTION_MAX_ITER = 150  # true components converge well within this; redundant ones take thousands
MAX_K_WITHOUT_IMPROVEMENT = 2  # values of K that are tried beyond the best
MIN_IMPROVEMENT_RATIO = 0.5  # of one more component's BIC penalty; overfitting yields about a quarter of it
PENALTY_TOL_RATIO = 0.0003  # of that penalty: a cycle that improves by less will not change the selection
START_COLUMN_BUDGET = 300  # starts times columns, since a start's cost is quadratic in the columns
MIN_STARTS = 3  # however many columns there are
MIXING_TEST_LEVEL = 0.001  # familywise error rate of the test that class membership depends on x

ModelFactory = Callable[[tuple[int, ...]], MixtureEMModel]


@dataclass(frozen=True)
class BicRecord:
    """A row of the BIC table, `selection_`."""

    arms: str  # the block: "control", "treated" or "all"
    n_components: int
    bic: float  # relative to one component: lower is better
    admissible: bool


@dataclass
class _Candidate:
    """The fit for one value of K. Its arrays have an entry for each block."""

    model: MixtureEMModel
    result: MultistartResult
    deviance: Array
    penalty: Array
    is_admissible: Array

    @property
    def bic(self) -> Array:
        """The BIC, or infinity where the fit is not admissible."""
        return np.where(self.is_admissible, self.deviance + self.penalty, np.inf)


def select_components(
    make_model: ModelFactory, training: TrainingData, max_components: int, options: EMOptions
) -> tuple[MixtureEMModel, MultistartResult, list[BicRecord]]:
    """Return the model with the lowest BIC, its fit to all the training data, and the BIC table."""
    rng = np.random.default_rng(0)  # so that the selection depends on the data alone
    n_arms = len(training.arms)
    subsample = training.em_data.draw_subsample(SELECTION_ROWS, rng)
    candidates = _fit_candidates(make_model, n_arms, subsample, max_components, options, rng)
    while True:
        best_index = np.argmin([candidate.bic for candidate in candidates], axis=0)
        selected = [candidates[index] for index in np.broadcast_to(best_index, n_arms)]
        model = make_model(tuple(candidate.model.n_components for candidate in selected))
        sources = [candidate.model.unpack(candidate.result.best.theta) for candidate in selected]
        start = run_em_step(model, subsample, model.merge_arms(sources))
        refined = refine_fits(model, training.em_data, subsample, start, options, rng)
        if model.is_nondegenerate(refined)[0]:
            break
        # A component collapsed during refinement, which excludes that K.
        degenerate_arms = np.flatnonzero(~model.is_arm_nondegenerate(refined)[0]).tolist()
        for block in [0] if len(best_index) == 1 else degenerate_arms:
            candidates[best_index[block]].is_admissible[block] = False
    best_start_count = min(candidate.result.n_starts_at_best for candidate in selected)
    return model, MultistartResult(refined, best_start_count), _tabulate_bic(candidates)


def _tabulate_bic(candidates: list[_Candidate]) -> list[BicRecord]:
    """Return a record for each block and each of the candidates, which start at K = 1."""
    bic = np.array([candidate.deviance + candidate.penalty for candidate in candidates])
    relative_bic = bic - bic[0]
    block_names = ["all"] if bic.shape[1] == 1 else ["control", "treated"]
    return [
        BicRecord(name, index + 1, float(relative_bic[index, block]), bool(np.isfinite(candidate.bic[block])))
        for block, name in enumerate(block_names)
        for index, candidate in enumerate(candidates)
    ]


def _fit_candidates(
    make_model: ModelFactory,
    n_arms: int,
    data: EMData,
    max_components: int,
    options: EMOptions,
    rng: np.random.Generator,
) -> list[_Candidate]:
    """Return coarse fits for K = 1, 2, ..., until no block improves or max_components is reached."""
    coarse_options = EMOptions(
        n_init=min(options.n_init, max(MIN_STARTS, START_COLUMN_BUDGET // data.column_count)),
        tol=max(options.tol, SUBSAMPLE_TOL / data.row_count),
        max_iter=min(options.max_iter, SELECTION_MAX_ITER),
    )
    model = make_model((1,) * n_arms)
    arm_sizes = model.sum_by_arm((data.moments[:, 0, 0] / data.expansion_factors)[None])[0]
    result = maximize_likelihood(model, data, coarse_options, rng)
    candidates = [_evaluate_candidate(model, result, data, arm_sizes)]
    is_improving = np.ones(len(candidates[0].bic), bool)
    for K in range(2, max_components + 1):
        model = make_model((K,) * n_arms)
        if K * model.min_component_rows > arm_sizes.min() or not is_improving.any():
            break
        previous = candidates[-1]
        added_penalty = _compute_bic_penalty(model, arm_sizes) - _compute_bic_penalty(
            previous.model, arm_sizes
        )
        min_improvement = MIN_IMPROVEMENT_RATIO * added_penalty  # in deviance
        min_objective_increase = min_improvement.min() / 2 * data.expansion_factors.min()
        min_objective = previous.result.best.objective[0] + min_objective_increase
        tol = max(coarse_options.tol, PENALTY_TOL_RATIO * added_penalty.min() / data.row_count)
        result = maximize_likelihood(model, data, replace(coarse_options, tol=tol), rng, min_objective)
        current = _evaluate_candidate(model, result, data, arm_sizes)
        candidates.append(current)
        best_K = 1 + np.argmin([candidate.bic for candidate in candidates], axis=0)
        is_improving &= previous.deviance - current.deviance > min_improvement
        is_improving &= (K - best_K < MAX_K_WITHOUT_IMPROVEMENT) & current.is_admissible
    return candidates


def _is_selected_jointly(model: MixtureEMModel) -> bool:
    """Return whether the model's arms form one block."""
    return model.shared or model.n_arms == 1


def _compute_bic_penalty(model: MixtureEMModel, arm_sizes: Array) -> Array:
    """Return each block's number of parameters times the logarithm of its sample size."""
    if _is_selected_jointly(model):
        return np.array([model.n_parameters * np.log(arm_sizes.sum())])
    return model.n_components * model.n_parameters_per_component * np.log(arm_sizes)


def _evaluate_candidate(
    model: MixtureEMModel, result: MultistartResult, data: EMData, arm_sizes: Array
) -> _Candidate:
    """Return the deviance, penalty and admissibility of the model's result in each block."""
    best = result.best
    deviance = -2 * model.sum_by_arm(best.log_likelihood / data.expansion_factors)[0]
    correction = _compute_small_sample_correction(model, best, data)
    depends_on_x = detect_covariate_dependent_mixing(model, best.theta, data)
    is_admissible = model.is_arm_nondegenerate(best)[0] & ~depends_on_x
    if _is_selected_jointly(model):
        deviance = deviance.sum(keepdims=True)
        correction = correction.sum(keepdims=True)
        is_admissible = np.array([is_admissible.all()])
    penalty = _compute_bic_penalty(model, arm_sizes) + correction
    return _Candidate(model, result, deviance, penalty, is_admissible)


def _compute_small_sample_correction(model: MixtureEMModel, fit: EMState, data: EMData) -> Array:
    """Return twice the AICc correction (Hurvich and Tsai 1989), summed over each arm's components.

    It is doubled because a component also selects its rows, which adds to its overfit.
    """
    if model.n_components == 1:
        return np.zeros(model.n_arms)
    counts = model.sum_by_arm(fit.effective_counts / data.expansion_factors[:, None])[0]
    k = model.n_regressors + 1  # the parameters of one regression
    return (4 * k * (k + 1) / np.maximum(counts - k - 1, 1)).sum(axis=1)


def detect_covariate_dependent_mixing(model: MixtureEMModel, theta: Array, data: EMData) -> Array:
    """Return an (n_arms,) mask of the arms whose responsibilities at theta correlate with a covariate.

    This is a Bonferroni-corrected score test of constant mixing proportions. If they are not constant, the
    component regressions are averaged with the wrong weights, which biases the ATE even in a trial.
    """
    p, K = model.n_covariates, model.n_components
    is_rejected = np.zeros(model.n_arms, bool)
    if K == 1 or not p or model.n_arms == 1 or model.models_covariates:
        return is_rejected
    critical_value = -ndtri(MIXING_TEST_LEVEL / (2 * p * (K - 1) * model.n_arms))
    forms = model.e_step(theta).forms[0]
    for arm in range(model.n_arms):
        group_index = np.flatnonzero(model.arm_of_group == arm)
        groups = [data.groups[g] for g in group_index]
        log_joints = [((forms[g] @ data.groups[g].z) * data.groups[g].z).sum(axis=1) for g in group_index]
        responsibilities = np.hstack([softmax(log_joint, axis=0) for log_joint in log_joints])
        weights = np.hstack([group.row_weights for group in groups])
        x = _subtract_mean(np.hstack([group.z[model.slope_index] for group in groups]), weights)
        residuals = _subtract_mean(responsibilities, weights) * weights
        z_statistics = residuals @ x.T / np.sqrt(residuals**2 @ (x**2).T + 1e-9)
        is_rejected[arm] = np.abs(z_statistics).max() > critical_value
    return is_rejected


def _subtract_mean(values: Array, weights: Array) -> Array:
    """Centre (n_variables, n_rows) values at their weighted means."""
    return values - (values @ weights / weights.sum())[:, None]
