"""The thesis's tables, and the sampling distributions of their entries.

`as_printed` holds estimates by the thesis's algorithm, and `best` holds maximum-likelihood estimates.
"""

import numpy as np
import pandas as pd

from itemix.replication.published import PublishedTable
from itemix.replication.summaries import (
    compute_central_interval,
    compute_root_mean_square,
    flag_successful_starts,
    get_run_diagnostics,
)
from itemix.replication.verdicts import numbers
from itemix.replication.verdicts.wang import flag_accurate_correlations
from itemix.replication.wang.parameters import MixtureDesign, get_true_parameters
from itemix.replication.wang.quantities import flatten_parameters


def tabulate_true_values(design: MixtureDesign, part: str) -> pd.DataFrame:
    """Return the true parameters of `design` that belong to `part`."""
    table = pd.DataFrame(flatten_parameters(get_true_parameters(design), design)).set_index("quantity")
    return table.value[table.part == part].to_frame("truth")


def tabulate_estimates(
    as_printed: pd.DataFrame, best: pd.DataFrame, runs: pd.DataFrame, published: PublishedTable, part: str
) -> pd.DataFrame:
    """Return the true, published and estimated values of `part`, with intervals and verdicts from `runs`.

    The column `identified` is present only if some value is not identified.
    """
    as_printed, best = (fit[fit.part == part].set_index("quantity") for fit in (as_printed, best))
    table = pd.DataFrame(
        {
            "truth": as_printed.truth,
            "published": as_printed.index.map(published.values.get).astype(float),
            "as_printed": as_printed.value,
            "maximum_likelihood": best.value.where(best.identified),
        }
    )
    table = table.join(_tabulate_verdicts(numbers.evaluate_parameters(published, runs, numbers.AS_PRINTED)))
    table.loc[table.published.notna() & table.verdict.isna(), "verdict"] = "implied by the other"
    if has_pairing(as_printed):
        paired_verdicts = _tabulate_verdicts(numbers.evaluate_paired_runs(published, runs))
        table = table.join(paired_verdicts.add_suffix("_paired"))
    return table if as_printed.identified.all() else table.assign(identified=as_printed.identified)


def has_pairing(estimates: pd.DataFrame) -> bool:
    """Return whether `estimates`, indexed by quantity, has regressions that are paired across the arms."""
    return bool(estimates.index.str.endswith("/factor_effect").any())


def list_mispaired_procedures(as_printed: pd.DataFrame, best: pd.DataFrame, part: str) -> list[str]:
    """Return the procedures whose fit, `as_printed` or `best`, mispairs the regressions in `part`."""
    fits = {numbers.AS_PRINTED: as_printed, numbers.MAXIMUM_LIKELIHOOD: best}
    return [
        procedure
        for procedure, fit in fits.items()
        if has_pairing(fit[fit.part == part].set_index("quantity")) and not fit.paired_rightly.all()
    ]


def _tabulate_verdicts(evaluations: list[numbers.Evaluation]) -> pd.DataFrame:
    """Return the interval and verdict of each of `evaluations`, indexed by quantity."""
    return pd.DataFrame(evaluations).set_index("quantity")[["low", "high", "verdict"]]


def tabulate_monte_carlo(as_printed: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    """Return each identified parameter's bias, RMSE and central 95% interval in `as_printed` and `best`."""
    is_successful = as_printed["sample"].map(flag_successful_starts(as_printed, best))
    labelled = as_printed.assign(procedure=np.where(is_successful, "good_start", "failed_start"))
    estimates = pd.concat(
        [labelled[is_successful], labelled[~is_successful], best.assign(procedure="maximum_likelihood")]
    )
    records = []
    for quantity, quantity_runs in estimates[estimates.identified].groupby("quantity", sort=False):
        for procedure, runs in quantity_runs.groupby("procedure", sort=False):
            errors = runs.value - runs.truth
            labels = {"quantity": quantity, "procedure": procedure, "truth": runs.truth.iloc[0]}
            accuracy = {"bias": errors.mean(), "rmse": compute_root_mean_square(errors)}
            records.append(labels | accuracy | compute_central_interval(runs.value))
    return pd.DataFrame(records).set_index(["quantity", "procedure"])


def tabulate_starts(**fits: pd.DataFrame) -> pd.DataFrame:
    """Return the failure rate of single starts. `fits` has the keys MODEL_as_printed and MODEL_best."""
    records = []
    for model in ("gmr", "gmlr", "gmlr_uc"):
        as_printed = fits[f"{model}_as_printed"]
        best = fits[f"{model}_best"]
        for procedure, estimates, failures in (
            ("as_printed", as_printed, ~flag_successful_starts(as_printed, best)),
            ("maximum_likelihood", best, get_run_diagnostics(best).missed),
        ):
            runs = get_run_diagnostics(estimates)
            records.append(
                {
                    "model": model,
                    "procedure": procedure,
                    "missed": failures.mean(),
                    "capped": runs.capped.mean(),
                    "median_steps": round(runs.iterations.median()),
                    "samples": len(runs),
                }
            )
    return pd.DataFrame(records).set_index(["model", "procedure"])


def tabulate_pairing(as_printed: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    """Return GMLR-UC's class correlations in `as_printed` and `best`, by whether the pairing is correct."""
    records = []
    for procedure, runs in (("as_printed", as_printed), ("maximum_likelihood", best)):
        for is_correct, correlations in runs[runs.part == "correlations"].groupby("paired_rightly"):
            by_replication = correlations.groupby("sample").value
            records.append(
                {
                    "procedure": procedure,
                    "pairing": "correct" if is_correct else "mispaired",
                    "samples": by_replication.ngroups,
                    "share": by_replication.ngroups / runs["sample"].nunique(),
                    "lower_correlation": by_replication.min().median(),
                    "higher_correlation": by_replication.max().median(),
                    "rmse": compute_root_mean_square(correlations.value - correlations.truth),
                    "accurate_runs": flag_accurate_correlations(correlations).sum(),
                }
            )
    true_correlations = best[best.part == "correlations"].truth
    records.append(
        {
            "procedure": "truth",
            "pairing": "",
            "lower_correlation": true_correlations.min(),
            "higher_correlation": true_correlations.max(),
        }
    )
    return (
        pd.DataFrame(records)
        .astype({"samples": "Int64", "accurate_runs": "Int64"})
        .set_index(["procedure", "pairing"])
    )


def tabulate_published_comparison(scores: pd.DataFrame, published: PublishedTable) -> pd.DataFrame:
    """Return Table 3.4: the `published` errors, those reproduced from `scores`, and the verdicts."""
    table = pd.DataFrame(numbers.evaluate_comparison(published, scores)).set_index(["quantity", "procedure"])
    table = table[["published", "reproduced", "low", "high", "verdict", "draws"]]
    return table.rename(columns={"draws": "samples"})


def tabulate_methods(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the mean errors in `scores`, by conditioning set and method."""
    groups = scores.assign(pehe=scores.root_pehe**2).groupby(["information", "method"], sort=False)
    table = groups.agg(
        root_pehe=("root_pehe", "mean"),
        mean_square=("pehe", "mean"),
        error=("error", "mean"),
        standard_error=("error", "sem"),
        samples=("error", "size"),
    )
    return table.sort_index(level="information", sort_remaining=False, kind="stable")
