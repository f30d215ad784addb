"""The profile-likelihood interval, against its definition and where its approximation fails."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import chi2

from itemix import HiddenTreatment

ROW_COUNT = 600


@pytest.mark.parametrize("effect", [1, 6, -6])
@pytest.mark.parametrize("share_type", ["fixed", "estimated", "per_row"])
@pytest.mark.parametrize("link", ["logit", "probit"])
def test_the_interval_matches_constrained_optimization(simulate, evaluate_naively, link, share_type, effect):
    share = np.linspace(0.1, 0.9, ROW_COUNT) if share_type == "per_row" else 0.4
    y, x = simulate(effect, row_count=ROW_COUNT, share=share, slopes=[3], intercept=-effect / 2)
    estimates_share = share_type == "estimated"
    sign = "negative" if effect < 0 and share_type != "per_row" else None
    model = HiddenTreatment(
        "estimate" if estimates_share else share, sign=sign, link=link, check_curves=False
    )
    low, high = model.fit(y, x).ate_interval()
    cutoff = chi2.ppf(0.95, 1 + estimates_share)
    directions = [1, -1] if share_type == "per_row" else [np.sign(effect)]

    def evaluate(variables):
        """Return the deviance and ATE at (theta, logit p, u), where sampling x shifts the ATE by u errors."""
        *theta, logit_share, u = variables
        propensity = expit(logit_share) if estimates_share else share
        log_likelihood, effects = evaluate_naively(np.array(theta), y, x, propensity, link)
        std_error = effects.std() / np.sqrt(ROW_COUNT)
        return 2 * (model.log_likelihood_ - log_likelihood) + u**2, effects.mean() + u * std_error

    def compute_profile_deviance(ate):
        """Return the smallest deviance that gives `ate`, over several starts."""
        direction = np.sign(ate)
        results = [
            minimize(
                lambda variables: evaluate(variables)[0] / ROW_COUNT,
                [direction * size, -direction * size / 2, 1 + size / 4, logit(start_share), 0],
                method="SLSQP",
                bounds=[sorted([0, 50 * direction]), (-50, 50), (-50, 50), (-4, 4), (-5, 5)],
                constraints={"type": "eq", "fun": lambda variables: evaluate(variables)[1] - ate},
                options={"ftol": 1e-9},
            )
            for size in (1, 6)
            for start_share in ((0.1, 0.5, 0.9) if estimates_share else (0.5,))
        ]
        return min((ROW_COUNT * result.fun for result in results if result.success), default=np.inf)

    assert not model.too_few_rows_
    assert low <= model.ate_ <= high
    for limit, outside in ((low, low - 0.03), (high, high + 0.03)):
        if limit != 0:
            assert compute_profile_deviance(limit) == pytest.approx(cutoff, abs=0.02)
        if np.sign(outside) in directions:
            assert compute_profile_deviance(outside) > cutoff
    null_fit = minimize(lambda theta: evaluate([0, *theta, 0, 0])[0], [0, 1])
    assert (low <= 0 <= high) == (null_fit.fun < cutoff)


@pytest.mark.parametrize("sign", ["positive", "negative"])
@pytest.mark.parametrize(
    "share", [0.535, "estimate", np.linspace(0.4, 0.6, 500)], ids=["fixed", "free", "row"]
)
@pytest.mark.parametrize("link", ["logit", "probit"])
def test_a_nearly_separated_fit_is_the_profile_maximum_and_inside_its_interval(link, share, sign):
    rng = np.random.default_rng(0)
    age, sex = rng.integers(10, 21, 500), rng.integers(2, size=500)
    y = rng.random(500) < np.where(age < 13, 0.01, 0.9 - 0.06 * (age - 13))
    model = HiddenTreatment(share, sign=sign, link=link, check_curves=False).fit(y, np.c_[age, sex])
    profile = model.profile()
    low, high = model.ate_interval(alpha=0.9)
    assert model.converged_
    assert model.log_likelihood_ == pytest.approx(profile.log_likelihood.max(), abs=1e-3)
    assert low < model.ate_ < high or model.ate_ == 0 in (low, high)


@pytest.mark.parametrize("has_separating_column", [False, True])
def test_weak_covariates_with_an_outcome_rate_near_the_share_give_no_effect(simulate, has_separating_column):
    for seed in range(4):
        y, x = simulate(0, seed, slopes=[0.05] * 6)
        if has_separating_column:
            is_ineligible = np.arange(len(y)) < 250
            y, x = y & ~is_ineligible, np.c_[x, is_ineligible]
        model = HiddenTreatment(0.5, check_curves=False).fit(y, x)
        assert model.ate_interval()[0] == 0
        assert not model.identified_


def test_a_deterministic_effect_is_identified_by_varying_propensities():
    rng = np.random.default_rng(0)
    propensities = rng.random(1000)
    model = HiddenTreatment(propensities).fit(rng.random(1000) < propensities)
    assert model.identified_
    assert model.ate_interval()[0] > 0.8


def test_too_few_rows_give_the_whole_range(simulate):
    for seed in range(3):
        model = HiddenTreatment(0.5).fit(*simulate(0, seed, row_count=200, slopes=[1] * 3 + [0] * 11))
        low, high = model.ate_interval()
        assert model.too_few_rows_
        assert not model.identified_
        assert low == 0
        assert high >= model.largest_ate_


def test_the_effect_is_not_identified_without_covariates(simulate):
    assert not HiddenTreatment(0.5).fit(simulate(5)[0]).identified_


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_a_nonlinear_covariate_is_not_reported_as_a_treatment(link):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(2000)
    y = rng.logistic(size=2000) < x**3
    assert HiddenTreatment(0.5, link=link, check_curves=False).fit(y, x).ate_interval()[0] > 0
    assert HiddenTreatment(0.5, link=link).fit(y, x).ate_interval()[0] == 0
