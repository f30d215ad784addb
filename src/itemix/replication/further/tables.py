"""Tables of the further studies that are not simple averages over replications."""

from statistics import geometric_mean

import numpy as np
import pandas as pd

from itemix.replication.further.accuracy_designs import HELD_OUT_DESIGNS
from itemix.replication.summaries import average_over_replications

BASELINES = ["bart", "bcf", "causal_forest"]
MIN_DISTANCE = 1e-9  # a smaller distance is rounding error


def tabulate_contraction(results: pd.DataFrame) -> pd.DataFrame:
    """Return EM's linear convergence rate and final statistical error in `results`, by sample size."""
    records = []
    for n, runs in results.groupby("rows"):
        distances = runs.groupby("iteration")[["to_truth", "to_limit"]].median()
        optimization_errors = distances.to_limit[distances.to_limit > MIN_DISTANCE]
        rate = np.exp(np.polyfit(optimization_errors.index, np.log(optimization_errors), 1)[0])
        final_error = distances.to_truth.iloc[-1]
        scaled_error = final_error * np.sqrt(runs["rows"].iloc[0])
        records.append((n, rate, final_error, scaled_error, runs["sample"].nunique()))
    return pd.DataFrame(records, columns=["rows", "rate", "floor", "scaled_floor", "samples"]).set_index(
        "rows"
    )


def tabulate_accuracy(results: pd.DataFrame) -> pd.DataFrame:
    """Return each method's mean error in `results` by design, with interval coverage and width."""
    means = results.groupby(["design", "method"], sort=False).mean()
    errors = means.error.unstack()
    table = errors[["adaptive", *BASELINES]].assign(over_best=errors.adaptive / errors[BASELINES].min(axis=1))
    for measure in ("coverage", "width"):
        table[[measure, f"{measure}_bcf"]] = means[measure].unstack()[["adaptive", "bcf"]]
    table = table.loc[results.design.unique()].rename_axis(columns=None)
    return table.assign(samples=results.groupby("design")["sample"].nunique())


def tabulate_accuracy_ratios(summary: pd.DataFrame) -> pd.DataFrame:
    """Return geometric means of the error ratios in `summary`, for development and held-out designs."""
    ratios = summary[BASELINES].rdiv(summary.adaptive, axis=0).add_prefix("over_")
    ratios["width_over_bcf"] = summary.width / summary.width_bcf
    groups = np.where(summary.index.isin(HELD_OUT_DESIGNS), "unseen_designs", "seen_designs")
    table = ratios.groupby(groups).agg(geometric_mean)
    return table.assign(coverage=summary.coverage.groupby(groups).mean()).rename_axis("design")


def tabulate_shared_replications(network: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Return each method's mean scores over the replications that are in both `network` and `others`."""
    shared_replications = set(network["sample"]) & set(others["sample"])
    scores = pd.concat([others, network]).sort_values("information", kind="stable")
    return average_over_replications(
        scores[scores["sample"].isin(shared_replications)], ["information", "method"]
    )
