"""The conventions that all effect estimators share: averaging rules, scikit-learn's API and EconML's."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn import config_context
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from itemix import GMLR, GMLRUC, GMR, AdaptiveMixture, InputError

ESTIMATORS = [GMR, GMLR, GMLRUC, AdaptiveMixture]


def simulate_trial(seed=0, row_count=600):
    """Return y, t, x and m of a trial with tau(x) = 1 + 2 x_1 and unit error variance given the factor."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((row_count, 2))
    t = rng.integers(2, size=row_count)
    factor = rng.standard_normal(row_count)
    m = factor[:, None] + 0.5 * rng.standard_normal((row_count, 3))
    y = x[:, 1] + 0.3 * factor + t * (1 + 2 * x[:, 0]) + rng.standard_normal(row_count)
    return y, t, x, m


def fit_trial(estimator, **fit_params):
    y, t, x, m = simulate_trial()
    return estimator(1).fit(y, t, x, m if estimator is GMLRUC else None, **fit_params)


@pytest.fixture(scope="module", params=ESTIMATORS)
def model(request):
    return fit_trial(request.param)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_ate_uses_exactly_the_rows_and_weights_passed(estimator):
    _, _, x, _ = simulate_trial()
    weights = np.exp(x[:, 0] / 2)
    model = fit_trial(estimator, sample_weight=weights)
    effects = model.effect(x)
    for row_index in (slice(None), slice(None, None, -1), slice(500)):
        expected = np.average(effects[row_index], weights=weights[row_index])
        assert model.ate(x[row_index], sample_weight=weights[row_index]) == pytest.approx(expected)
        for method in (model.ate, model.ate_interval):
            with pytest.raises(InputError, match="sample_weight=1"):
                method(x[row_index])
    assert model.ate(x, sample_weight=1) == pytest.approx(effects.mean())
    with pytest.raises(InputError, match="sample_weight"):
        model.ate(x, sample_weight=-1)


def test_weights_are_optional_where_they_cannot_change_the_average():
    y, t, x, _ = simulate_trial()
    weights = np.exp(x[:, 0] / 2)
    constant_effect = GMLR(1).fit(y, t, sample_weight=weights)
    assert constant_effect.ate() == pytest.approx(constant_effect.ate(sample_weight=weights))
    equal_weights = GMLR(1).fit(y, t, x, sample_weight=np.full(len(y), 3))
    assert equal_weights.ate(x) == pytest.approx(equal_weights.effect(x).mean())


@pytest.mark.parametrize("estimator", [GMLRUC, AdaptiveMixture])
def test_new_measurements_of_the_training_length_are_new_rows(estimator):
    y, t, _, m = simulate_trial()
    model = estimator(1).fit(y + 2 * t * m.mean(axis=1), t, M=m)
    same_length = model.ate_interval(M=m + 1.5)
    np.testing.assert_allclose(same_length, model.ate_interval(M=m[:-1] + 1.5), atol=0.02)
    assert same_length[0] > model.ate(M=m) + 1


@pytest.mark.parametrize("estimator", [GMLR, AdaptiveMixture])
def test_design_effect_replaces_omitted_groups(estimator):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 15)
    x = rng.standard_normal((60, 1))[groups]
    t = rng.integers(2, size=len(x))
    model = estimator(1).fit(3 * t * x[:, 0] + rng.standard_normal(len(x)), t, x, groups=groups)
    clustered = model.ate_interval(x, groups=groups)
    np.testing.assert_allclose(model.ate_interval(x[::-1]), clustered)
    if estimator is GMLR:  # AdaptiveMixture never goes below its doubly robust interval
        assert np.ptp(model.ate_interval(x, groups=np.arange(len(x)))) < 0.95 * np.ptp(clustered)


def test_effect_on_the_treated_needs_the_arms_under_selection_on_the_factor():
    rng = np.random.default_rng(0)
    factor = rng.standard_normal(8000)
    m = factor[:, None] + 1.2 * rng.standard_normal((8000, 4))
    t = rng.random(8000) < expit(1.5 * factor)
    effects = 1 + 2 * factor
    model = GMLRUC(1, selection="factor").fit(factor + t * effects + rng.standard_normal(8000), t, M=m)
    low, high = model.ate_interval(M=m, subset=t, T=t)
    assert low < effects[t].mean() < high
    assert model.ate(M=m[::-1], subset=t[::-1], T=t[::-1]) == pytest.approx(effects[t].mean(), abs=0.12)
    assert model.effect(M=m)[t].mean() < low  # the bias from ignoring the arms
    with pytest.raises(InputError, match="Pass T="):
        model.ate(M=m, subset=t)


def test_score_is_close_to_the_true_log_density(model):
    y, t, x, _ = simulate_trial(seed=1, row_count=2000)
    log_density = norm(x[:, 1] + t * (1 + 2 * x[:, 0]), np.hypot(1, 0.3)).logpdf(y)
    assert model.score(y, t, x) == pytest.approx(log_density.mean(), abs=0.03)
    assert model.score(y, t, x, sample_weight=t) == pytest.approx(
        model.score(y[t == 1], t[t == 1], x[t == 1])
    )
    assert np.isfinite(model.score(y + 1000, t, x))
    with pytest.raises(InputError, match="Pass T"):
        model.score(y, X=x)


def test_training_score_is_the_mean_log_likelihood():
    y, t, x, _ = simulate_trial()
    for treatment in (t, None):
        model = GMLR(2).fit(y, treatment, x)
        assert model.score(y, treatment, x) == pytest.approx(model.log_likelihood_ / len(y))
    with pytest.raises(InputError, match="without a treatment"):
        model.score(y, t, x)


@pytest.mark.parametrize(
    "transform",
    [
        lambda y: 1.0 * (y > 0),
        lambda y: np.floor(np.exp(y / 3)),
        lambda y: np.maximum(y, 0),
        expit,
        lambda y: np.exp(y / 3),
    ],
    ids=["binary", "count", "zero-inflated", "proportion", "skewed"],
)
def test_score_of_a_non_normal_outcome_is_finite_and_rewards_informative_covariates(transform):
    y, t, x, _ = simulate_trial()
    test_y, test_t, test_x, _ = simulate_trial(seed=1)
    with_covariates = (
        AdaptiveMixture().fit(transform(y / 2), t, x).score(transform(test_y / 2), test_t, test_x)
    )
    without_covariates = AdaptiveMixture().fit(transform(y / 2), t).score(transform(test_y / 2), test_t)
    assert -np.inf < without_covariates < with_covariates


@pytest.mark.parametrize(
    "make_target",
    [
        lambda y, t: np.column_stack([y, t]),
        lambda y, t: np.column_stack([y, t]).tolist(),
        lambda y, t: pd.DataFrame({"y": y, "t": np.where(t, "treated", "control")}),
        lambda y, t: pl.DataFrame({"y": y, "t": t}),
    ],
    ids=["array", "list", "pandas", "polars"],
)
def test_two_column_target_equals_separate_arguments(make_target):
    y, t, x, _ = simulate_trial()
    target = make_target(y, t)
    assert GMLR(1).fit(x, target).score(x, target) == pytest.approx(GMLR(1).fit(y, t, x).score(y, t, x))
    with pytest.raises(InputError, match="X cannot be passed again"):
        GMLR(1).fit(y, target, x)


@pytest.mark.parametrize("estimator", [GMR, GMLR, AdaptiveMixture])
def test_grid_search_selects_two_classes_in_either_argument_order(estimator):
    y, t, x, _ = simulate_trial()
    y += 15 * (np.arange(len(y)) % 2)
    search = GridSearchCV(estimator(n_init=3), {"n_components": [1, 2]}, cv=2, error_score="raise")
    assert search.fit(y, t).best_params_ == {"n_components": 2}
    assert search.fit(x, np.column_stack([y, t])).best_params_ == {"n_components": 2}
    assert search.best_estimator_.n_features_in_ == 2


def test_cross_validation_routes_measurements_to_fit_and_score():
    y, t, x, m = simulate_trial()
    target = np.column_stack([y, t])
    folds = [
        (GMLRUC(1).fit(y[train], t[train], x[train], m[train]), test) for train, test in KFold(2).split(x)
    ]
    np.testing.assert_allclose(
        cross_val_score(GMLRUC(1), x, target, cv=2, params={"M": m}),
        [model.score(y[test], t[test], x[test]) for model, test in folds],
    )
    with config_context(enable_metadata_routing=True):
        routed = GMLRUC(1).set_fit_request(M=True).set_score_request(M=True)
        np.testing.assert_allclose(
            cross_val_score(routed, x, target, cv=2, params={"M": m}),
            [model.score(y[test], t[test], x[test], m[test]) for model, test in folds],
        )


def test_an_estimator_ends_a_pipeline():
    y, t, x, _ = simulate_trial()
    target = np.column_stack([y, t])
    pipeline = make_pipeline(StandardScaler(), GMLR(1)).fit(x, target)
    assert pipeline.score(x, target) == pytest.approx(GMLR(1).fit(y, t, x).score(y, t, x))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_tags_describe_the_accepted_inputs(estimator):
    y, t, x, m = simulate_trial()
    m = m if estimator is GMLRUC else None
    frame = pd.DataFrame({"number": np.where(x[:, 1] > 1, np.nan, x[:, 0]), "text": ["a", "b"] * 300})
    tags = get_tags(estimator())
    assert tags.input_tags.allow_nan and tags.input_tags.string and tags.input_tags.categorical
    assert np.isfinite(estimator(1).fit(y, t, frame, m).score(y, t, frame, m))
    if tags.target_tags.required:
        with pytest.raises(InputError, match="treatment T"):
            estimator(1).fit(y, None, x, m)
    else:
        assert estimator(1).fit(y, None, x, m).arm_components_ == (1,)


def test_fitting_and_predicting_do_not_import_econml():
    code = (
        "import sys, numpy as np, itemix; y = np.random.default_rng(0).normal(size=100)\n"
        "for name in ('GMLR', 'AdaptiveMixture'):\n"
        "    getattr(itemix, name)(1).fit(y, np.arange(100) % 2).const_marginal_effect()\n"
        "print(*sys.modules)"
    )
    assert "econml" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_rscorer_scores_selects_and_ensembles(model):
    from econml.score import RScorer

    y, t, x, _ = simulate_trial(seed=1)
    scorer = RScorer(
        model_y=LinearRegression(), model_t=LogisticRegression(), discrete_treatment=True, random_state=0
    ).fit(y, t, X=x)
    reversed_model = GMLR(1).fit(y, 1 - t, x)
    assert scorer.score(model) > 0.3
    assert scorer.best_model([reversed_model, model])[0] is model
    ensemble, ensemble_score = scorer.ensemble([reversed_model, model])
    assert ensemble_score == pytest.approx(scorer.score(model))
    np.testing.assert_allclose(ensemble.effect(x), model.effect(x))
    np.testing.assert_allclose(ensemble.marginal_effect(t, x), model.effect(x))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_tree_interpreters_report_the_ate_interval_of_each_leaf(estimator):
    from econml.cate_interpreter import SingleTreeCateInterpreter, SingleTreePolicyInterpreter

    _, _, x, _ = simulate_trial()
    model = fit_trial(estimator, sample_weight=np.exp(x[:, 1] / 4), groups=np.arange(len(x)) // 3)
    options = {"include_model_uncertainty": True, "uncertainty_level": 0.1, "max_depth": 1}
    for interpreter in (
        SingleTreeCateInterpreter(**options),
        SingleTreePolicyInterpreter(**options),
        SingleTreePolicyInterpreter(risk_level=0.05, **options),
    ):
        tree = interpreter.interpret(model, x).tree_model_.tree_
        assert tree.feature[0] == 0
        leaf_x = x[x[:, 0] <= tree.threshold[0]]
        assert interpreter.node_dict_[1]["mean"] == pytest.approx(model.ate(leaf_x, sample_weight=1))
        assert interpreter.node_dict_[1]["ci"] == model.ate_interval(leaf_x, alpha=0.1, sample_weight=1)
        assert "CATE" in interpreter.export_graphviz()


def test_a_leaf_outside_common_support_has_an_unbounded_interval():
    y, t, x, _ = simulate_trial(row_count=2000)
    model = AdaptiveMixture().fit(y, t * (x[:, 0] > 0), x)
    assert model.const_marginal_ate_inference(x[x[:, 0] < -1]).conf_int_mean() == (-np.inf, np.inf)
