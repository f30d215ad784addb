"""Ordinary studies with a known answer. Each gives it once here, and in 90% of 200 samples with -m slow."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from itemix import InputError, analyze
from itemix.analysis.hidden import analyze_hidden

REPLICATION_COUNT = 200
MIN_SUCCESS_RATE = 0.9
# A test at 5% rejects in more than 16 of 200 samples with a probability of 2.4%.
MIN_NON_REJECTION_RATE = 0.92


def simulate_trial(rng, row_count):
    return pd.DataFrame(
        {
            "x": rng.normal(size=row_count),
            "t": rng.integers(2, size=row_count),
            "y": rng.normal(size=row_count),
        }
    )


def run_analysis(table, covariates=("x",), **options):
    return analyze(table, outcome="y", treatment="t", covariates=list(covariates), **options)


def covers(interval, truth):
    return interval["low"] <= truth <= interval["high"]


def bounds_cover(study, truth):
    attrition = study.summary["attrition"]
    return attrition["bound_low"] is not None and attrition["bound_low"] <= truth <= attrition["bound_high"]


def simulate_sites(rng, site_count, site_size):
    """Sites with a high mean outcome treat three times as many. There is no effect."""
    table = simulate_trial(rng, site_count * site_size).assign(site=lambda frame: frame.index // site_size)
    site_means = rng.normal(size=site_count)[table.site]
    t = rng.random(len(table)) < np.where(site_means > 0, 0.75, 0.25)
    return table.assign(t=t, y=2 * site_means + table.x + table.y)


def censor_times(table, times, censoring_times):
    return table.assign(y=np.minimum(times, censoring_times), event=(times <= censoring_times).astype(int))


def check_untreated_group(rng):
    table = simulate_trial(rng, 1000).assign(flag=rng.random(1000) < 0.15)
    table["t"] *= ~table.flag
    study = run_analysis(table.assign(y=table.y + table.t), ["x", "flag"], higher_is_better=True)
    is_empty = study.individuals[["effect", "treat"]].isna().all(axis=1)
    is_named = "“flag”" in study.summary["answer"] and study.summary["target"] == "common_support"
    return covers(study.summary["ate"], 1) and is_empty.equals(table.flag) and is_named


def check_outcome_missing_in_a_region(rng):
    table = simulate_trial(rng, 1000)
    study = run_analysis(table.assign(y=(table.y + table.t).mask(table.x > 0.5)))
    description, _, threshold = study.summary["population"]["description"].rpartition(" ")
    is_named = description == "those whose “x” is at most" and abs(float(threshold) - 0.5) < 0.06
    return covers(study.summary["ate"], 1) and is_named


def check_site_with_short_follow_up(rng):
    table = simulate_trial(rng, 800).assign(site=rng.choice(["long", "short"], 800))
    censoring_times = rng.uniform(0, np.where(table.site == "short", 6, 40))
    table = censor_times(table, rng.exponential(8 + 6 * table.t), censoring_times)
    study = run_analysis(table, ["site"], observed="event", horizon=15)
    truth = 14 * (1 - np.exp(-15 / 14)) - 8 * (1 - np.exp(-15 / 8))
    is_empty = study.individuals.effect.isna()
    return covers(study.summary["ate"], truth) and is_empty.equals(table.site == "short")


def check_late_entry(rng):
    table = simulate_trial(rng, 800).assign(late=rng.random(800) < 0.4)
    censoring_times = rng.uniform(0, np.where(table.late, 3, 25))
    table = censor_times(table, rng.exponential(5 + 3 * table.t), censoring_times)
    return not run_analysis(table, ["x", "late"], observed="event", horizon=8).summary["heterogeneity"][
        "found"
    ]


def check_sites_as_clusters(rng):
    study = run_analysis(simulate_sites(rng, 20, 100), ["site", "x"], categorical="site", cluster="site")
    return covers(study.summary["ate"], 0)


def check_integer_coded_sites(rng):
    return covers(run_analysis(simulate_sites(rng, 30, 60), ["site", "x"]).summary["ate"], 0)


def check_assignment_by_site(rng):
    table = simulate_trial(rng, 900).assign(site=lambda frame: frame.index // 30)
    table = table.assign(t=rng.permutation(30)[table.site] % 2, y=table.y + rng.normal(size=30)[table.site])
    summary = run_analysis(table, ["site", "x"], categorical="site", propensity=0.5).summary
    return covers(summary["ate"], 0) and summary["clustered_by"] == "site"


def check_strata(rng):
    table = simulate_trial(rng, 600).assign(block=lambda frame: frame.index // 4)
    block_means = rng.normal(size=150)[table.block]
    rank = pd.Series(rng.random(600)).groupby(table.block).rank()
    table = table.assign(t=rank <= np.where(block_means > 0, 3, 1), y=table.y + 2 * block_means)
    average = run_analysis(table, strata="block").summary["ate"]
    return covers(average, 0) and average["std_error"] < 0.13  # it is 0.2 if the blocks are ignored


def check_nonlinear_assignment_with_hidden_take_up(rng):
    table = simulate_trial(rng, 1500)
    table = table.assign(t=rng.random(1500) < np.where(table.x.abs() > 1, 0.75, 0.25), y=table.y + table.x**2)
    study = analyze_hidden(table, outcome="y", assignment="t", take_up=[0, 0.6], covariates="x")
    return covers(study.summary["compliers_effect"], 0)


def check_attrition_in_a_noisy_subgroup(rng):
    table = simulate_trial(rng, 2000).assign(noisy=rng.random(2000) < 0.2)
    is_lost = table.noisy & (table.t == 0) & (table.y < 0.84)
    return bounds_cover(
        run_analysis(table.assign(y=(table.y * (1 + 2 * table.noisy)).mask(is_lost)), ["noisy"]), 0
    )


def check_attrition_among_heavy_weights(rng):
    table = simulate_trial(rng, 2000).assign(weight=np.where(rng.random(2000) < 0.1, 9, 1))
    table["y"] = table.y.mask((table.weight == 9) & (table.t == 0) & (table.y < 0))
    return bounds_cover(run_analysis(table, sample_weight="weight"), 0)


def check_attrition_that_only_weights_reveal(rng):
    table = simulate_trial(rng, 2000).assign(weight=np.where(rng.random(2000) < 0.05, 40, 1))
    is_lost = np.where(
        table.t, (table.weight == 40) & (table.y < 0.5), (table.weight == 1) & (table.y < -1.8)
    )
    study = run_analysis(table.assign(y=table.y.mask(is_lost)), sample_weight="weight", higher_is_better=True)
    return bounds_cover(study, 0) and "benefit" not in study.summary["answer"]


def check_attrition_with_hidden_take_up(rng):
    table = simulate_trial(rng, 600)
    table["y"] = table.y.mask((table.t == 1) & (table.y < -0.13))
    return bounds_cover(
        analyze_hidden(table, outcome="y", assignment="t", take_up=[0, 0.8], covariates="x"), 0
    )


def check_attrition_in_opposite_directions(rng):
    table = simulate_trial(rng, 1000).assign(flag=rng.random(1000) < 0.5)
    is_lost = np.where(table.flag, (table.t == 1) & (table.y < 0), (table.t == 0) & (table.y > 0))
    return bounds_cover(run_analysis(table.assign(y=table.y.mask(is_lost)), ["flag"]), 0)


def check_nonlinear_censoring(rng):
    table = simulate_trial(rng, 1500)
    is_outer = table.x.abs() > 0.7
    censoring_times = rng.exponential(np.where(is_outer & (table.t == 1), 3, 50))
    table = censor_times(table, rng.exponential(np.where(is_outer, 8, 2)), censoring_times)
    return covers(run_analysis(table, observed="event", horizon=6).summary["ate"], 0)


def check_budget(rng):
    table = simulate_trial(rng, 1500).assign(group=rng.choice(list("abc"), 1500, p=[0.5, 0.3, 0.2]))
    effects = table.group.map({"a": 2, "b": 0.5, "c": -1})
    study = run_analysis(
        table.assign(y=table.y + table.t * effects), ["x", "group"], higher_is_better=True, budget=0.3
    )
    treat = study.individuals.treat
    return (
        (treat * effects).mean() > 0.57 and treat.mean() < 0.3 + 1e-6 and not treat[table.group == "c"].any()
    )


def check_rare_heavy_outcome(rng):
    table = simulate_trial(rng, 400)
    table = table.assign(t=rng.random(400) < 0.1, y=np.exp(table.y) * (rng.random(400) < 0.05))
    with suppress(InputError):  # under ten non-zero outcomes
        return covers(run_analysis(table).summary["ate"], 0)
    return True


def check_strong_residual_correlation(rng):
    table = simulate_trial(rng, 600)
    factor = rng.normal(size=600)
    measurements = {name: factor + 0.5 * rng.normal(size=600) for name in "abc"}
    treated_errors = 0.9 * table.y + np.sqrt(1 - 0.9**2) * rng.normal(size=600)
    table = table.assign(**measurements, y=factor + np.where(table.t, 0.5 + treated_errors, table.y))
    benefit = run_analysis(table, measurements=list("abc"), propensity=0.5).summary["benefit"]
    return covers(benefit, 0.868) and benefit["estimate"] is None and benefit["scenario"]["high"] < 0.8


def check_smooth_propensity_tail(rng):
    table = simulate_trial(rng, 1000)
    table["t"] = rng.random(1000) < expit(2.2 * table.x)
    study = run_analysis(table.assign(y=table.x + table.t + table.y))
    return covers(study.summary["ate"], 1) and study.summary["target"] == "all"


CHECKS = [value for name, value in list(globals().items()) if name.startswith("check_")]


@pytest.mark.parametrize("check", CHECKS)
def test_one_of_two_samples_gives_the_right_result(check):
    assert any(check(np.random.default_rng(seed)) for seed in (0, 1))


@pytest.mark.slow
@pytest.mark.parametrize("check", CHECKS)
def test_nearly_every_sample_gives_the_right_result(check):
    success_rate = np.mean([check(np.random.default_rng([1, seed])) for seed in range(REPLICATION_COUNT)])
    print(f"{check.__name__}: {success_rate:.3f}")
    is_false_positive_check = check in (check_late_entry, check_rare_heavy_outcome)
    assert success_rate >= (MIN_NON_REJECTION_RATE if is_false_positive_check else MIN_SUCCESS_RATE)
