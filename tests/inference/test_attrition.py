"""Lee bounds and restricted means, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time
from statsmodels.duration.hazard_regression import PHReg

from itemix import InputError, analyze
from itemix.inference.censoring import estimate_follow_up, fit_cox_model


def compute_lee_bounds(y, t, copies):
    """Lee (2009), Proposition 1, on a table in which each row is repeated `copies` times."""
    y, t = np.repeat(y, copies), np.repeat(t, copies)
    control, treated = (y[t == arm] for arm in (0, 1))
    trimmed_share = 1 - np.mean(~np.isnan(control)) / np.mean(~np.isnan(treated))
    ordered = np.sort(treated[~np.isnan(treated)])
    count = round(len(ordered) * (1 - trimmed_share))
    return ordered[:count].mean() - np.nanmean(control), ordered[-count:].mean() - np.nanmean(control)


def simulate_attrition(row_count=1200):
    rng = np.random.default_rng(0)
    propensity = rng.choice([0.25, 0.5], row_count)
    t, y = rng.random(row_count) < propensity, rng.normal(size=row_count) + 4 * propensity
    is_lost = rng.random(row_count) < np.where(t, 0.05, 0.2 + 0.3 * (y < 1))
    return pd.DataFrame(
        {"y": np.where(is_lost, np.nan, y), "t": t, "e": propensity, "w": rng.integers(1, 4, row_count)}
    )


@pytest.mark.parametrize("target", ["all", "treated", "overlap"])
def test_lee_bounds_match_the_formula_with_weights_for_each_target(target):
    table = simulate_attrition()
    tilt = {"all": 1, "treated": table.e, "overlap": table.e * (1 - table.e)}[target]
    copies = (12 * table.w * tilt / np.where(table.t, table.e, 1 - table.e)).round().astype(int)
    options = {"outcome": "y", "treatment": "t", "propensity": "e", "sample_weight": "w", "target": target}
    attrition = analyze(table, **options).summary["attrition"]
    expected = compute_lee_bounds(table.y.to_numpy(), table.t.to_numpy(), copies)
    assert (attrition["lee_low"], attrition["lee_high"]) == pytest.approx(expected, abs=1e-3)
    assert attrition["control"] == pytest.approx(np.average(table.y.isna(), weights=table.w * ~table.t))


def test_the_interval_of_lee_bounds_matches_the_bootstrap_and_counts_clusters():
    table = simulate_attrition().assign(person=np.arange(1200))
    rng = np.random.default_rng(1)
    replicates = [
        compute_lee_bounds(table.y.to_numpy(), table.t.to_numpy(), rng.poisson(size=1200))
        for _ in range(1000)
    ]
    copies = table.loc[table.index.repeat(3)]
    for data, options in ((table, {}), (copies, {"cluster": "person"})):
        attrition = analyze(data, outcome="y", treatment="t", **options).summary["attrition"]
        margins = (
            attrition["lee_low"] - attrition["bound_low"],
            attrition["bound_high"] - attrition["lee_high"],
        )
        assert margins == pytest.approx(1.96 * np.std(replicates, axis=0), rel=0.1)


def simulate_survival(row_count=600):
    """Times are whole numbers, so events and censorings tie."""
    rng = np.random.default_rng(0)
    t = rng.integers(2, size=row_count)
    event_times, censoring_times = np.ceil(rng.exponential(6 + 4 * t)), np.ceil(rng.uniform(0, 25, row_count))
    columns = {"y": np.minimum(event_times, censoring_times), "event": (event_times <= censoring_times) * 1}
    return pd.DataFrame(columns | {"t": t, "w": rng.integers(1, 4, row_count)})


def compute_restricted_mean(table, horizon):
    curve = KaplanMeierFitter().fit(table.y, table.event, weights=table.w)
    return restricted_mean_survival_time(curve, t=horizon)


def test_censoring_weights_give_kaplan_and_meiers_restricted_mean():
    table = simulate_survival()
    time, is_censored = np.minimum(table.y, 12).to_numpy(), ((table.event == 0) & (table.y < 12)).to_numpy()
    follow_up = estimate_follow_up(time, is_censored, np.empty((0, len(table))), table.w.to_numpy(float))
    mean = np.average(time, weights=table.w * ~is_censored / follow_up)
    assert mean == pytest.approx(compute_restricted_mean(table, 12))


def test_the_difference_in_restricted_means_matches_lifelines():
    table = simulate_survival()
    options = {"observed": "event", "horizon": 12, "sample_weight": "w", "propensity": 0.5}
    average = analyze(table, outcome="y", treatment="t", **options).summary["ate"]
    control, treated = (compute_restricted_mean(arm, 12) for _, arm in table.groupby("t"))
    assert average["estimate"] == pytest.approx(treated - control, abs=0.05 * average["std_error"])


def test_the_model_of_censoring_is_coxs():
    rng = np.random.default_rng(0)
    z = rng.standard_normal((2, 1500))
    censoring_times, event_times = rng.exponential(np.exp(-0.7 * z[0])), rng.exponential(size=1500)
    time, is_censored = np.minimum(censoring_times, event_times), censoring_times < event_times
    peer = PHReg(time, z.T, is_censored).fit()
    assert fit_cox_model(time, is_censored, z, np.ones(1500)) == pytest.approx(peer.params, abs=0.01)
    errors = estimate_follow_up(time, is_censored, z, np.ones(1500)) - np.exp(-time * np.exp(0.7 * z[0]))
    assert np.abs(errors).mean() < 0.02


def test_a_horizon_beyond_the_follow_up_is_refused_with_the_longest_usable_one():
    table = simulate_survival()
    options = {"outcome": "y", "treatment": "t", "observed": "event"}
    with pytest.raises(InputError, match=r"longest usable horizon is 2\d") as error:
        analyze(table, **options, horizon=40)
    assert (
        analyze(table, **options, horizon=float(str(error.value).split()[-1][:-1])).summary["ate"]["low"] > 0
    )
