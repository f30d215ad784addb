"""The two charts of a study's page, as inline SVG: a plotting library would take longer than the analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from itemix.arrays import Array
from itemix.report.pages import templates
from itemix.report.wording import format_interval, format_number
from itemix.results import Subgroup

ROUND_STEPS = np.array([1, 2, 5, 10])


@dataclass(frozen=True)
class _Axis:
    start: float
    end: float

    def locate(self, value: Any) -> Any:
        """In percent of the length."""
        return np.round(100 * (value - self.start) / ((self.end - self.start) or 1), 1)

    def make_ticks(self, pattern: str = ",.6g") -> list[tuple[float, str]]:
        """Up to six, at round numbers."""
        low, high = sorted((self.start, self.end))
        min_step = (high - low) / 5 or 1
        steps = ROUND_STEPS * 10 ** np.floor(np.log10(min_step))
        step = steps[steps >= min_step * 0.999][0]
        values = step * np.arange(np.ceil(low / step), np.floor(high / step + 1e-9) + 1) + 0.0
        return [(self.locate(value), format(value, pattern)) for value in values]


def draw_intervals(groups: Sequence[Subgroup], average: float | None) -> Markup:
    """A row for each group, against lines at zero and at the average."""
    axis = _Axis(min(0, *(item.low for item in groups)), max(0, *(item.high for item in groups)))
    lines = [
        {
            "label": item.group,
            "text": f"{format_number(item.effect)} ({format_interval(item)})",
            "low": axis.locate(item.low),
            "centre": axis.locate(item.effect),
            "high": axis.locate(item.high),
        }
        for item in groups
    ]
    return _load_macros().draw_intervals(
        lines, axis.locate(0), None if average is None else axis.locate(average)
    )


def draw_curve(
    x: Array, y: Array, band: Array, level: float, x_label: str, x_pattern: str = ",.6g"
) -> Markup:
    """A line in a (2, points) band, with a dashed line at the level."""
    x_axis = _Axis(x.min(), x.max())
    y_axis = _Axis(max(band.max(), level), min(band.min(), level))

    def format_points(x: Array, y: Array) -> str:
        return " ".join(
            f"{x_offset},{y_offset}"
            for x_offset, y_offset in zip(x_axis.locate(x), y_axis.locate(y), strict=True)
        )

    outline = format_points(np.r_[x, x[::-1]], np.r_[band[0], band[1][::-1]])
    return _load_macros().draw_curve(
        format_points(x, y),
        outline,
        x_axis.make_ticks(x_pattern),
        y_axis.make_ticks(),
        x_label,
        y_axis.locate(level),
    )


def _load_macros() -> Any:
    return templates().get_template("charts.html").module
