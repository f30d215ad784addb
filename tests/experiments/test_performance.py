"""The measures and their MCSEs, against the formulas of Morris, White and Crowther (2019) worked by hand."""

import numpy as np
import pandas as pd
import pytest

from itemix.experiments.performance import estimate_ratio, estimate_rmse_ratio, summarise_performance


def make_results(method, **columns):
    """Return the runner's table for `method`, with a replication for each value in `columns`."""
    table = pd.DataFrame(columns).rename_axis("replication").reset_index()
    return table.assign(design="step", cell='{"n": 10}', method=method, error=columns.get("error", ""))


def get_estimate(performance, method, measure):
    """Return the estimate and the MCSE of `measure` for `method`."""
    return tuple(performance.set_index(["method", "measure"]).loc[(method, measure), ["estimate", "mcse"]])


# The errors have mean 1 and squared deviations 4, 1, 0, 1, 4. Their squares are 1, 0, 1, 4, 9, with mean 3
# and squared deviations 4, 9, 4, 1, 36.
@pytest.mark.parametrize(
    ("measure", "estimate", "mcse"),
    [
        ("ate_bias", 1, np.sqrt(10 / (5 * 4))),
        ("ate_empirical_se", np.sqrt(10 / 4), np.sqrt(10 / 4) / np.sqrt(2 * 4)),
        ("ate_mse", 3, np.sqrt(54 / (5 * 4))),
        ("ate_rmse", np.sqrt(3), np.sqrt(54 / (5 * 4)) / (2 * np.sqrt(3))),
        ("ate_coverage", 0.8, np.sqrt(0.8 * 0.2 / 5)),
        ("failure_rate", 1 / 6, np.sqrt(1 / 6 * 5 / 6 / 6)),
        ("cate_coverage", np.nan, np.nan),
    ],
)
def test_a_measure_matches_the_worked_example(measure, estimate, mcse):
    results = make_results(
        "a", ate_error=[-1, 0, 1, 2, 3, None], ate_coverage=[1, 1, 1, 1, 0, None], error=[""] * 5 + ["Error"]
    )
    performance = summarise_performance(results)
    assert list(performance) == ["design", "n", "method", "measure", "estimate", "mcse"]
    assert get_estimate(performance, "a", measure) == pytest.approx((estimate, mcse), nan_ok=True)


@pytest.mark.parametrize(("method", "reference", "ratio"), [("a", "b", 2), ("b", "a", 0.5), ("a", "a", 1)])
def test_a_ratio_is_paired_on_the_replications_where_both_methods_succeeded(method, reference, ratio):
    first = make_results("a", cate_rmse=[2, 4, 100, 8])
    second = make_results("b", cate_rmse=[1, 2, None, 4]).iloc[::-1]
    performance = summarise_performance(pd.concat([first, second]), reference)
    assert get_estimate(performance, method, "cate_rmse_ratio") == pytest.approx((ratio, 0))


@pytest.mark.parametrize("estimator", [estimate_ratio, estimate_rmse_ratio])
def test_a_ratios_mcse_is_its_standard_deviation_across_studies(estimator):
    rng = np.random.default_rng(0)
    reference = rng.gamma(4, size=(1000, 200))
    estimates, mcses = np.transpose(
        list(map(estimator, reference + rng.gamma(2, size=(1000, 200)), reference))
    )
    assert mcses.mean() == pytest.approx(estimates.std(), rel=0.07)
