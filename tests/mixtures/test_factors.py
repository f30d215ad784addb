import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import multivariate_normal

from itemix import GMLRUC, AdaptiveMixture
from itemix.metrics import compute_coverage

TWO_FACTOR_LOADINGS = np.array([[1, 0.8, 0.7, 0.2, 0, 0], [0, 0.2, 0, 0.9, 0.8, 0.7]])


def simulate_selection(seed, selection, row_count=1000):
    """Return y, t, x and m with an effect of 1, where t depends on the "factor" or the "measurements"."""
    rng = np.random.default_rng(seed)
    loadings = np.array([1, 0.8, 0.7, 0.6])
    x = rng.standard_normal((row_count, 2))
    factor = rng.standard_normal(row_count)
    m = np.outer(factor, loadings) + 1.2 * rng.standard_normal((row_count, 4))
    logit = 1.5 * factor if selection == "factor" else 0.35 * m @ loadings
    t = rng.random(row_count) < expit(logit + 0.3 * x[:, 0])
    return x @ [1, 0.5] + 2 * factor + t + rng.standard_normal(row_count), t, x, m


def test_two_factors_agree_with_lavaan(project_root):
    table = pd.read_csv(project_root / "tests/fixtures/r/two_factors.csv")
    reference = pd.read_csv(project_root / "tests/fixtures/r/two_factors_lavaan.csv")
    model = GMLRUC(1, n_factors=2, shrinkage=0).fit(table.y, M=table.drop(columns="y"))
    loadings = np.vstack([model.loadings_, model.factor_effects_[0]])
    covariance = loadings @ loadings.T + np.diag(np.r_[model.measurement_noise_, model.variances_[0]])
    np.testing.assert_allclose(covariance, reference.iloc[:, :-1], atol=0.003)
    assert model.log_likelihood_ == pytest.approx(reference.log_likelihood[0], abs=0.01)
    assert model.log_likelihood_ == pytest.approx(
        multivariate_normal(table.mean(), covariance).logpdf(table).sum(), abs=1e-4
    )


@pytest.mark.parametrize("factor_count", [1, 2])
def test_bic_selects_the_factor_count_and_prediction_intervals_cover(factor_count):
    rng = np.random.default_rng(0)
    x, t = rng.standard_normal((3000, 2)), rng.random(3000) < 0.5
    factors = rng.standard_normal((3000, factor_count))
    m = factors @ TWO_FACTOR_LOADINGS[:factor_count] + 0.5 * rng.standard_normal((3000, 6))
    y0 = x[:, 0] + factors.sum(axis=1) + rng.standard_normal(3000)
    y1 = 1 + x[:, 1] + 2 * factors[:, -1] + rng.standard_normal(3000)
    model = GMLRUC(n_factors="auto").fit(np.where(t, y1, y0), t, x, m)
    assert model.n_factors_ == factor_count
    assert 0.87 < compute_coverage(model.effect_distribution(x, m).interval(0.9), y1 - y0) < 0.94


@pytest.mark.parametrize("estimator", [GMLRUC, AdaptiveMixture])
@pytest.mark.parametrize("true_selection", ["factor", "measurements"])
def test_ate_is_unbiased_only_under_the_true_selection_assumption(estimator, true_selection):
    samples = [simulate_selection(seed, true_selection) for seed in range(4)]
    for selection in ("factor", "measurements"):
        estimates = [estimator(1, selection=selection).fit(y, t, x, m).ate(x, m) for y, t, x, m in samples]
        bias = abs(np.mean(estimates) - 1)
        assert bias < 0.2 if selection == true_selection else bias > 0.6
