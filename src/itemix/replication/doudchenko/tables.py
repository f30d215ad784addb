"""Tables for the hidden-treatment paper."""

import pandas as pd

from itemix.replication.published import PublishedTable
from itemix.replication.summaries import compute_central_interval, compute_root_mean_square
from itemix.replication.verdicts import numbers


def tabulate_simulation(results: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Summarise the simulation's estimates over its replications.

    Parameters
    ----------
    results : DataFrame
        The records of `evaluate_by_effect` or `evaluate_by_sample_size`.
    by : list of str
        The columns to group by.

    Returns
    -------
    DataFrame
        Indexed by `by`.
    """
    records = []
    for key, group in results.groupby(by, sort=False):
        summary = {
            "misclassification": group.misclassification.mean(),
            "true_ate": group.true_ate.iloc[0],
            "mean_ate": group.ate.mean(),
            "rmse": compute_root_mean_square(group.ate - group.true_ate),
        }
        records.append(dict(zip(by, key, strict=True)) | summary | compute_central_interval(group.ate))
    return pd.DataFrame(records).set_index(by)


def tabulate_solvers(results: pd.DataFrame) -> pd.DataFrame:
    """Summarise each M-step solver's accuracy and iteration count.

    Parameters
    ----------
    results : DataFrame
        The columns of SolverRun, and `sample`.

    Returns
    -------
    DataFrame
        Indexed by solver. `span` is the mean range of the ATE over a sample's starts.
    """
    ate_ranges = results.groupby(["solver", "sample"]).ate.agg(lambda ate: ate.max() - ate.min())
    return (
        results.assign(error=results.ate - results.true_ate)
        .groupby("solver", sort=False)
        .agg(
            rmse=("error", compute_root_mean_square),
            shortfall=("shortfall", "mean"),
            median_steps=("iterations", "median"),
            samples=("sample", "nunique"),
        )
        .assign(span=ate_ranges.groupby("solver").mean())
    )


def tabulate_colombia(facts: pd.DataFrame, starts: pd.DataFrame, published: PublishedTable) -> pd.DataFrame:
    """Tabulate the counts and benchmark estimates, then the published values with their verdicts.

    Parameters
    ----------
    facts, starts : DataFrame
        As in ColombiaAnalysis.
    published : PublishedTable

    Returns
    -------
    DataFrame
        Indexed by quantity and procedure.
    """
    summary = facts.iloc[0]
    benchmarks = {(name, "count"): summary[name] for name in ("rows", "winners", "finishers")}
    benchmarks |= {("adjusted_ate", name): summary[name] for name in ("least_squares", "logit")}
    benchmarks["misclassification", "majority"] = summary.majority_error
    benchmark_table = pd.DataFrame(
        [(*key, value) for key, value in benchmarks.items()], columns=["quantity", "procedure", "reproduced"]
    )
    table = pd.concat([benchmark_table, pd.DataFrame(numbers.evaluate_colombia(published, facts, starts))])
    table["published"] = table.quantity.map(published.values)
    return table.set_index(["quantity", "procedure"])[
        ["published", "reproduced", "low", "high", "verdict", "identified"]
    ]
