"""The tables and the page of a Monte Carlo experiment."""

import math

import pandas as pd

from itemix.report.pages import Exhibit, Page, Part, Point, Section

SIGNIFICANT_DIGITS = 6  # significant, because the outcome's scale is the user's
MCSE_DIGITS = 2  # on the page, the MCSE has this many significant digits and the estimate the same decimals
MAX_ERROR_MESSAGES = 20  # messages that quote the data may all differ
MCSE_NOTE = "mcse is the Monte Carlo standard error. A measure that a method cannot give is empty."
MEASURE_LABELS = {
    "cate_rmse": "RMSE of the CATE",
    "cate_rmse_ratio": "RMSE of the CATE, as a ratio",
    "cate_coverage": "Coverage of the CATE's 95% interval",
    "cate_interval_width": "Width of the CATE's 95% interval",
    "ate_bias": "Bias of the ATE",
    "ate_empirical_se": "Empirical standard error of the ATE",
    "ate_mse": "MSE of the ATE",
    "ate_rmse": "RMSE of the ATE",
    "ate_rmse_ratio": "RMSE of the ATE, as a ratio",
    "ate_coverage": "Coverage of the ATE's 95% interval",
    "ate_interval_width": "Width of the ATE's 95% interval",
    "ite_rmse": "RMSE of the unit-level effects",
    "ite_coverage": "Coverage of the 95% prediction interval",
    "ite_interval_width": "Width of the 95% prediction interval",
    "failure_rate": "Failure rate",
    "seconds": "Seconds to fit and predict",
    "seconds_ratio": "Seconds, as a ratio",
}
SECTION_TITLES = {"cate": "CATE", "ate": "ATE", "ite": "Unit-level effects"}  # by the measure's prefix


def get_measure_label(measure: str) -> str:
    """Return the label of `measure`, or its name if it is a user's."""
    return MEASURE_LABELS.get(measure, measure)


def list_grid_keys(performance: pd.DataFrame) -> list[str]:
    """Return the columns of `performance` between `design` and `method`."""
    columns = list(performance.columns)
    return columns[1 : columns.index("method")]


def format_performance(performance: pd.DataFrame) -> pd.DataFrame:
    """Return `performance` with its estimates and MCSEs as text."""
    numbers = performance[["estimate", "mcse"]].map(f"{{:.{SIGNIFICANT_DIGITS}g}}".format, na_action="ignore")
    return performance.assign(estimate=numbers.estimate, mcse=numbers.mcse)


def build_experiment_page(
    name: str,
    performance: pd.DataFrame,
    results: pd.DataFrame,
    figures: dict[str, bytes],
    settings: dict[str, str],
    reference: str | None,
) -> Page:
    """Build the page of an experiment.

    Parameters
    ----------
    name : str
        The experiment's name.
    performance : DataFrame
        The table of performance.csv.
    results : DataFrame
        A row for each fit, with its `design`, `cell`, `method` and `error`.
    figures : dict
        PNG images, by measure.
    settings : dict
        The provenance to list, by config key.
    reference : str or None
        The method in the denominator of the ratios.

    Returns
    -------
    Page
        A table for each measure that any method gives, the figures, the failures and the settings.
    """
    parts: dict[str, list[Part]] = {}
    measures = list(performance.dropna(subset="estimate").measure)
    for measure in dict.fromkeys([*(key for key in MEASURE_LABELS if key in measures), *measures]):
        section = parts.setdefault(SECTION_TITLES.get(measure.partition("_")[0], "Other measures"), [])
        title = get_measure_label(measure)
        note = f" Relative to {reference}, paired by replication." if title.endswith("as a ratio") else ""
        if measure in figures:
            caption = f"Bars are 95% Monte Carlo intervals.{note}"
            section.append(Exhibit(f"Figure: {title}", caption, png=figures[measure]))
        table = _pivot_methods(performance[performance.measure == measure])
        section.append(Exhibit(title, f"Monte Carlo standard errors in brackets.{note}", table))
    failures = results[results.error != ""]
    notices = []
    if len(failures):
        notices.append(
            f"{len(failures):,} of {len(results):,} fits failed."
            " Every measure but the failure rate is conditional on success."
        )
        counts = failures.value_counts(["method", "error"]).head(MAX_ERROR_MESSAGES).reset_index()
        parts["Failures"] = [Exhibit("The most frequent errors", "The logs have the tracebacks.", counts)]
    settings_table = pd.DataFrame(settings.items(), columns=["key", "value"])
    parts["Settings"] = [Exhibit("What produced these results", table=settings_table)]
    dataset_count = len(results.drop_duplicates(["design", "cell", "replication"]))
    headline = (
        f"Methods: {', '.join(results.method.unique())}. Data sets, the same for each: {dataset_count:,}."
    )
    sections = [Section(title, section_parts) for title, section_parts in parts.items()]
    return Page(f"Experiment {name}", headline, _count_best_cells(performance), notices, sections)


def _count_best_cells(performance: pd.DataFrame) -> list[Point]:
    """Return, for each method that has one, the number of grid cells where its `cate_rmse` is lowest."""
    errors = performance[performance.measure == "cate_rmse"].dropna(subset="estimate")
    best = errors.sort_values("estimate", kind="stable").drop_duplicates(["design", *list_grid_keys(errors)])
    return [
        Point(str(method), f"has the lowest estimated RMSE of the CATE in {count} of {len(best)} grid cells.")
        for method, count in best.method.value_counts().items()
    ]


def _pivot_methods(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return one measure's `estimates` with a row for each grid cell and a column for each method."""
    cells = estimates[["design", *list_grid_keys(estimates)]].drop_duplicates().reset_index(drop=True)
    for method, group in estimates.groupby("method", sort=False):
        header = f"method {method}" if method in cells else method
        cells[header] = list(map(_format_estimate, group.estimate, group.mcse))
    return cells


def _format_estimate(estimate: float, mcse: float) -> str:
    """Return "estimate (mcse)", rounded to MCSE_DIGITS of `mcse`."""
    if math.isnan(estimate):
        return ""
    if not 0 < mcse < math.inf:
        return f"{estimate:.3g}" + (" (0)" if mcse == 0 else "")
    decimals = max(MCSE_DIGITS - 1 - math.floor(math.log10(mcse)), 0)
    return f"{estimate:.{decimals}f} ({mcse:.{decimals}f})"
