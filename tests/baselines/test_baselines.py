from functools import partial

import numpy as np
import pytest

from itemix import GMLR
from itemix.baselines import bayesian_trees, causal_forests, classical, network, virtual_twins
from itemix.metrics import compute_root_pehe


def compute_relative_error(method, draw):
    """Return the CATE RMSE of `method` on the GMLR-UC design, divided by the true CATE's std."""
    sample = draw("gmlr_uc", assignment=[0.5, -0.5])
    true_cate = sample.x @ [2.5, 0.9]
    prediction = method(sample.y, sample.t, sample.x)
    return compute_root_pehe(prediction.effect, true_cate) / true_cate.std()


@pytest.mark.parametrize(
    "method",
    [
        classical.fit_least_squares,
        classical.fit_kernel_ipw,
        classical.fit_kernel_doubly_robust,
        partial(bayesian_trees.fit_bart, trees=30, burn_in=20, draws=60),
        partial(bayesian_trees.fit_bcf, trees=30, burn_in=20, draws=60),
        partial(causal_forests.fit_causal_forest, trees=60),
        partial(virtual_twins.fit_virtual_twins, trees=60),
    ],
)
def test_baseline_estimates_a_linear_cate(draw, method):
    assert compute_relative_error(method, draw) < 0.4


def test_network_estimates_a_linear_cate(draw):
    pytest.importorskip("catenets")
    assert compute_relative_error(network.fit_counterfactual_network, draw) < 0.4


def test_conditioning_on_the_outcome_approaches_the_oracle_error(draw):
    sample = draw("gmlr_uc")
    x_m = np.c_[sample.x, sample.m]
    prediction = classical.fit_least_squares(sample.y, sample.t, x_m)
    effect = classical.condition_on_observed_outcome(prediction, sample.y, sample.t, x_m)
    assert compute_root_pehe(effect, sample.effect) < 1.2


def test_default_gmlr_has_lower_error_than_least_squares_on_ihdp(public_file):
    gmlr_errors, least_squares_errors = [], []
    for replication in (1, 2, 3):
        data = np.loadtxt(public_file(f"ihdp/ihdp_npci_{replication}.csv"), delimiter=",")
        y, t, x = data[:, 1], data[:, 0] == 1, data[:, 5:]
        true_cate = data[:, 4] - data[:, 3]
        gmlr_errors.append(compute_root_pehe(GMLR().fit(y, t, x).effect(x), true_cate))
        least_squares_errors.append(compute_root_pehe(classical.fit_least_squares(y, t, x).effect, true_cate))
    assert np.mean(gmlr_errors) < np.mean(least_squares_errors)
