import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from itemix.analysis.hidden import _combine_links
from itemix.results import LinkResult

NAMES = [f"x{j}" for j in range(9)]
SLOPES = np.repeat([1, -1], [4, 5])


def simulate_hidden_treatment(effect):
    """Return Doudchenko's design as a table, and its average effect."""
    rng = np.random.default_rng(99)
    x, d = rng.standard_normal((3000, 9)), rng.integers(2, size=3000)
    y = rng.random(3000) < expit(effect * d + x @ SLOPES)
    return pd.DataFrame(x, columns=NAMES).assign(d=d, y=y), np.mean(
        expit(effect + x @ SLOPES) - expit(x @ SLOPES)
    )


@pytest.fixture
def hidden(run):
    def run_hidden(effect, covariates):
        roles = ["--outcome", "y", "--covariates", ",".join(covariates), "--true-status", "d"]
        return run("hidden", simulate_hidden_treatment(effect)[0], *roles, "--treated-share", "0.5")

    return run_hidden


def test_a_large_effect_is_detected_and_scored(hidden):
    result = hidden(6, NAMES)
    ate, check = result.summary["ate"], result.summary["check"]
    assert ate["low"] < simulate_hidden_treatment(6)[1] < ate["high"]
    assert check["error"] < 0.3 < check["majority_error"]
    assert set(result.summary["links"]) >= {"logit", "probit"}
    assert result.individuals.prob_treated.between(0, 1).all()


def test_an_unidentified_effect_leads_with_the_interval_and_gives_no_estimate(hidden):
    result = hidden(1, NAMES[:1])
    assert result.stdout.startswith("95% interval")
    assert "not identified" in result.stdout
    assert "not identified" in result.page
    assert result.summary["ate"]["estimate"] is None
    assert result.individuals.prob_treated.isna().all()


def test_hidden_take_up_agrees_with_the_true_status(run):
    rng = np.random.default_rng(0)
    z, is_complier = rng.random(3000) < 0.5, np.arange(3000) % 2 == 0
    table = pd.DataFrame(
        {
            "z": z,
            "took": np.where(z & is_complier, "came", "stayed"),
            "y": 2 * (z & is_complier) + is_complier + rng.standard_normal(3000),
        }
    )
    summary = run(
        "hidden",
        table,
        "--outcome",
        "y",
        "--assignment",
        "z",
        "--take-up",
        f"0,{is_complier[z].mean()}",
        "--true-status",
        "took",
        "--took-up",
        "came",
    ).summary
    assert summary["compliers_effect"]["low"] < 2 < summary["compliers_effect"]["high"]
    assert summary["compliers_effect"]["estimate"] == pytest.approx(
        summary["check"]["observed"]["estimate"], abs=0.01
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--treated-share", "0.5"], "skewed noise"),
        ([], "give either"),
        (["--treated-share", "50"], "strictly between 0 and 1"),
        (["--outcome", "arm", "--covariates", "copy", "--treated-share", "0.5"], "perfectly"),
        (["--assignment", "arm"], "go together"),
    ],
)
def test_what_cannot_be_answered_is_refused(run, trial, options, message):
    result = run("hidden", trial.assign(copy=trial.arm), "--outcome", "score", *options)
    assert (result.code, result.out.exists()) == (2, False)
    assert message in result.stderr


def test_a_nonlinear_covariate_does_not_pass_for_a_treatment(run):
    rng = np.random.default_rng(0)
    a = rng.standard_normal(2000)
    table = pd.DataFrame({"a": a, "y": rng.logistic(size=2000) < a + a**2 - 1})
    summary = run("hidden", table, "--outcome", "y", "--covariates", "a", "--treated-share", "0.5").summary
    assert not summary["identified"]
    assert summary["ate"]["low"] == 0


@pytest.mark.parametrize(("log_likelihood", "expected"), [(-101, (0, 0.4, None)), (-110, (0.3, 0.4, 0.35))])
def test_the_interval_spans_a_contradicting_link_only_if_it_fits_about_as_well(log_likelihood, expected):
    results = {
        "logit": LinkResult(0.3, 0.4, 0.35, True, -100),
        "probit": LinkResult(0, 0.4, None, False, log_likelihood),
    }
    combined = _combine_links(results, "logit")
    assert (combined.low, combined.high, combined.estimate) == expected


def test_a_column_of_probabilities_recovers_a_small_effect(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.standard_normal(5000), "rate": rng.choice([0.1, 0.9], 5000)})
    table["y"] = rng.standard_normal(5000) < table.a - 0.5 * (rng.random(5000) < table.rate)
    roles = ["--outcome", "y", "--covariates", "a", "--treated-share", "rate"]
    summary = run("hidden", table, *roles, "--link", "probit", "--sign", "negative").summary
    assert summary["identified"]
    assert summary["ate"]["low"] < -0.138 < summary["ate"]["high"] < 0
