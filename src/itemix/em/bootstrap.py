"""The Poisson bootstrap, as batches of reweighted EM runs. A sampling unit is a row or a cluster."""

import numpy as np

from itemix.arrays import Array, make_blocks, map_parallel
from itemix.em.squarem import EMModel, run_squarem
from itemix.em.sufficient_statistics import EMData, RowGroup

MAX_ROWS = 20_000  # these estimate a variance to about 1%, so larger data sets are subsampled
MIN_SAMPLED_UNITS = 500  # a data set with fewer clusters is not subsampled
MAX_BATCH_ELEMENTS = 4_000_000  # bounds a batch's memory
MAX_BATCH_SIZE = 50  # so that the default 200 replicates can be divided among threads
REFIT_TOL = 2e-3  # in log-likelihood; a replicate differs from the fit by about 0.5 per parameter
REFIT_MAX_ITER = 200  # a refit starts close to its optimum
MIN_RESAMPLING_WEIGHT = 0.01  # so that no replicate loses a whole arm or category


def run_bootstrap(
    model: EMModel,
    data: EMData,
    unit_ids: list[Array],
    theta: Array,
    n_replicates: int,
    rng: np.random.Generator,
) -> Array:
    """Return (n_replicates, n_parameters) bootstrap refits from the (1, n_parameters) optimum theta.

    unit_ids holds each row's sampling unit, by group. Each unit is drawn a Poisson(1) number of times.
    Large data sets are subsampled: a unit with inclusion probability p gets the weight
    1/p + (draws - 1)/sqrt(p), which preserves both the mean and the variance of every weighted sum.
    """
    probabilities = _compute_inclusion_probabilities(data, unit_ids)
    is_included = rng.random(len(probabilities)) < probabilities
    probabilities = probabilities[is_included]
    groups = [
        group.select_rows(is_included[ids], 1) for group, ids in zip(data.groups, unit_ids, strict=True)
    ]
    subsample_ids = np.cumsum(is_included) - 1
    unit_ids = [subsample_ids[ids[is_included[ids]]] for ids in unit_ids]

    def refit_with_draws(start: Array, draws: Array) -> Array:
        unit_weights = 1 / probabilities + (draws - 1) / np.sqrt(probabilities)
        return refit_with_weights(model, groups, [unit_weights[:, ids] for ids in unit_ids], start)

    def run_batch(task: tuple[slice, np.random.Generator]) -> Array:
        batch, batch_rng = task
        draws = batch_rng.poisson(1.0, (batch.stop - batch.start, len(probabilities)))
        return refit_with_draws(subsample_theta, np.maximum(draws, MIN_RESAMPLING_WEIGHT))

    subsample_theta = (
        theta if is_included.all() else refit_with_draws(theta, np.ones((1, len(probabilities))))
    )
    replicate_elements = sum(group.row_count for group in groups) + model.e_step(theta).forms.size
    batch_size = int(np.clip(MAX_BATCH_ELEMENTS // replicate_elements, 1, MAX_BATCH_SIZE))
    batches = make_blocks(n_replicates, batch_size)
    tasks = list(zip(batches, rng.spawn(len(batches)), strict=True))
    return np.concatenate(map_parallel(run_batch, tasks)) - subsample_theta + theta


def refit_with_weights(
    model: EMModel, groups: list[RowGroup], multipliers: list[Array], theta: Array
) -> Array:
    """Return B refits from theta, with each group's row weights scaled by its (B, n_rows) multipliers."""
    reweighted_groups = [
        RowGroup(group.z, multiplier * (1.0 if group.weights is None else group.weights))
        for group, multiplier in zip(groups, multipliers, strict=True)
    ]
    start = np.repeat(theta, len(multipliers[0]), axis=0)
    return run_squarem(model, EMData(reweighted_groups), start, REFIT_TOL, REFIT_MAX_ITER).next_theta


def _compute_inclusion_probabilities(data: EMData, unit_ids: list[Array]) -> Array:
    """Return (n_units,) probabilities proportional to leverage, to retain small groups and rare levels."""
    unit_count = max(ids.max() for ids in unit_ids) + 1
    if data.row_count <= MAX_ROWS or unit_count <= MIN_SAMPLED_UNITS:
        return np.ones(unit_count)
    leverage = np.zeros(unit_count)
    for group, ids in zip(data.groups, unit_ids, strict=True):
        squared_norms = np.einsum("dn,dn->n", group.z, group.z) * group.row_weights
        leverage += np.bincount(ids, squared_norms / np.sqrt(group.row_count), unit_count)
    expected_count = max(MAX_ROWS * unit_count / data.row_count, MIN_SAMPLED_UNITS)
    return np.minimum(expected_count * leverage / leverage.sum(), 1)
