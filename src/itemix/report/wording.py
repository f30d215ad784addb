"""Numbers and tables as a study's reports word them."""

import math
from collections.abc import Iterable
from typing import Any, Protocol

import pandas as pd

from itemix.report.pages import Exhibit
from itemix.results import AnalysisResult, AverageResult, TableSummary


class HasLimits(Protocol):
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def format_number(value: float | None, digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return ""
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value + 0.0:.{digits}g}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def format_interval(interval: HasLimits) -> str:
    return f"{format_number(interval.low)} to {format_number(interval.high)}"


def format_names(names: Iterable[str]) -> str:
    *first, last = (f"“{name}”" for name in names)
    return f"{', '.join(first)} and {last}" if first else last


def describe_outcome(result: TableSummary) -> str:
    """Return the quantity that the effect is an effect on."""
    outcome = result.options.outcome
    if isinstance(result, AverageResult) and outcome in result.top_coded_columns:
        return f"“{outcome}”, with its extreme values top-coded,"
    if isinstance(result, AnalysisResult) and result.options.horizon is not None:
        return f"“{outcome}”, counted up to {result.options.horizon:,.12g},"
    return f"“{outcome}”" if result.event is None else f"the probability that “{outcome}” is “{result.event}”"


def make_table(records: Iterable[Any], **labels: str) -> pd.DataFrame:
    """The fields that are given labels, with three significant digits."""

    def format_cell(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int):
            return f"{value:,}"
        return value if isinstance(value, str) else format_number(value)

    return pd.DataFrame(
        [{label: format_cell(getattr(row, key)) for key, label in labels.items()} for row in records]
    )


def make_row_count_table(result: TableSummary) -> Exhibit:
    caption = "A row is dropped if it lacks its outcome, arm, cluster or stratum, but not a covariate."
    if result.treated is not None:
        caption = f"The treated arm is the rows marked “{result.treated}”. {caption}"
    return Exhibit(
        "Rows used and dropped", caption, make_table(result.rows, arm="Arm", used="Used", dropped="Dropped")
    )
