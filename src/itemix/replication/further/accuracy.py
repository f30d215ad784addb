"""One method's CATE error and interval coverage, on one replication of each design."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from itemix.baselines.prediction import Prediction
from itemix.metrics import compute_coverage, compute_root_pehe
from itemix.replication.designs import RegressionDesign
from itemix.replication.further import accuracy_designs as designs
from itemix.replication.simulate import make_rng


@dataclass(frozen=True)
class AccuracyRecord:
    design: str
    method: str
    error: float
    coverage: float
    width: float


def generate_datasets(
    index: int, names: list[str], thesis: RegressionDesign, ihdp: list[str], acic: list[str], seed: int
) -> Iterator[tuple[str, designs.BenchmarkDataset]]:
    """Yield replication `index` of each design in `names`, omitting IHDP and ACIC past their last file.

    `acic` lists the covariate file first, and then one file per replication.
    """
    for name in names:
        if name not in ("ihdp", "acic"):
            yield name, designs.simulate_design(name, index, thesis, seed)
        elif name == "ihdp" and index < len(ihdp):
            yield name, designs.load_ihdp(ihdp[index])
        elif name == "acic" and index + 1 < len(acic):
            yield name, designs.load_acic(acic[0], acic[index + 1])


def score_method(
    method: Callable[..., Prediction],
    method_key: str,
    index: int,
    names: list[str],
    thesis: RegressionDesign,
    ihdp: list[str],
    acic: list[str],
    seed: int,
    settings: dict[str, int] | None = None,
) -> list[AccuracyRecord]:
    """Return the accuracy of `method` on replication `index` of each design in `names`.

    `method_key` labels the results and determines the method's seed, so changing it changes the results.
    """
    records = []
    for name, dataset in generate_datasets(index, names, thesis, ihdp, acic, seed):
        method_seed = int(make_rng(seed, method_key, name, index).integers(2**31))
        prediction = method(dataset.y, dataset.t, dataset.x, seed=method_seed, **(settings or {}))
        error = compute_root_pehe(prediction.effect, dataset.tau)
        coverage = width = np.nan
        if prediction.interval is not None:
            coverage = compute_coverage(prediction.interval, dataset.tau)
            width = float(np.ptp(prediction.interval, axis=0).mean())
        records.append(AccuracyRecord(name, method_key, error, coverage, width))
    return records
