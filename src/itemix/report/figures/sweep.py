"""The figure of a sweep."""

from itertools import cycle
from math import ceil
from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

from itemix.report.figures.style import COLOURS, FIGURE_WIDTH, MARKERS, add_legend
from itemix.report.labels import apply_labels, get_label

MAX_PANELS_PER_ROW = 3  # more would be too narrow for their titles
TITLE_WIDTH = 34  # characters that fit over a panel
LINE_WIDTH = 80  # characters of tick labels that fit across the figure
LEGEND_WIDTH = 115  # characters of the legend that fit across the figure
HANDLE_WIDTH = 8  # characters taken by a legend entry's marker and padding
MIN_TICK_WIDTH = 7  # characters: a sample size is never wrapped
PANEL_HEIGHT = 1.35  # inches


def plot_sweep(measure: pd.Series, key_count: int) -> Figure:
    """Plot `measure`, whose first `key_count` index levels are the swept keys, against the first of them.

    The next level selects the panel. The other keys and any further levels select the line.
    """
    table = apply_labels(measure.to_frame())
    key, *other_keys = table.columns[:key_count]
    panel_column, *line_columns, value_column = table.columns[key_count:]
    for other_key in other_keys:
        table[other_key] = f"{other_key} = " + table[other_key].astype(str)
    line_columns += other_keys
    swept_values = list(table[key].unique())
    table["position"] = table[key].map(swept_values.index)
    if line_columns:
        table["line"] = table[line_columns].astype(str).agg(", ".join, axis=1)
    else:
        table["line"] = str(get_label(measure.name))
    colours = dict(zip(table.line.unique(), cycle(COLOURS)))
    markers = dict(zip(table.line.unique(), cycle(MARKERS[1:])))

    panel_count = table[panel_column].nunique()
    row_count = ceil(panel_count / MAX_PANELS_PER_ROW)
    column_count = min(panel_count, MAX_PANELS_PER_ROW)
    tick_width = max(LINE_WIDTH // (column_count * len(swept_values)), MIN_TICK_WIDTH)
    tick_labels = [fill(str(value), tick_width) for value in swept_values]
    figure = Figure((FIGURE_WIDTH, 1.2 + row_count * PANEL_HEIGHT), layout="constrained")
    for panel_index, (panel_key, panel) in enumerate(table.groupby(panel_column, sort=False), 1):
        ax = figure.add_subplot(row_count, column_count, panel_index)
        for name, line in panel.groupby("line", sort=False):
            ax.plot(line.position, line[value_column], color=colours[name], marker=markers[name], label=name)
        title = panel_key if isinstance(panel_key, str) else f"{panel_column}: {panel_key!s}"
        ax.set_title(fill(title, TITLE_WIDTH), fontsize=7.5)
        ax.set_xticks(range(len(swept_values)), tick_labels)
        ax.tick_params(labelsize=7.5)
    figure.supylabel(value_column, fontsize=9)
    figure.suptitle(f"By {key}", fontsize=9.5)
    return add_legend(figure, max(LEGEND_WIDTH // (max(map(len, colours)) + HANDLE_WIDTH), 1))
