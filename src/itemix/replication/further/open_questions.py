"""The thesis's two open questions: the effect of the dimension of x, and EM's rate of convergence."""

from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array, manage_threads
from itemix.baselines.classical import fit_least_squares
from itemix.data.dataset import Dataset
from itemix.em.squarem import run_em_step
from itemix.metrics import compute_root_pehe
from itemix.mixtures.gmlr import GMLRModel
from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.mixtures.training_data import group_dataset
from itemix.replication.designs import RegressionDesign
from itemix.replication.further.settings import ContractionSettings
from itemix.replication.simulate import make_rng, simulate_replication
from itemix.replication.wang.algorithm_4 import PrePostEM
from itemix.replication.wang.oracle import compute_true_distribution
from itemix.replication.wang.parameters import GMLRParameters, get_true_parameters

LIMIT_ITERATION_FACTOR = 4  # EM has converged after this multiple of the reported iterations


@dataclass(frozen=True)
class DimensionRecord:
    covariates: int
    gmlr_uc: float
    gmlr_uc_unshrunk: float
    least_squares: float


def score_by_dimension(
    index: int, design: RegressionDesign, covariates: list[int], seed: int
) -> list[DimensionRecord]:
    """Return CATE errors on replication `index`, with x padded by noise to each dimension in `covariates`."""
    sample = simulate_replication(design, seed, "dimension", index)
    y, t, m = sample.y, sample.t, sample.m
    truth = compute_true_distribution(design, sample.x, m).mean()
    noise_covariates = make_rng(seed, "padding", index).standard_normal((design.n, max(covariates)))
    padded_x = np.hstack([sample.x, noise_covariates])
    records = []
    for dimension in covariates:
        x = padded_x[:, :dimension]
        effects = [
            GMLRUC().fit(y, t, X=x, M=m).effect(x, m),
            GMLRUC(shrinkage=0).fit(y, t, X=x, M=m).effect(x, m),
            fit_least_squares(y, t, np.hstack([x, m])).effect,
        ]
        records.append(DimensionRecord(dimension, *(compute_root_pehe(effect, truth) for effect in effects)))
    return records


@manage_threads()
def trace_em_convergence(
    index: int, design: RegressionDesign, settings: ContractionSettings, seed: int
) -> list[dict]:
    """Return the slopes' distances by iteration of unaccelerated EM for GMLR, on replication `index`."""
    truth = get_true_parameters(design)
    assert isinstance(truth, GMLRParameters)
    initial_slopes = _perturb_slopes(truth, settings, make_rng(seed, "nudge", index))
    records = []
    for n in settings.sizes:
        sample = simulate_replication(design.model_copy(update={"n": n}), seed, f"contraction {n}", index)
        data = group_dataset(
            Dataset.from_arrays(sample.y, sample.t, sample.x, None, None, None), centred=False
        )
        model = GMLRModel(
            (len(design.classes),) * 2, data.n_covariates, n, data.arm_of_group, intercept=False
        )
        scale = data.scaling.scale
        slope_scale = scale[-1] / scale[:-1]
        coef = np.pad(initial_slopes / slope_scale, ((0, 0), (0, 0), (1, 0)))
        blocks = {
            "log_weights": np.log(truth.weights),
            "coef": coef[None],
            "log_var": np.log(truth.variances / scale[-1] ** 2),
        }
        theta = model.pack(blocks)
        iterates = []
        for _ in range(LIMIT_ITERATION_FACTOR * settings.iterations):
            iterates.append(model.unpack(theta)["coef"][0, ..., 1:] * slope_scale)
            theta = run_em_step(model, data.em_data, theta).next_theta
        records += _compute_distances(n, iterates, truth, settings)
    return records


def trace_pre_post_convergence(
    index: int, design: RegressionDesign, settings: ContractionSettings, seed: int
) -> list[dict]:
    """Return the slopes' distances by iteration of Pre-Post EM, on replication `index`."""
    truth = get_true_parameters(design)
    assert isinstance(truth, GMLRParameters)
    initial_slopes = _perturb_slopes(truth, settings, make_rng(seed, "nudge", index))
    records = []
    for n in settings.sizes:
        sample = simulate_replication(design.model_copy(update={"n": n}), seed, f"contraction {n}", index)
        algorithm = PrePostEM(sample)
        state: tuple[Array, ...] = (truth.weights[0], initial_slopes, truth.factor_effects, truth.variances)
        iterates = []
        for _ in range(LIMIT_ITERATION_FACTOR * settings.iterations):
            iterates.append(state[1])
            state, _, _ = algorithm.run_step(*state)
        records += _compute_distances(n, iterates, truth, settings)
    return records


def _perturb_slopes(truth: GMLRParameters, settings: ContractionSettings, rng: np.random.Generator) -> Array:
    """Return the slopes of `truth`, moved by start_distance in a random direction."""
    direction = rng.standard_normal(truth.slopes.shape)
    return truth.slopes + settings.start_distance * direction / np.linalg.norm(direction)


def _compute_distances(
    n: int, iterates: list[Array], truth: GMLRParameters, settings: ContractionSettings
) -> list[dict]:
    """Return the distance of each reported one of `iterates` to `truth` and to the last iterate."""
    return [
        {
            "rows": n,
            "iteration": iteration,
            "to_truth": float(np.linalg.norm(slopes - truth.slopes)),
            "to_limit": float(np.linalg.norm(slopes - iterates[-1])),
        }
        for iteration, slopes in enumerate(iterates[: settings.iterations + 1])
    ]
