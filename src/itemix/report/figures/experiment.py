"""The figure of one performance measure of an experiment."""

from math import ceil
from textwrap import fill

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from itemix.report.experiment import list_grid_keys
from itemix.report.figures.style import COLOURS, FIGURE_WIDTH, MARKERS, TRUTH_STYLE, add_legend

MAX_PANELS_PER_ROW = 3  # more would be too narrow for their titles
PANEL_HEIGHT = 2.1  # inches
MARGIN_HEIGHT = 0.8  # inches, for the legend
LINE_LENGTH = 78  # characters that fit across the figure
HANDLE_LENGTH = 8  # characters taken by a legend entry's marker and padding
MIN_TICK_LENGTH = 7  # characters: a sample size is never wrapped
DODGE_WIDTH = 0.3  # of the distance between ticks: keeps the methods' error bars apart
NORMAL_QUANTILE = 1.96  # for a 95% interval
TARGET_VALUES = {"coverage": 0.95, "bias": 0, "ratio": 1}  # by the measure's suffix


def plot_measure(estimates: pd.DataFrame, label: str) -> Figure:
    """Plot one measure for each method, with 95% Monte Carlo intervals.

    Parameters
    ----------
    estimates : DataFrame
        The measure's rows of performance.csv. A design's first grid key is on the x axis, and each
        combination of its other keys has a panel.
    label : str
        The label of the y axis.

    Returns
    -------
    Figure
    """
    points = _assign_panels(estimates)
    methods = list(points.method.unique())
    panel_count = points.panel.nunique()
    row_count = ceil(panel_count / MAX_PANELS_PER_ROW)
    column_count = ceil(panel_count / row_count)
    target = TARGET_VALUES.get(estimates.measure.iloc[0].rpartition("_")[2])
    grid = sns.FacetGrid(points, col="panel", col_wrap=column_count, sharex=False, sharey=False)
    first_axes: dict[str, Axes] = {}
    for name, panel in points.groupby("panel", sort=False):
        ax = grid.axes_dict[name]
        ax.sharey(first_axes.setdefault(panel.design.iloc[0], ax))  # designs may differ in scale
        _draw_panel(ax, panel, methods, LINE_LENGTH // column_count)
        if target is not None:
            ax.axhline(target, **TRUTH_STYLE, zorder=0)
    figure = grid.figure
    plt.close(figure)
    figure.set_size_inches(FIGURE_WIDTH, MARGIN_HEIGHT + row_count * PANEL_HEIGHT)
    figure.set_layout_engine("constrained")
    figure.supylabel(label, fontsize="medium")
    return add_legend(figure, max(LINE_LENGTH // (max(map(len, methods)) + HANDLE_LENGTH), 1))


def _draw_panel(ax: Axes, panel: pd.DataFrame, methods: list[str], line_length: int) -> None:
    """Draw a line on `ax` for each of `methods` that has estimates in `panel`. `line_length` wraps text."""
    ticks = list(panel.x_value.unique())
    for index, method in enumerate(methods):
        line = panel[panel.method == method].dropna(subset="estimate")
        if line.empty:
            continue
        offset = DODGE_WIDTH * ((index + 0.5) / len(methods) - 0.5)
        ax.errorbar(
            line.x_value.map(ticks.index) + offset,
            line.estimate,
            NORMAL_QUANTILE * line.mcse,
            color=COLOURS[index % len(COLOURS)],
            marker=MARKERS[(index + index // len(COLOURS)) % len(MARKERS)],  # shifts when the colours repeat
            label=f" {method}",  # a legend omits a label that starts with an underscore
        )
    tick_length = max(line_length // len(ticks), MIN_TICK_LENGTH)
    ax.set_xticks(range(len(ticks)), [fill(tick, tick_length) for tick in ticks])
    ax.set(xlim=(-0.5, len(ticks) - 0.5), xlabel=panel.x_key.iloc[0])
    ax.set_title(fill(panel.panel.iloc[0], line_length))


def _assign_panels(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return each row of `estimates` with its `panel` title, and its `x_key` and `x_value`."""
    grid_keys = list_grid_keys(estimates)
    points = []
    for row in estimates.to_dict("records"):
        x_key, *panel_keys = [key for key in grid_keys if pd.notna(row[key])] or [""]
        panel = ", ".join([row["design"], *(f"{key} = {row[key]}" for key in panel_keys)])
        point = {key: row[key] for key in ("design", "method", "estimate", "mcse")}
        points.append(point | {"panel": panel, "x_key": x_key, "x_value": row.get(x_key, "")})
    return pd.DataFrame(points)
