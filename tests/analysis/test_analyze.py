import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr

import itemix
from itemix.metrics import compute_coverage, compute_root_pehe


def test_the_true_effect_is_recovered_and_missing_covariates_cost_no_rows(analyze, trial):
    result, used = (
        analyze(trial, "--id", "person", "--measurements", "m1,m2,m3"),
        trial.dropna(subset=["score", "arm"]),
    )
    truth = 2 + (used.age.fillna(50).to_numpy() - 50) / 10
    assert (result.summary["n_used"], result.summary["n_dropped"]) == (len(used), len(trial) - len(used))
    assert used[["age", "m1"]].isna().any().all()
    assert result.individuals.person.tolist() == used.person.tolist()
    assert result.summary["ate"]["low"] < 2 < result.summary["ate"]["high"]
    assert result.summary["model"]["n_factors"] == 1
    assert compute_root_pehe(result.individuals.effect, truth) < 0.6


def test_the_probability_of_benefit_is_a_range_until_the_coupling_is_stated(analyze, trial):
    unstated, stated = (
        analyze(trial).individuals,
        analyze(trial, "--rho", "0.5", "--classes", "independent").individuals,
    )
    assert unstated.prob_benefit.isna().all()
    assert (
        compute_coverage(
            (unstated.prob_benefit_low - 1e-6, unstated.prob_benefit_high + 1e-6), stated.prob_benefit
        )
        == 1
    )
    lower = analyze(trial, "--rho", "0.5", "--classes", "independent", "--lower-is-better").individuals
    np.testing.assert_allclose(lower.prob_benefit, 1 - stated.prob_benefit, atol=0.02)


def test_naming_the_other_level_as_treated_negates_the_effect(analyze, trial):
    assert analyze(trial, "--treated", "0").summary["ate"]["estimate"] == pytest.approx(
        -analyze(trial).summary["ate"]["estimate"], abs=0.05
    )


def test_clusters_widen_the_interval_and_weights_move_the_average(analyze, trial):
    copies = trial.loc[trial.index.repeat(4)]
    naive, clustered = (
        analyze(copies, *options).summary["ate"]["std_error"] for options in ([], ["--cluster", "person"])
    )
    assert clustered == pytest.approx(2 * naive, rel=0.15)
    weighted = analyze(
        trial.assign(w=np.where(trial.age > 50, 9, 1)), "--sample-weight", "w", "--propensity", "0.5"
    )
    assert weighted.summary["ate"]["estimate"] > analyze(trial).summary["ate"]["estimate"] + 0.4


def test_without_evidence_of_heterogeneity_nothing_suggests_it(analyze, simulated):
    result = analyze(simulated(800, lambda age, arm, noise: age**2 + arm + noise), "--higher-is-better")
    summary = result.summary
    assert not summary["heterogeneity"]["found"]
    np.testing.assert_allclose(result.individuals.effect, summary["ate"]["estimate"], atol=1e-5)
    assert (result.individuals.effect_low < summary["ate"]["low"]).all()
    assert summary["drivers"] == summary["subgroups"] == summary["fifths"] == []
    assert (summary["policy"]["rule"], set(result.individuals.treat)) == ("Treat everyone.", {1})
    assert "<svg" not in result.page


def test_the_effect_modifier_is_named_and_the_rule_follows_cost_and_budget(analyze, simulated):
    table = simulated(3000, lambda age, arm, noise: age + arm * (1 + age) + noise)
    result = analyze(table, "--higher-is-better", "--cost", "1.5", "--threshold", "0.5")
    policy, quintiles = result.summary["policy"], [group["effect"] for group in result.summary["fifths"]]
    assert result.summary["drivers"][0]["covariate"] == "age"
    assert quintiles == sorted(quintiles)
    assert float(re.fullmatch(r"Treat those whose “age” is over (.*)\.", policy["rule"])[1]) == pytest.approx(
        0.5, abs=0.2
    )
    assert policy["low"] < np.mean(result.individuals.treat * (table.age - 0.5)) < policy["high"]
    treated = analyze(table, "--higher-is-better", "--budget", "0.2").individuals.treat
    assert 0.14 < treated.mean() <= 0.2
    assert table.age[treated == 1].min() > 1


def test_benefit_and_harm_are_said_only_with_a_direction(analyze, simulated):
    table = simulated(2000, lambda age, arm, noise: np.where(ndtr(noise) < expit(age - arm), "died", "lived"))
    unstated, stated = (
        analyze(table, "--event", "died", *options) for options in ([], ["--lower-is-better"])
    )
    assert not re.search("benefit|harm", unstated.summary["answer"])
    assert unstated.individuals.treat.isna().all()
    assert "That is a benefit" in stated.stdout
    ratio = stated.summary["risks"]["ratio"]
    assert ratio["low"] < expit(table.age - 1).mean() / expit(table.age).mean() < ratio["high"]
    assert (stated.individuals.prob_benefit_high[(table.score == "died") == (table.arm == 1)] == 0).all()


def test_the_baselines_are_opt_in(analyze, simulated, monkeypatch):
    from itemix.baselines import bayesian_trees, causal_forests

    monkeypatch.setitem(bayesian_trees.fit_bart.__kwdefaults__, "trees", 10)
    monkeypatch.setitem(causal_forests.fit_causal_forest.__kwdefaults__, "trees", 40)
    table = simulated(400, lambda age, arm, noise: 2 * arm * age + noise)
    assert "effect_bart" not in analyze(table, "--no-baselines").individuals
    assert (
        analyze(table, "--baselines").individuals.corr().effect[["effect_causal_forest", "effect_bart"]].min()
        > 0.8
    )


def test_a_repeated_id_is_a_cluster_and_a_blank_cluster_is_dropped(analyze, trial):
    copies = trial.loc[trial.index.repeat(4)].reset_index(drop=True)
    assert analyze(copies, "--id", "person").summary["ate"] == pytest.approx(
        analyze(copies, "--cluster", "person").summary["ate"], abs=0.01
    )
    blanks = copies.assign(person=copies.person.mask(copies.index < 4))
    assert (
        analyze(blanks, "--cluster", "person").summary["n_dropped"]
        == analyze(copies).summary["n_dropped"] + 4
    )


def test_a_site_that_is_both_cluster_and_covariate_keeps_honest_intervals(analyze, simulated):
    table = simulated(2000, lambda age, arm, noise: arm + noise).assign(site=np.arange(2000) % 20)
    individuals = analyze(table, "--categorical", "site", "--cluster", "site").individuals
    assert compute_coverage((individuals.effect_low, individuals.effect_high), 1) > 0.9


def test_unequal_losses_lead_the_headline_with_bounds(analyze, simulated):
    table = simulated(800, lambda age, arm, noise: np.where((arm == 1) & (noise < -0.1), np.nan, noise))
    summary = analyze(table, "--higher-is-better").summary
    assert summary["answer"].startswith("The outcome is missing for")
    assert summary["attrition"]["bound_low"] < 0 < summary["attrition"]["bound_high"]
    assert "benefit" not in summary["answer"]


def test_an_unstated_selection_gives_both_answers_and_no_single_figure(analyze):
    rng = np.random.default_rng(0)
    x, factor = rng.standard_normal((3000, 2)), rng.standard_normal(3000)
    m = np.outer(factor, [1, 0.8, 0.7, 0.6]) + 1.2 * rng.standard_normal((3000, 4))
    t = rng.logistic(size=3000) < 1.5 * factor
    y = x[:, 0] + 2 * factor + t + rng.standard_normal(3000)
    table = pd.DataFrame(np.c_[x, m], columns=["age", "site", *"abcd"]).assign(score=y, arm=t)
    unstated, stated = (
        analyze(table, "--measurements", "a,b,c,d", *options) for options in ([], ["--selection", "factor"])
    )
    assert "two answers" in unstated.stdout
    assert unstated.summary["ate"]["estimate"] is None
    assert unstated.individuals.effect.isna().all()
    assert unstated.summary["stories"]["factor"] == stated.summary["ate"]
    assert stated.summary["ate"]["low"] < 1 < stated.summary["ate"]["high"] < unstated.summary["ate"]["high"]


def test_the_function_does_what_the_command_does(analyze, trial, tmp_path):
    command = analyze(trial, "--target", "overlap")
    study = itemix.analyze(
        tmp_path / "table.csv", outcome="score", treatment="arm", covariates=["age", "site"], target="overlap"
    )
    assert study.summary == command.summary
    assert "Do people differ?" in study._repr_html_()
    np.testing.assert_allclose(
        study.predict(trial.dropna(subset=["score", "arm"])).effect, study.individuals.effect
    )
