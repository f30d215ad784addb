import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

from itemix import AdaptiveMixture, NotIdentifiedError
from itemix.metrics import compute_coverage, compute_root_pehe


def simulate_nonlinear_effect(seed, row_count=1000):
    """Return y, t, x and tau of Nie and Wager's (2021) setup B."""
    rng = np.random.default_rng(seed)
    x, t = rng.standard_normal((row_count, 6)), rng.integers(2, size=row_count)
    tau = x[:, 0] + np.logaddexp(0, x[:, 1])
    baseline = np.maximum(x[:, 0] + x[:, 1], x[:, 2]).clip(0) + (x[:, 3] + x[:, 4]).clip(0)
    return baseline + (t - 0.5) * tau + rng.standard_normal(row_count), t, x, tau


def test_a_nonlinear_effect_is_learnt_and_covered():
    y, t, x, tau = simulate_nonlinear_effect(7)
    model = AdaptiveMixture().fit(y, t, x)
    assert compute_root_pehe(model.effect(x), tau) < 0.4 * tau.std()
    assert compute_coverage(model.effect_interval(x), tau) > 0.85
    assert model.ate(x) == pytest.approx(model.average_.estimate, abs=1e-6)
    assert model.ate_interval(x[::-1]) == pytest.approx((model.average_.low, model.average_.high), abs=1e-3)


def test_an_average_over_another_population_moves_and_covers():
    rng = np.random.default_rng(0)
    factor, t = rng.standard_normal(1500), rng.integers(2, size=1500)
    m = factor[:, None] + 0.3 * rng.standard_normal((1500, 3))
    model = AdaptiveMixture().fit(factor + t * (1 + 2 * factor) + rng.standard_normal(1500), t, M=m)
    low, high = model.ate_interval(M=m + 1.5)
    assert 3 < low < 1 + 2 * 1.5 * 0.97 < high < 4.8


def test_an_effect_is_never_beyond_the_range_of_the_outcome(public_file):
    x, data = (pd.read_csv(public_file(f"acic2017/{name}.csv.gz")) for name in ("x", "setting_26"))
    assert np.abs(AdaptiveMixture().fit(data.y, data.t, x).effect(x)).max() <= np.ptp(data.y)


def test_results_scale_with_a_positive_outcome():
    rng = np.random.default_rng(0)
    x, t = rng.standard_normal((600, 1)), rng.integers(2, size=600)
    y = np.exp(0.3 * x[:, 0] + 0.3 * t + 0.2 * rng.standard_normal(600))
    factor = 0.99 / y.max()
    original, rescaled = (
        AdaptiveMixture().fit(y * scale, t, x).effect_distribution(x).outcome(1) for scale in (1, factor)
    )
    np.testing.assert_allclose(rescaled.ppf(0.999), factor * original.ppf(0.999), rtol=1e-4)


def test_rho_stays_unspecified_with_measurements(draw):
    sample = draw("gmlr_uc")
    distribution = (
        AdaptiveMixture().fit(sample.y, sample.t, sample.x, sample.m).effect_distribution(sample.x, sample.m)
    )
    assert "rho" in distribution.unspecified_parameters


def test_on_401k_the_effects_average_to_the_headline_overall_and_by_income(real):
    table = real("wooldridge", "k401ksubs")
    x = table[["inc", "marr", "male", "age", "fsize", "pira"]]
    model = AdaptiveMixture().fit(table.nettfa, table.e401k, x)
    effects, tertiles = model.effect(x), pd.qcut(table.inc, 3, labels=False)
    assert effects.mean() == pytest.approx(model.average_.estimate, rel=0.01)
    for tertile in range(3):
        subgroup = model.average_.within(tertiles == tertile)
        assert subgroup.low < effects[tertiles == tertile].mean() < subgroup.high


@pytest.mark.parametrize(
    ("source", "outcome", "treatment", "covariates"),
    [
        (("causaldata", "nsw_mixtape"), "re78", "treat", ["age", "educ", "re74", "re75"]),
        (("MASS", "epil"), "y", "trt", ["base", "age", "period"]),
    ],
)
def test_no_result_is_impossible_for_an_outcome_that_stops_at_zero(
    real, source, outcome, treatment, covariates
):
    table = real(*source)
    y, x, t = table[outcome].to_numpy(), table[covariates], pd.factorize(table[treatment], sort=True)[0] == 1
    distribution = AdaptiveMixture().fit(y, t, x).effect_distribution(x, None, y, t)
    low, high = distribution.interval()
    assert (high[t] <= y[t]).all()
    assert (low[~t] >= -y[~t]).all()
    assert distribution.prob_benefit_range()[1][t & (y == 0)].max() == 0
    assert min(distribution.outcome(arm).ppf(0.01).min() for arm in (0, 1)) >= 0


def test_bounds_hold_where_everyone_gains():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x, t = rng.standard_normal((400, 1)), np.arange(400) % 2
        model = AdaptiveMixture().fit(x[:, 0] + t + rng.standard_normal(400), t, x)
        assert model.prob_benefit_bounds(x)[1].mean() > 0.99


def test_rows_without_a_counterpart_are_flagged_and_not_averaged():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2000, 1))
    t = (x[:, 0] > 0) & (rng.random(2000) < 0.5)
    model = AdaptiveMixture().fit(x[:, 0] + t + rng.standard_normal(2000), t, x)
    assert model.has_counterpart([[-2], [1]]).tolist() == [False, True]
    low, high = model.effect_interval([[-2], [1]])
    assert high[0] - low[0] > 10 * (high[1] - low[1])
    assert model.ate(x, subset=t) == pytest.approx(1, abs=0.2)
    with pytest.raises(NotIdentifiedError):
        model.ate(x)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_heterogeneous", [True, False])
def test_econmls_validation_detects_only_real_heterogeneity(is_heterogeneous):
    from econml.validate import DRTester

    (y, t, x, tau), (test_y, test_t, test_x, test_tau) = map(simulate_nonlinear_effect, (0, 1))
    if not is_heterogeneous:
        y, test_y = y + (t - 0.5) * (1 - tau), test_y + (test_t - 0.5) * (1 - test_tau)
    model = AdaptiveMixture().fit(y, t, x)
    tester = DRTester(model_regression=LinearRegression(), model_propensity=LogisticRegression(), cate=model)
    p_value = tester.fit_nuisance(test_x, test_t, test_y).evaluate_blp(test_x, x).pvals[0]
    assert (p_value < 0.01) == is_heterogeneous


@pytest.mark.parametrize(
    ("shape", "limits"),
    [(np.exp, (0, np.inf)), (lambda y: -np.exp(y), (-np.inf, 0)), (expit, (0, 1)), (lambda y: y > 0, (0, 1))],
)
def test_no_outcome_passes_its_limits_and_nobody_clearly_goes_the_wrong_way(shape, limits):
    rng = np.random.default_rng(3)
    x, t = rng.standard_normal((1000, 2)), rng.random(1000) < 0.5
    model = AdaptiveMixture().fit(shape(x[:, 0] + t + rng.standard_normal(1000)), t, x)
    for arm in (0, 1):
        outcome = model.effect_distribution(x).outcome(arm)
        assert limits[0] <= outcome.ppf(0.01).min() <= outcome.ppf(0.99).max() <= limits[1]
    assert (np.sign(model.ate(x)) * np.array(model.effect_interval(x))).max(axis=0).min() > 0
    assert model.ate(x) == pytest.approx(model.average_.estimate, rel=0.01)
