"""Summaries of Monte Carlo replications. A summary table is indexed by its grouping keys."""

import pandas as pd

TAIL_PROBABILITY = 0.025  # on each side of a central 95% interval
CRITICAL_Z = 2  # standard errors: a one-sided level of about 2.5%
LOGLIK_TOLERANCE = 1.0  # runs that converge to the same optimum differ by a tenth of this


def compute_central_interval(values: pd.Series) -> dict[str, float]:
    """Return the limits of the central 95% of `values`, and their count."""
    low, high = values.quantile([TAIL_PROBABILITY, 1 - TAIL_PROBABILITY])
    return {"low": low, "high": high, "samples": int(values.count())}


def compute_root_mean_square(values: pd.Series) -> float:
    """Return the square root of the mean of the squared `values`."""
    return float((values**2).mean() ** 0.5)


def compute_standard_error(values: pd.Series) -> float:
    """Return the standard error of the mean of `values`."""
    return float(values.std() / values.count() ** 0.5)


def compute_rate_error(rate: float, count: int) -> float:
    """Return the standard error of a proportion of `count` trials with probability `rate`."""
    return (rate * (1 - rate) / max(count, 1)) ** 0.5


def compute_quantile_error(values: pd.Series, probability: float = 0.5) -> float:
    """Return the distribution-free standard error of the quantile of `values` at `probability`."""
    margin = compute_rate_error(probability, len(values))
    low, high = values.quantile([max(probability - margin, 0), min(probability + margin, 1)])
    return float(high - low) / 2


def compute_rms_standard_error(values: pd.Series) -> float:
    """Return the delta-method standard error of the root mean square of `values`."""
    return compute_standard_error(values**2) / (2 * compute_root_mean_square(values)) if values.any() else 0.0


def get_run_diagnostics(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return one row per replication of `estimates`, which repeats a run's diagnostics for each parameter."""
    return estimates.drop_duplicates("sample").set_index("sample")


def flag_successful_starts(as_printed: pd.DataFrame, best: pd.DataFrame) -> pd.Series:
    """Return, by replication, whether the run in `as_printed` reached the maximum likelihood in `best`.

    The likelihood of Pre-Post EM is unbounded, so its start is successful if it pairs the classes correctly.
    """
    runs = get_run_diagnostics(as_printed)
    if (as_printed.part == "measurements").any():
        return runs.paired_rightly
    maximum = get_run_diagnostics(best).log_likelihood.reindex(runs.index)
    return ~(maximum - runs.log_likelihood > LOGLIK_TOLERANCE)


def average_over_replications(
    results: pd.DataFrame, by: list[str], medians: list[str] | None = None
) -> pd.DataFrame:
    """Return each measure's mean in `results`, grouped by `by`, or its median if it is in `medians`."""
    applicable = results.dropna(subset=by).dropna(axis=1, how="all")
    groups = applicable.convert_dtypes(convert_string=False, convert_floating=False).groupby(by, sort=False)
    measures = [str(name) for name in applicable if name not in [*by, "sample"]]
    table = groups.agg({name: "median" if name in (medians or []) else "mean" for name in measures})
    return table.astype(float).assign(samples=groups.size())
