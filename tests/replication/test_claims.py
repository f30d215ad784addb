"""Each claim's verdict, on synthetic results under which it holds and under which it does not."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from itemix.replication.verdicts import doudchenko, wang
from itemix.replication.verdicts.claim import Claim, Criterion

REPLICATIONS = range(20)
QUANTITIES = [
    *(f"a/{arm}/{part}" for arm in ("control", "treated") for part in ("weight", "slope/x1", "variance")),
    "m1/noise",
    "a/correlation",
]


def make_runs(scale=1, **diagnostics):
    """Return estimates that are `scale` times the truth, with `diagnostics` replacing the defaults."""
    table = pd.DataFrame(product(REPLICATIONS, QUANTITIES), columns=["sample", "quantity"])
    defaults = {
        "truth": 1.0,
        "value": 1.0 * scale,
        "q_fall": 0.0,
        "likelihood_fall": 0.0,
        "paired_rightly": True,
        "true_correlation": 0.5,
        "final_correlation": 0.5,
    }
    table["part"] = np.where(table.quantity == "a/correlation", "correlations", "other")
    return table.assign(starting_correlation=table["sample"] / 20, **defaults | diagnostics)


def make_scores(proposed_error):
    """Return comparison scores in which GMLR-UC has `proposed_error` and each baseline has error 1."""
    errors = {
        "oracle": 0.1,
        "zero": 2,
        "uncentred_forest": 1,
        "bart": 1,
        "causal_forest": 1,
        "least_squares": 1,
        "pre_post": proposed_error,
        "gmlr_uc": proposed_error,
    }
    records = [
        (index, conditioning_set, method, error + index / 100)
        for index in REPLICATIONS
        for conditioning_set in ("x", "x_m")
        for method, error in errors.items()
    ]
    return pd.DataFrame(records, columns=["sample", "information", "method", "error"]).eval(
        "root_pehe = error"
    )


def make_hidden_results(final_error):
    """Return results with an exact oracle, and EM errors of 0.3 at effect 0 and `final_error` at effect 5."""
    records = [
        (effect, effect + 1, index, method, error)
        for index in REPLICATIONS
        for effect, em_error in ((0, 0.3), (5, final_error))
        for method, error in (("oracle", 0), ("hvm_em", em_error))
    ]
    table = pd.DataFrame(records, columns=["effect", "rows", "sample", "method", "ate"])
    return table.assign(misclassification=table.ate, true_ate=0)


def make_solver_runs(newton_range, gradient_range):
    """Return two starts per solver and replication, whose ATEs differ by about that solver's range."""
    records = [
        (index, solver, start * ate_range * (1 + index / 100))
        for index in REPLICATIONS
        for start in (0, 1)
        for solver, ate_range in (("newton", newton_range), ("gradient_ascent", gradient_range))
    ]
    return pd.DataFrame(records, columns=["sample", "solver", "ate"]).assign(true_ate=0)


def make_start_runs(truncated_range):
    """Return two starts per replication, which differ by `truncated_range` before convergence."""
    records = [
        (index, start, stopping, start * ate_range)
        for index in REPLICATIONS
        for start in (0, 1)
        for stopping, ate_range in (("converged", 0), ("truncated", truncated_range))
    ]
    return pd.DataFrame(records, columns=["sample", "start", "stopping", "ate"]).assign(
        effect=1, max_iter=100
    )


def make_colombia_facts(identified):
    """Return the one-row voucher summary, with a distinct value in each column."""
    estimates = {
        "difference": 0.1,
        "low": 0.02,
        "high": 0.74,
        "misclassification": 0.45,
        "majority_error": 0.48,
    }
    return pd.DataFrame(
        [estimates | {"identified": identified, "interval_share": 0.2 if identified else 0.9}]
    )


def make_colombia_starts(hvm_value):
    """Return one start per method, with both measures at `hvm_value` for the HVM and 0.3 for k-means."""
    values = [hvm_value, 0.3]
    return pd.DataFrame({"method": ["hvm", "k_means"], "ate": values, "misclassification": values})


CLAIMS = {
    "moments": lambda holds, _: wang.check_component_moments("gmlr", make_runs(1 if holds else 2)),
    "initial_correlation": lambda holds, _: wang.check_correlation_depends_on_start(
        *[make_runs(final_correlation=lambda table: table["sample"] * (1 if holds else -1))] * 2
    ),
    "variance": lambda holds, _: wang.check_effect_variance_unidentified(
        make_runs(final_correlation=0 if holds else 0.5)
    ),
    "likelihood": lambda holds, _: wang.check_likelihood_monotonicity(
        make_runs(), make_runs(likelihood_fall=1 - holds)
    ),
    "q": lambda holds, _: wang.check_q_monotonicity("gmr", make_runs(q_fall=1 - holds)),
    "measurements": lambda holds, _: wang.check_measurement_model(
        make_runs(1 if holds else 0.1), make_runs()
    ),
    "joint": lambda holds, _: wang.check_joint_distribution(make_runs(paired_rightly=holds), make_runs()),
    "correlation": lambda holds, _: wang.check_correlation_recovery(make_runs(1 if holds else 0.5)),
    "trees": lambda holds, config: wang.check_outperforms_trees(
        make_scores(0.5 if holds else 1.5), config.published["table_3_4"]
    ),
    "least_squares": lambda holds, _: wang.check_outperforms_least_squares(
        make_scores(0.5 if holds else 1.5)
    ),
    "effect_size": lambda holds, _: doudchenko.check_misclassification_by_effect(
        make_hidden_results(0.1 if holds else 0.3)
    ),
    "oracle": lambda holds, _: doudchenko.check_oracle_misclassification(
        make_hidden_results(0.3).assign(**{"misclassification": 0.2} if holds else {})
    ),
    "convergence": lambda holds, _: doudchenko.check_convergence_to_oracle(
        make_hidden_results(0.01 if holds else 0.2)
    ),
    "sample_size_ate": lambda holds, _: doudchenko.check_sample_size_insensitivity(
        make_hidden_results(0.3 if holds else 0.1), "ate"
    ),
    "sample_size_misclassification": lambda holds, _: doudchenko.check_sample_size_insensitivity(
        make_hidden_results(0.3 if holds else 0.1), "misclassification"
    ),
    "newton": lambda holds, _: doudchenko.check_newton_accuracy(make_solver_runs(0.1 if holds else 0.3, 0.2)),
    "gradient": lambda holds, _: doudchenko.check_gradient_ascent_sensitivity(
        make_solver_runs(0.1 if holds else 0.3, 0.2)
    ),
    "start": lambda holds, _: doudchenko.check_dependence_on_start(make_start_runs(0.2 if holds else 0.01)),
    "colombia": lambda holds, config: doudchenko.check_colombia_unidentified(
        make_colombia_facts(not holds), make_colombia_starts(0.2), config.published["hvm_colombia"]
    ),
    "k_means": lambda holds, _: doudchenko.check_outperforms_k_means(
        make_colombia_facts(False), make_colombia_starts(0.2 if holds else 0.5)
    ),
}


@pytest.mark.parametrize("holds", [True, False])
@pytest.mark.parametrize("name", CLAIMS)
def test_verdict_matches_the_results(config, name, holds):
    claim = CLAIMS[name](holds, config)
    assert claim.verdict == ("holds" if holds else "does not hold")
    assert claim.format_criteria().startswith("It holds if ")


@pytest.mark.parametrize(
    ("values", "expected"),
    [([0.21], True), ([0.19], True), ([0.3], False), ([0.1, 0.19], True), ([0.21, 0.3], False)],
)
def test_a_verdict_is_borderline_if_monte_carlo_error_could_reverse_it(values, expected):
    claim = Claim("", "", "", [Criterion("the error", value, "below", 0.2, 0.01) for value in values], "", "")
    assert "the error is below 0.200" in claim.format_criteria()
    assert ("within Monte Carlo error" in claim.format_criteria()) == expected


def test_moments_are_judged_by_component_so_opposite_means_do_not_cancel():
    records = [
        (index, f"{component}/mean/y1", truth, truth + 0.4)
        for index in REPLICATIONS
        for component, truth in (("a", 4), ("b", -4))
    ]
    runs = pd.DataFrame(records, columns=["sample", "quantity", "truth", "value"])
    assert wang.check_component_moments("gmr", runs).criteria[0].value == pytest.approx(0.1)


@pytest.mark.parametrize(("ate", "expected"), [(0.002, "is reproduced"), (0.2, "is not reproduced")])
def test_colombia_reports_reproduction_and_identification_separately(config, ate, expected):
    claim = doudchenko.check_colombia_unidentified(
        make_colombia_facts(False), make_colombia_starts(ate), config.published["hvm_colombia"]
    )
    assert expected in claim.finding
    assert claim.finding.endswith("is not identified.")
    assert claim.evidence.endswith(
        "The 95% interval for the ATE runs from 0.02 to 0.74; the lottery itself gives 0.100. The model"
        " misclassifies 45.0% of the pupils, and calling everyone a winner 48.0%."
    )


def test_colombia_claims_are_not_available_without_the_voucher_data(config):
    assert (
        doudchenko.check_colombia_unidentified(None, None, config.published["hvm_colombia"]).verdict
        == "not available"
    )
    assert doudchenko.check_outperforms_k_means(None, None).verdict == "not available"
