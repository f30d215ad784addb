"""The fit of HiddenTreatment, its EM and its scikit-learn interface."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils import get_tags

from itemix import HiddenTreatment, InputError


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_the_fit_maximizes_a_naive_likelihood(simulate, evaluate_naively, link):
    y, x = simulate(5)

    def compute_loss(theta):
        return -evaluate_naively(theta, y, x, 0.5, link)[0]

    model = HiddenTreatment(0.5, link=link, check_curves=False).fit(y, x)
    theta = np.r_[model.theta_0_, model.intercept_, model.coef_]
    assert model.log_likelihood_ == pytest.approx(-compute_loss(theta))
    assert minimize(compute_loss, 0.8 * theta).fun > compute_loss(theta) - 1e-4


@pytest.mark.parametrize("effect", [0, 2, 5, 10])
def test_the_direct_fit_is_at_least_as_good_as_em(simulate, effect):
    for seed in range(3):
        y, x = simulate(effect, seed)
        direct, em = (HiddenTreatment(0.5, method=method).fit(y, x) for method in ("direct", "em"))
        assert direct.log_likelihood_ > em.log_likelihood_ - 1e-4


@pytest.mark.parametrize("effect", [0, 1, 3, 10])
def test_the_ate_of_em_is_insensitive_to_tol(simulate, effect):
    for seed in range(2):
        y, x = simulate(effect, seed)
        models = [HiddenTreatment(0.5, method="em", tol=tol, random_state=seed) for tol in (1e-4, 1e-6)]
        assert models[0].fit(y, x).ate_ == pytest.approx(models[1].fit(y, x).ate_, abs=0.05)


def test_the_share_is_estimated(simulate):
    y, x = simulate(5, row_count=40_000, share=0.3)
    predictor = 3 * x[:, 0]  # distributed as the true predictor, whose slopes have norm 3
    model = HiddenTreatment("estimate").fit(y, x)
    assert model.treated_share_ == pytest.approx(0.3, abs=0.03)
    assert model.ate_ == pytest.approx(np.mean(expit(predictor + 5) - expit(predictor)), abs=0.03)
    assert model.identified_


def test_a_negative_effect_is_a_positive_effect_on_the_complement(simulate):
    y, x = simulate(5)
    positive = HiddenTreatment(0.5).fit(y, x)
    negative = HiddenTreatment(0.5, sign="negative").fit(~y, x)
    np.testing.assert_allclose(negative.ate_interval(), -np.flip(positive.ate_interval()))
    np.testing.assert_allclose(negative.predict_proba(~y, x), positive.predict_proba(y, x))


def test_collinear_columns_do_not_change_the_fit(simulate):
    y, x = simulate(5)
    expected = HiddenTreatment(0.5).fit(y, x).ate_
    assert HiddenTreatment(0.5).fit(y, np.c_[x, 2 * x, np.ones(len(y))]).ate_ == pytest.approx(expected)


def test_a_separating_column_gives_a_converged_fit_inside_its_interval(simulate):
    y, x = simulate(5)
    model = HiddenTreatment(0.5).fit(y, np.c_[x, ~y & (x[:, 0] < -1)])
    low, high = model.ate_interval()
    assert model.converged_
    assert 0 <= low <= model.ate_ < high < 1


def test_a_continuous_outcome_is_rejected(simulate):
    with pytest.raises(InputError, match="skewed noise"):
        HiddenTreatment(0.5).fit(simulate(5)[1][:, 0])


def test_the_search_passes_a_local_maximum_at_zero(evaluate_naively):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((3000, 1))
    y = rng.logistic(size=3000) < (x + x**2 - 1)[:, 0]
    model = HiddenTreatment(0.5, check_curves=False).fit(y, x)
    results = [
        minimize(lambda theta: -evaluate_naively(theta, y, x, 0.5, "logit")[0], [size, intercept, 1])
        for size in (1, 20)
        for intercept in (0, -size / 2, -size)
    ]
    assert model.log_likelihood_ > -min(result.fun for result in results if result.x[0] >= 0) - 1e-3


@pytest.mark.parametrize("effect", [1, -1])
def test_varying_propensities_identify_the_effect_and_its_sign(simulate, evaluate_naively, effect):
    propensities = np.linspace(0, 1, 4000)
    y, x = simulate(effect, row_count=4000, share=propensities, slopes=[1])
    model = HiddenTreatment(propensities).fit(y, x)
    expected = minimize(
        lambda theta: -evaluate_naively(theta, y, x, propensities, "logit")[0], [effect, 0, 1]
    )
    assert (model.theta_0_, model.log_likelihood_) == pytest.approx((expected.x[0], -expected.fun), abs=1e-3)
    np.testing.assert_array_equal(np.sign(model.ate_interval()), effect)
    with pytest.raises(InputError, match="Pass treated_share"):
        model.predict_proba(y[:5], x[:5])


@pytest.mark.parametrize("new_share", [None, 0.2])
@pytest.mark.parametrize("link", ["logit", "probit"])
def test_score_is_the_mean_log_likelihood(simulate, evaluate_naively, link, new_share):
    model = HiddenTreatment(0.4, sign="negative", link=link, check_curves=False).fit(*simulate(-5, share=0.4))
    y, x = simulate(-5, seed=1, row_count=200)
    theta = np.r_[model.theta_0_, model.intercept_, model.coef_]
    expected = evaluate_naively(theta, y, x, new_share or 0.4, link)[0] / len(y)
    assert model.score(y, x, new_share) == pytest.approx(expected)


def test_grid_search_selects_the_true_share(simulate):
    y, x = simulate(8, row_count=2000, share=0.3, slopes=[3], intercept=-4)
    model = HiddenTreatment(0.5, check_curves=False)
    search = GridSearchCV(model, {"treated_share": [0.7, 0.3]}, cv=2, error_score="raise").fit(y, x)
    model.set_params(treated_share=0.3)
    scores = [model.fit(y[train], x[train]).score(y[test], x[test]) for train, test in KFold(2).split(y)]
    assert search.best_params_ == {"treated_share": 0.3}
    assert search.best_score_ == pytest.approx(np.mean(scores))


def test_tags_describe_a_vector_input_and_an_optional_matrix_target():
    tags = get_tags(HiddenTreatment(0.5))
    assert tags.estimator_type is None
    assert tags.input_tags.one_d_array
    assert tags.target_tags.multi_output
    assert not tags.target_tags.required
