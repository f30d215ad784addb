"""Each model against an independent reference: SciPy's densities, another package or the true parameters."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, norm
from sklearn.mixture import GaussianMixture

from itemix import GMLR, GMLRUC, GMR

THESIS_GMLR = {"n_components": 2, "fit_intercept": False, "shrinkage": 0}
THESIS_GMLR_UC = THESIS_GMLR | {"mixing": "shared", "adjust_measurements": False}


def test_gmr_likelihood_equals_scipy(draw):
    sample = draw("gmr")
    model = GMR(2).fit(sample.y, sample.t, sample.x)
    expected = 0
    for arm in (0, 1):
        index = [0, 1, 2 + arm]
        points = np.c_[sample.x, sample.y][sample.t == arm]
        densities = [
            multivariate_normal(mean[index], covariance[np.ix_(index, index)]).pdf(points)
            for mean, covariance in zip(model.means_, model.covariances_.data, strict=True)
        ]
        expected += np.log(model.weights_[arm] @ densities).sum()
    assert model.log_likelihood_ == pytest.approx(expected, abs=1e-6)
    assert model.covariances_.mask[:, 2, 3].all()


@pytest.mark.parametrize("params", [{}, {"mixing": "shared", "fit_intercept": False, "shrinkage": 0}])
def test_gmlr_likelihood_equals_scipy(draw, params):
    sample = draw("gmlr")
    model = GMLR(2, **params).fit(sample.y, sample.t, sample.x)
    expected = 0
    for arm in (0, 1):
        means = model.intercept_[arm] + sample.x[sample.t == arm] @ model.coef_[arm].T
        densities = norm(means, np.sqrt(model.variances_[arm])).pdf(sample.y[sample.t == arm, None])
        expected += np.log(densities @ model.weights_[arm]).sum()
    assert model.log_likelihood_ == pytest.approx(expected, abs=1e-6)


def test_gmlr_uc_likelihood_equals_scipy_with_missing_measurements(draw):
    sample = draw("gmlr_uc", n=300)
    measurements = np.where(np.random.default_rng(0).random(sample.m.shape) < 0.2, np.nan, sample.m)
    model = GMLRUC(**THESIS_GMLR_UC).fit(sample.y, sample.t, sample.x, measurements)
    expected = 0
    for x, m, y, arm in zip(sample.x, measurements, sample.y, sample.t.astype(int), strict=True):
        is_observed = np.r_[~np.isnan(m), True]
        density = 0
        for k, weight in enumerate(model.weights_[arm]):
            loadings = np.r_[model.loadings_, model.factor_effects_[arm][k]][is_observed]
            variances = np.r_[model.measurement_noise_, model.variances_[arm][k]][is_observed]
            residuals = np.r_[m, y - x @ model.coef_[arm][k]][is_observed]
            covariance = np.outer(loadings, loadings) + np.diag(variances)
            density += weight * multivariate_normal(cov=covariance).pdf(residuals)
        expected += np.log(density)
    assert model.log_likelihood_ == pytest.approx(expected, abs=1e-6)


def test_one_sample_gmr_agrees_with_scikit_learn(draw):
    sample = draw("gmr")
    points = np.c_[sample.x, sample.outcomes]
    reference = GaussianMixture(2, tol=1e-10, reg_covar=0, n_init=3, random_state=0).fit(points)
    model = GMR(2).fit(points[:, -1], X=points[:, :-1])
    assert model.log_likelihood_ == pytest.approx(reference.score(points) * len(points), abs=1e-4)
    np.testing.assert_allclose(model.means_, reference.means_[np.argsort(reference.means_[:, -1])], atol=1e-3)


def test_npreg_reaches_the_reference_maximum(public_file):
    table = pd.read_csv(public_file("NPreg.csv"))
    model = GMLR(2, shrinkage=0).fit(table.yn, X=np.c_[table.x, table.x**2])
    assert model.log_likelihood_ == pytest.approx(-642.532, abs=1e-3)


def test_gmr_recovers_its_identified_parameters(draw):
    sample = draw("gmr", n=200_000)
    model = GMR(2).fit(sample.y, sample.t, sample.x)
    assert model.converged_
    np.testing.assert_allclose(model.weights_[0], sample.design.weights, atol=0.01)
    np.testing.assert_allclose(model.means_, sample.design.means, atol=0.1)
    assert np.abs(model.covariances_ - sample.design.covariances).max() < 0.1


@pytest.mark.parametrize(
    ("model", "name"), [(GMLR(**THESIS_GMLR), "gmlr"), (GMLRUC(**THESIS_GMLR_UC), "gmlr_uc")]
)
def test_regression_mixtures_recover_their_parameters(draw, model, name):
    sample = draw(name, n=200_000)
    design = sample.design
    model.fit(sample.y, sample.t, sample.x, sample.measurements)
    assert model.converged_
    comparisons = [
        (model.weights_, design.weights),
        (model.coef_, design.slopes),
        (model.variances_, design.variances),
    ]
    if design.loadings:
        comparisons.append((model.factor_effects_, design.factor_effects))
        np.testing.assert_allclose(model.loadings_, design.loadings, atol=0.1)
        np.testing.assert_allclose(model.measurement_noise_, design.measurement_noise, atol=0.1)
    for arm in (0, 1):
        order, true_order = np.argsort(model.weights_[arm]), np.argsort(design.weights[arm])
        for estimate, truth in comparisons:
            np.testing.assert_allclose(estimate[arm][order], np.array(truth[arm])[true_order], atol=0.1)


def test_measurements_may_depend_on_x_and_have_intercepts(draw):
    sample = draw("gmlr_uc", n=5000)
    m = sample.m + 7 + sample.x @ np.arange(8).reshape(2, 4)
    model = GMLRUC(1).fit(sample.y + 3, sample.t, sample.x, m)
    np.testing.assert_allclose(model.loadings_, sample.design.loadings, atol=0.06)
    assert model.factor_fit().srmr < 0.02
    assert np.corrcoef(model.factor_scores(sample.x, m)[0], sample.m[:, 0])[0, 1] > 0.98


def test_factor_fit_detects_an_omitted_factor(draw):
    sample = draw("gmlr_uc")
    omitted_factor = np.random.default_rng(0).standard_normal((1000, 1))
    fit = GMLRUC(1).fit(sample.y, sample.t, sample.x, sample.m + omitted_factor * [0, 0, 1, 1]).factor_fit()
    assert fit.srmr > 0.08
    assert fit.p_value < 1e-6


@pytest.mark.parametrize("seed", range(3))
def test_two_close_components_among_four_are_separated(seed):
    rng = np.random.default_rng(seed)
    means = np.eye(4, 8) * 5
    means[1] = means[0] + 2 * np.eye(8)[1]
    points = means[np.arange(30_000) % 4] + rng.standard_normal((30_000, 8))
    reference = GaussianMixture(4, means_init=means, tol=1e-5, random_state=0).fit(points)
    model = GMR(4).fit(points[:, -1], X=points[:, :-1])
    assert model.log_likelihood_ > reference.score(points) * len(points) - 2
