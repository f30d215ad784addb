import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from threadpoolctl import threadpool_limits

from itemix import GMLR, GMLRUC, GMR
from itemix.em import sufficient_statistics
from itemix.em.squarem import run_em_step, run_squarem
from itemix.em.sufficient_statistics import EMData, RowGroup


@given(
    seed=st.integers(0, 999),
    d=st.integers(2, 16),
    K=st.integers(1, 4),
    B=st.integers(1, 3),
    is_weighted=st.booleans(),
    is_cached=st.booleans(),
)
def test_sufficient_statistics_equal_a_naive_sum(seed, d, K, B, is_weighted, is_cached):
    rng = np.random.default_rng(seed)
    z = np.vstack([np.ones(300), rng.standard_normal((d - 1, 300))])
    forms = rng.standard_normal((B, 1, K, d, d)) * rng.choice([0.1, 100])
    forms += forms.mT
    weights = rng.random((B, 300)) if is_weighted else np.ones((B, 300))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sufficient_statistics, "MAX_CACHED_PRODUCTS", 10**9 * is_cached)
        patch.setattr(sufficient_statistics, "BLOCK_ROW_LIMITS", (16, 16))
        data = EMData([RowGroup(z, weights if is_weighted else None)])
        moments, log_likelihood = data.accumulate_sufficient_statistics(forms, np.arange(B))

    log_joint = np.einsum("in,bkij,jn->bkn", z, forms[:, 0], z)
    expected = np.einsum("bkn,bn,in,jn->bkij", softmax(log_joint, axis=1), weights, z, z)
    np.testing.assert_allclose(log_likelihood[:, 0], (logsumexp(log_joint, axis=1) * weights).sum(axis=1))
    np.testing.assert_allclose(moments[:, 0], expected, atol=1e-8)


@pytest.mark.parametrize(("estimator", "name"), [(GMR, "gmr"), (GMLR, "gmlr"), (GMLRUC, "gmlr_uc")])
def test_objective_never_decreases(draw, estimator, name):
    sample = draw(name, n=400)
    model = estimator(2, n_init=2).fit(sample.y, sample.t, sample.x, sample.measurements)
    em_model, data = model.fitted_.em_model, model._training.em_data
    theta = start = em_model.initialize(data, 5, np.random.default_rng(0)).theta
    em_objectives = []
    for _ in range(40):
        state = run_em_step(em_model, data, theta)
        em_objectives.append(state.objective)
        theta = state.next_theta
    squarem_objectives = [
        run_squarem(em_model, data, start, 1e-12, max_iter).objective for max_iter in range(4, 41, 3)
    ]
    assert np.diff(em_objectives, axis=0).min() > -1e-6
    assert np.diff(squarem_objectives, axis=0).min() > -1e-6
    assert squarem_objectives[-1].mean() >= em_objectives[-1].mean() - 1e-6


def test_results_do_not_depend_on_the_thread_count(draw):
    sample = draw("gmlr", n=150_000)
    intervals = []
    for thread_count in (1, 2):
        with threadpool_limits(thread_count):
            model = GMLR(2, n_bootstrap=60).fit(sample.y, sample.t, sample.x)
            intervals.append(model.effect_interval(sample.x[:2000]))
    np.testing.assert_array_equal(*intervals)


def test_duplicate_starts_run_once_and_are_all_counted():
    rng = np.random.default_rng(0)
    points = rng.standard_normal((600, 3)) + 20 * (np.arange(600) % 2)[:, None]
    model = GMR(2, n_init=10).fit(points[:, -1], X=points[:, :-1])
    initial_values = model.fitted_.em_model.initialize(model._training.em_data, 10, rng)
    assert len(initial_values.theta) == 1
    assert initial_values.multiplicity.sum() == model.n_starts_at_best_ == 10
