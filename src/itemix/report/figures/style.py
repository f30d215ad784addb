"""The shared figure style: colour-blind safe, with fixed line styles for true and published values."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's palette, and a grey.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
VERMILION = "#d55e00"
GREY = "#6b7280"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, GREY, VERMILION)
MARKERS = "os^Dvp"
TRUTH_STYLE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.1}
PUBLISHED_STYLE: dict[str, Any] = {"color": VERMILION, "linestyle": ":", "linewidth": 1.6}
AS_PRINTED_COLOUR = ORANGE
MLE_COLOUR = BLUE
FIGURE_WIDTH = 6.5  # inches: the text width of a page
PHONE_WIDTH = 3.7  # inches: 9-point text is then about 12 pixels high on a phone
PHONE_DPI = 170  # nearly two image pixels per CSS pixel
MAX_SHORT_LABEL = 20  # characters: two such legend entries fit side by side on a phone
_for_phone = ContextVar("for_phone", default=False)

RC_PARAMS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "text.parse_math": False,
}


@contextmanager
def use_style(for_phone: bool = False) -> Iterator[None]:
    """Apply the style within the context. With `for_phone`, figures are narrow and their panels stacked."""
    token = _for_phone.set(for_phone)
    try:
        with matplotlib.rc_context(RC_PARAMS | ({"savefig.dpi": PHONE_DPI} if for_phone else {})):
            yield
    finally:
        _for_phone.reset(token)


def create_panels(panel_count: int = 1, height: float = 2.7, **options: Any) -> tuple[Figure, Any]:
    """Return a figure and its `panel_count` axes, each `height` inches high. `options` go to `subplots`."""
    if _for_phone.get():
        figure = Figure((PHONE_WIDTH, 0.8 + 0.8 * height * panel_count), layout="constrained")
        axes = figure.subplots(panel_count, 1, **options)
        for ax in figure.axes:
            ax.tick_params(labelbottom=True)  # a shared x axis would label only the last panel
        return figure, axes
    figure = Figure((FIGURE_WIDTH, height), layout="constrained")
    return figure, figure.subplots(1, panel_count, **options)


def set_row_ylabels(axes: Any, label: str) -> None:
    """Set `label` as the y label of the first of `axes` in each row."""
    for ax in axes:
        if ax.get_subplotspec().is_first_col():
            ax.set_ylabel(label)


def add_legend(figure: Figure, column_count: int = 4) -> Figure:
    """Return `figure` with one legend below it, which merges the entries of all its axes."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if _for_phone.get():
        column_count = 2 if max(map(len, entries), default=0) <= MAX_SHORT_LABEL else 1
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=column_count)
    return figure


def write_figure(figure: Figure, path: str | Path) -> None:
    """Write `figure` to `path`, without a creation date, so that a rerun gives the same bytes."""
    figure.savefig(path, metadata={"CreationDate": None} if Path(path).suffix == ".pdf" else None)
    figure.set_layout_engine("none")  # the next format keeps this layout
