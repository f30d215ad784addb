from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import ttest_rel
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from itemix import (
    AdaptiveMixture,
    InputError,
    NotIdentifiedError,
    analyze,
    compliers_effect,
    doubly_robust_ate,
    load,
)
from itemix.inference.sensitivity import compute_robustness_values


def test_a_known_propensity_and_no_covariates_give_the_difference_in_means():
    rng = np.random.default_rng(0)
    t = np.arange(2000) % 2 == 1
    y = t + rng.standard_normal(2000)
    average, peer = doubly_robust_ate(y, t, propensity=0.5), sm.OLS(y, np.c_[t, np.ones(2000)]).fit()
    assert (average.estimate, average.std_error) == pytest.approx((peer.params[0], peer.bse[0]), abs=2e-3)


def test_weights_move_the_average_to_their_population():
    rng = np.random.default_rng(0)
    x, t = rng.random(4000) < 0.5, rng.random(4000) < 0.5
    y = 4 * t * x + rng.standard_normal(4000)
    assert doubly_robust_ate(y, t, x, sample_weight=1 + 2 * x).estimate == pytest.approx(3, abs=0.15)
    assert doubly_robust_ate(y, t, x).within(x).estimate == pytest.approx(4, abs=0.15)


def test_the_compliers_effect_is_that_of_assignment_over_the_gap_in_take_up():
    y, z, x = simulate_confounding(0, 600)
    options = {"groups": np.arange(600) // 6, "sample_weight": 1 + np.arange(600) % 3}
    effect, assignment = (
        compliers_effect(y, z, x, take_up=(0.1, 0.6), **options),
        doubly_robust_ate(y, z, x, **options),
    )
    assert (effect.estimate, effect.high) == pytest.approx((2 * assignment.estimate, 2 * assignment.high))
    with pytest.raises(InputError, match="higher among the assigned"):
        compliers_effect(y, z, take_up=(0.6, 0.1))


def test_a_confounding_category_with_many_small_levels_is_adjusted_for():
    errors = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        site = rng.integers(40, size=400)
        level = rng.standard_normal(40)[site]
        t = rng.logistic(size=400) < level
        errors.append(
            doubly_robust_ate(2 * level + t + rng.standard_normal(400), t, np.eye(40)[site]).estimate - 1
        )
    assert np.abs(errors).max() < 0.35


def test_an_arm_with_no_events_is_not_taken_as_certain():
    index = np.arange(600)
    average = doubly_robust_ate(index >= 589, index < 60)  # 0 of 60 against 11 of 540: Fisher's p is 0.61
    assert average.low < 0 < average.high


def test_a_tiny_arm_keeps_its_uncertainty():
    rng = np.random.default_rng(0)
    t = np.arange(3000) < 12
    y = t + rng.standard_normal(3000)
    assert doubly_robust_ate(y, t).std_error == pytest.approx(y[t].std(ddof=1) / np.sqrt(12), rel=0.25)


def simulate_confounding(seed, n=1500):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, 3))
    t = rng.logistic(size=n) < x[:, 0]
    return x.sum(axis=1) + t * (1 + x[:, 0]) + rng.standard_normal(n), t, x


def test_within_the_treated_is_the_effect_on_the_treated():
    y, t, x = simulate_confounding(0)
    subgroup, target = doubly_robust_ate(y, t, x).within(t), doubly_robust_ate(y, t, x, target="treated")
    assert (subgroup.estimate, subgroup.std_error) == pytest.approx((target.estimate, target.std_error))
    assert target.low < 1 + x[t, 0].mean() < target.high < target.low + 0.6
    with pytest.raises(InputError, match="at least 5"):
        doubly_robust_ate(y, t, x).within(np.arange(len(y)) == 0)


def test_without_counterparts_the_average_for_all_is_refused_and_the_treated_is_not():
    y, t, x = simulate_confounding(1)
    t = t & (x[:, 1] > 0.3)
    with pytest.raises(NotIdentifiedError, match="target 'treated'"):
        doubly_robust_ate(y, t, x)
    assert np.isfinite(doubly_robust_ate(y, t, x, target="treated").estimate)


def test_uneven_weights_give_a_nominal_interval_or_a_refusal():
    covered = []
    for seed in range(120):
        rng = np.random.default_rng(seed)
        weights = rng.lognormal(0, 3 if seed % 2 else 1.5, 200)
        with suppress(InputError):
            average = doubly_robust_ate(rng.standard_normal(200), np.arange(200) % 2, sample_weight=weights)
            covered.append(average.low < 0 < average.high)
    assert len(covered) > 40
    assert np.mean(covered) > 0.9
    with pytest.raises(InputError, match="uneven weights"):
        doubly_robust_ate(rng.standard_normal(400), np.arange(400) % 2, sample_weight=[1000] + [1] * 399)


def test_too_many_covariates_and_a_copy_of_the_outcome_are_refused():
    y, t, x = simulate_confounding(2, 100)
    with pytest.raises(InputError, match="too few to adjust"):
        doubly_robust_ate(y, t, np.random.default_rng(0).standard_normal((100, 60)))
    with pytest.raises(InputError, match="function of the covariates"):
        doubly_robust_ate(y, t, np.c_[x, 2 * y + 1])


def test_a_risk_difference_stays_within_one():
    t = np.arange(40) % 2
    assert doubly_robust_ate(np.r_[1, t[1:]], t).high <= 1


def test_the_confounding_analysis_agrees_with_doubleml():
    from doubleml import DoubleMLData, DoubleMLIRM
    from doubleml.utils import DMLDummyClassifier, DMLDummyRegressor

    y, t, x = simulate_confounding(3)
    average = doubly_robust_ate(y, t, x)
    nuisance = average.score.nuisance
    predictions = {"ml_g0": nuisance.outcome_means[:, :1], "ml_g1": nuisance.outcome_means[:, 1:]}
    predictions["ml_m"] = nuisance.assignment.clipped_propensity[:, 1:]
    peer = DoubleMLIRM(
        DoubleMLData.from_arrays(x, y, t.astype(int)),
        DMLDummyRegressor(),
        DMLDummyClassifier(),
        normalize_ipw=True,
    )
    peer.fit(external_predictions={"d": predictions}).sensitivity_analysis()
    assert average.estimate == pytest.approx(peer.coef[0], abs=1e-3)
    assert compute_robustness_values(average.score, average)[0] == pytest.approx(
        peer.sensitivity_params["rv"][0], abs=0.005
    )


@pytest.mark.parametrize("kind", ["boosting", "pipeline"])
def test_user_learners_on_the_same_folds_agree_with_doubleml(kind):
    from doubleml import DoubleMLData, DoubleMLIRM

    regressor, classifier = make_learners(kind)
    y, t, x = simulate_confounding(4, 2500)
    average = doubly_robust_ate(y, t, x, outcome_model=regressor, propensity_model=classifier)
    data = DoubleMLData.from_arrays(x, y, t.astype(int))
    peer = DoubleMLIRM(data, regressor, classifier, normalize_ipw=True, draw_sample_splitting=False)
    peer.set_sample_splitting(list(PredefinedSplit(average.folds).split())).fit()
    assert average.estimate == pytest.approx(peer.coef[0], abs=1e-8)
    assert average.std_error == pytest.approx(peer.se[0], rel=0.02)  # ours centres the weighted residuals


@pytest.mark.parametrize("kind", ["boosting", "pipeline"])
def test_user_learners_take_weights_and_stay_out_of_the_saved_model(kind, tmp_path):
    regressor, classifier = make_learners(kind)
    learners = {"outcome_model": regressor, "propensity_model": classifier}
    y, t, x = simulate_confounding(5, 500)
    weights = 1 + np.arange(500) % 2
    model = AdaptiveMixture(**learners).fit(y, t, x, sample_weight=weights)
    average = doubly_robust_ate(y, t, x, sample_weight=weights, **learners)
    assert model.ate(x, sample_weight=weights) == pytest.approx(average.estimate, abs=1e-6)
    assert average.estimate != pytest.approx(
        doubly_robust_ate(y, t, x, sample_weight=weights).estimate, abs=1e-6
    )
    table = pd.DataFrame(x, columns=list("abc")).assign(y=y, t=t)
    study = analyze(table, outcome="y", treatment="t", covariates=list("abc"), **learners)
    study.save(tmp_path / "study")
    pd.testing.assert_frame_equal(load(tmp_path / "study").predict(table), study.individuals)


def test_an_unsuitable_user_learner_is_named():
    y, t, x = simulate_confounding(5, 200)
    with pytest.raises(InputError, match="propensity_model must be a classifier"):
        doubly_robust_ate(y, t, x, propensity_model=Ridge())
    with pytest.raises(InputError, match="outcome_model must be"):
        doubly_robust_ate(y, t, x, outcome_model="ridge")


def make_learners(kind):
    if kind == "pipeline":
        return make_pipeline(StandardScaler(), Ridge()), make_pipeline(StandardScaler(), LogisticRegression())
    options = {"max_iter": 15, "max_depth": 3, "random_state": 0}
    return HistGradientBoostingRegressor(**options), HistGradientBoostingClassifier(**options)


def test_rows_with_zero_weight_are_as_if_absent():
    y, t, x = simulate_confounding(6, 600)
    has_weight = np.arange(600) % 2 == 0
    weighted = doubly_robust_ate(y, t, x, sample_weight=has_weight)
    subset = doubly_robust_ate(y[has_weight], t[has_weight], x[has_weight])
    assert (weighted.estimate, weighted.std_error) == pytest.approx((subset.estimate, subset.std_error))
    assert weighted.within(x[:, 0] > 0) == subset.within(x[has_weight, 0] > 0)


def test_a_large_table_of_repeated_rows_is_subsampled_without_bias():
    rng = np.random.default_rng(0)
    x, t = rng.integers(3, size=(60_000, 2)), rng.integers(2, size=60_000)
    y = rng.random(60_000) < 0.1 + 0.05 * t * x[:, 0]
    model = AdaptiveMixture().fit(y, t, x)
    assert model.effect([[0, 1], [1, 1], [2, 1]]) == pytest.approx([0, 0.05, 0.1], abs=0.015)


def test_matched_pairs_give_the_paired_t_test():
    rng = np.random.default_rng(0)
    pairs, t = np.repeat(np.arange(40), 2), np.tile([0, 1], 40)
    y = 5 * rng.standard_normal(40)[pairs] + t + rng.standard_normal(80)
    average = doubly_robust_ate(
        y, t, strata=pairs, outcome_model=DummyRegressor(strategy="constant", constant=0)
    )
    peer = ttest_rel(y[1::2], y[::2]).confidence_interval()
    assert (average.low, average.high) == pytest.approx(peer, abs=0.01)
