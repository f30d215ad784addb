"""Two identifying assumptions: treatment depends on the measurements, or on the factors behind them."""

from dataclasses import replace

import numpy as np

from itemix.arrays import Array
from itemix.cate.measurement import FACTOR_MAX_ITER, FACTOR_TOLERANCE, MixtureData
from itemix.data.dataset import Dataset
from itemix.inference.scores import Score
from itemix.inference.variance import Estimate
from itemix.learners.cross_fitting import CrossFitPlan
from itemix.mixtures.gmlr_uc import GMLRUC

MAX_ROWS = 20_000  # as many as the bootstrap keeps
REPLICATE_COUNT = 100  # fixes a standard error to about 7%
SIGNIFICANCE_LEVEL = 0.01  # for the two answers to differ: strict, so that a trial is rarely asked to choose


def estimate_selection_bias(dataset: Dataset, plan: CrossFitPlan, score: Score, n_factors: int) -> Estimate:
    """Return what to add to the average if the treatment followed the factors.

    It is the difference between one-class fits under the two assumptions, and its interval tells whether
    they differ. Its standard error is what selection on the factors adds to the average's.
    """
    row_index = plan.select_subsample(MAX_ROWS)
    data = MixtureData.from_plan(dataset, plan, row_index)
    inputs = replace(data.make_inputs(), t=data.train.t)
    weights = -data.train.weights * score.psi_a[row_index]

    def compute_averages(selection: str) -> Array:
        """Return the fit's average, then its bootstrap replicates'."""
        model = GMLRUC(1, n_factors=n_factors, selection=selection, shrinkage=0)
        model.set_params(n_bootstrap=REPLICATE_COUNT, tol=FACTOR_TOLERANCE, max_iter=FACTOR_MAX_ITER)
        fitted = data.fit_mixture(model).fitted_
        theta = np.concatenate([fitted.unshrunk_theta, model.get_bootstrap_replicates().theta])
        return fitted.compute_effects(theta, inputs) @ weights / weights.sum() * plan.outcome_scaling.scale[0]

    on_factor = compute_averages("factor")
    on_measurements = compute_averages("measurements")
    differences = on_factor - on_measurements
    bias = Estimate.from_variance(
        float(differences[0]), differences[1:].var(ddof=1), REPLICATE_COUNT, SIGNIFICANCE_LEVEL
    )
    added_variance = max(on_factor[1:].var(ddof=1) - on_measurements[1:].var(ddof=1), 0)
    return replace(bias, std_error=float(np.sqrt(added_variance)))
