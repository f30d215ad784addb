"""The behaviour that GMR, GMLR and GMLRUC have in common."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from itemix import GMLR, GMLRUC, GMR, AdaptiveMixture, InputError
from itemix.metrics import compute_coverage, compute_root_pehe
from itemix.mixtures import model_selection

MODELS = [(GMR, "gmr"), (GMLR, "gmlr"), (GMLRUC, "gmlr_uc")]


@pytest.mark.parametrize(("estimator", "name"), MODELS)
def test_effects_are_equivariant_to_units_and_invariant_to_row_order(draw, estimator, name):
    sample = draw(name)
    order = np.random.default_rng(0).permutation(1000)
    m = sample.measurements
    expected = estimator().fit(sample.y, sample.t, sample.x, m).effect(sample.x, m)
    scaled_x = sample.x * [1e6, 1e-6] + [1e6, 0]
    scaled_m = None if m is None else m * 1e6 + 1e6
    np.testing.assert_allclose(
        estimator().fit(sample.y * 1e6 + 1e6, sample.t, scaled_x, scaled_m).effect(scaled_x, scaled_m) / 1e6,
        expected,
        atol=1e-4,
    )
    np.testing.assert_allclose(
        estimator().fit(sample.y + 1e6, sample.t, sample.x + 1e6, m).effect(sample.x + 1e6, m),
        expected,
        atol=1e-4,
    )
    shuffled = estimator().fit(
        sample.y[order], sample.t[order], sample.x[order], None if m is None else m[order]
    )
    np.testing.assert_allclose(shuffled.effect(sample.x, m), expected, atol=1e-4)


@pytest.mark.parametrize(("estimator", "name"), MODELS)
def test_estimator_clones_pickles_and_records_feature_names(draw, estimator, name):
    sample = draw(name, n=300)
    x = pd.DataFrame(sample.x, columns=["a", "b"])
    model = clone(estimator(1, n_init=3)).fit(sample.y, sample.t, x, sample.measurements)
    assert model.get_params()["n_init"] == 3
    assert list(model.feature_names_in_) == ["a", "b"]
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(model)).effect_interval(x[["b", "a"]]), model.effect_interval(sample.x)
    )
    with pytest.raises(NotFittedError):
        clone(model).effect(x)


@pytest.mark.parametrize(("name", "slopes"), [("gmlr", [-0.7, 1.1]), ("gmlr_uc", [2.5, 0.9])])
def test_default_gmlr_recovers_tau_with_separate_or_shared_mixing_proportions(draw, name, slopes):
    sample = draw(name, n=40_000)
    assert (
        compute_root_pehe(GMLR().fit(sample.y, sample.t, sample.x).effect(sample.x), sample.x @ slopes) < 0.08
    )


def test_bic_selects_the_component_count_and_records_its_table(draw):
    sample = draw("gmlr")
    model = GMLR().fit(sample.y, sample.t, sample.x)
    assert model.arm_components_ == (2, 2)
    assert model.n_starts_at_best_ > 5
    assert min(model.selection_, key=lambda row: row["bic"])["n_components"] == 2
    assert (
        GMLR()
        .fit(sample.x[:, 0] + np.random.default_rng(0).standard_normal(1000), sample.t, sample.x)
        .n_components_
        == 1
    )


def test_point_mass_in_the_outcome_collapses_no_component(draw):
    sample = draw("gmlr")
    model = GMLR().fit(np.maximum(sample.y, 0), sample.t, sample.x)
    assert min(variances.min() for variances in model.variances_) > 1e-4


def test_component_order_does_not_depend_on_the_seed(draw):
    sample = draw("gmr")
    np.testing.assert_allclose(
        *(GMR(2, random_state=seed).fit(sample.y, sample.t, sample.x).means_ for seed in (1, 2)), atol=0.01
    )


@given(st.integers(0, 999), st.integers(12, 80), st.integers(0, 60), st.sampled_from([GMLR, GMR]))
def test_rank_deficient_covariates_give_finite_results_or_an_input_error(seed, n, p, estimator):
    rng = np.random.default_rng(seed)
    x, t = rng.standard_normal((n, p)), np.arange(n) % 2
    x = np.c_[x, np.ones(n), 2 * x[:, :1], np.eye(3)[rng.integers(3, size=n)]] if seed % 2 else x
    try:
        model = estimator(n_init=2).fit(x.sum(axis=1) + t + rng.standard_normal(n), t, x)
    except InputError:
        assert estimator is GMR
        assert seed % 2 or n // 2 < p + 3  # a constant column, or too few rows
    else:
        assert np.isfinite(
            [
                model.effect(x),
                *model.prob_benefit_bounds(x, alpha=None),
                *model.effect_distribution(x).interval(),
            ]
        ).all()


def test_shrinkage_reduces_the_error_with_many_covariates():
    rng = np.random.default_rng(0)
    x, t = rng.standard_normal((160, 50)), np.arange(160) % 2
    y = 0.1 * x.sum(axis=1) + t + rng.standard_normal(160)
    shrunk_error = compute_root_pehe(GMLR(1).fit(y, t, x).effect(x), 1)
    unshrunk_error = compute_root_pehe(GMLR(1, shrinkage=0).fit(y, t, x).effect(x), 1)
    assert shrunk_error < unshrunk_error / 2


def test_integer_weights_equal_repeated_rows(draw):
    sample = draw("gmlr")
    counts = np.arange(1000) % 3
    weighted = GMLR(2, shrinkage=0).fit(sample.y, sample.t, sample.x, sample_weight=counts)
    repeated = GMLR(2, shrinkage=0).fit(
        *(np.repeat(values, counts, axis=0) for values in (sample.y, sample.t, sample.x))
    )
    np.testing.assert_allclose(weighted.effect(sample.x), repeated.effect(sample.x), atol=2e-3)
    assert weighted.log_likelihood_ == pytest.approx(repeated.log_likelihood_, abs=1e-3)


def test_intervals_cover_tau_the_ate_and_a_subgroup(draw):
    coverages = []
    for replication in range(50):
        sample = draw("gmlr", replication, n=500)
        model = GMLR(2, n_init=3, n_bootstrap=50).fit(sample.y, sample.t, sample.x)
        subgroup = model.ate_interval(sample.x, subset=sample.x[:, 1] > 0)
        coverages.append(
            [
                compute_coverage(model.effect_interval(sample.x), sample.x @ [-0.7, 1.1]),
                compute_coverage(model.ate_interval(sample.x), 0),
                compute_coverage(subgroup, 1.1 * np.sqrt(2 / np.pi)),
            ]
        )
    assert np.mean(coverages, axis=0).min() >= 0.88
    assert np.mean(coverages) < 0.995


def test_duplicates_within_a_cluster_add_no_precision(draw):
    sample = draw("gmlr", n=400)
    y, t, x, groups = (
        np.repeat(values, 4, axis=0) for values in (sample.y, sample.t, sample.x, np.arange(400))
    )
    expected_width = np.ptp(GMLR(1).fit(sample.y, sample.t, sample.x).ate_interval(sample.x))
    assert np.ptp(GMLR(1).fit(y, t, x, groups=groups).ate_interval(x)) == pytest.approx(
        expected_width, rel=0.15
    )


def test_subsampled_bootstrap_matches_ols():
    rng = np.random.default_rng(0)
    x, t = rng.standard_normal((100_000, 1)), rng.random(100_000) < 0.1
    model = GMLR(1).fit(x[:, 0] + rng.standard_normal(100_000), t, x)
    assert np.ptp(model.effect_interval([[0.0]])) == pytest.approx(
        2 * 1.96 * np.sqrt(1 / 10_000 + 1 / 90_000), rel=0.15
    )


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda y, t, x: (y > 0, t, x), "only two values"),
        (lambda y, t, x: (0 * y, t, x), "constant"),
        (lambda y, t, x: (y, 2 * t, x), "0 or 1"),
        (lambda y, t, x: (y, t | True, x), "control arm has 0 rows"),
        (lambda y, t, x: (y, t, x[1:]), "999 rows"),
        (lambda y, t, x: (y, t, x * np.nan), "empty in every row"),
        (lambda y, t, x: (y, t, np.zeros((1000, 501))), "limit is 500"),
    ],
)
def test_invalid_input_raises_with_the_reason(draw, corrupt, message):
    sample = draw("gmlr")
    with pytest.raises(InputError, match=message):
        GMLR().fit(*corrupt(sample.y, sample.t, sample.x))


def test_reaching_max_iter_warns(draw):
    sample = draw("gmlr_uc")
    with pytest.warns(ConvergenceWarning):
        assert not GMLRUC(2, max_iter=3).fit(sample.y, sample.t, sample.x, sample.m).converged_


def test_estimators_import_no_plotting_forest_or_workflow_library():
    code = "import sys; from itemix import GMR, GMLRUC, HiddenTreatment; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {
        "matplotlib",
        "seaborn",
        "econml",
        "stochtree",
        "snakemake",
        "itemix.report",
        "itemix.analysis",
    }


def test_bic_excludes_a_component_that_collapses_during_refinement(draw, monkeypatch):
    monkeypatch.setattr(model_selection, "SELECTION_MAX_ITER", 6)
    sample = draw("gmlr")
    model = GMLR().fit(np.maximum(sample.y, 0), sample.t, sample.x)
    assert not all(row["admissible"] for row in model.selection_)
    assert min(variances.min() for variances in model.variances_) > 1e-4


@pytest.mark.parametrize("estimator", [GMR, GMLR, AdaptiveMixture])
def test_many_irrelevant_covariates_add_no_component(estimator):
    counts = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        model = estimator().fit(rng.standard_normal(160), np.arange(160) % 2, rng.standard_normal((160, 15)))
        counts.append(model.n_components_)
    assert counts.count(1) >= 9


def test_covariate_dependent_mixing_does_not_bias_the_ate():
    rng = np.random.default_rng(0)
    x, t = rng.standard_normal((4000, 1)), rng.random(4000) < 0.5
    y = 5 * t * (x[:, 0] > 1) + rng.standard_normal(4000)
    low, high = GMLR().fit(y, t, x).ate_interval(x)
    assert low < 0.79 < high
    with pytest.raises(InputError, match="depend on the covariates"):
        GMLR(2).fit(y, t, x).ate(x)
