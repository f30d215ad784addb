"""The figure that opens the report: every published number against its range."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from itemix.report.figures.style import BLUE, GREY, VERMILION, add_legend, create_panels
from itemix.report.labels import get_label
from itemix.report.tables import MISS_VERDICT

VERDICT_STYLES = {
    "consistent": {"color": BLUE, "marker": "o", "s": 11},
    "uninformative": {"edgecolor": GREY, "facecolor": "white", "marker": "s", "s": 13},
    MISS_VERDICT: {"color": VERMILION, "marker": "D", "s": 16},
}
ROW_JITTER = 0.36  # of a row's height, on each side: keeps the numbers of one table apart
LINEAR_LIMIT = 2  # half-widths: the axis is logarithmic beyond, so that distant misses fit
TICKS = (-30, -10, -3, -1, 0, 1, 3, 10, 30)


def plot_overview(verdicts: pd.DataFrame) -> Figure:
    """Plot the `position` of each of `verdicts` in its range, in a row for its `group`."""
    figure, ax = create_panels(height=4.6)
    ax.axvspan(-1, 1, color=BLUE, alpha=0.1, linewidth=0, label="Range of the reruns")
    groups = verdicts.groupby("group", sort=False)
    offsets = (2 * groups.cumcount() + 1) / groups.position.transform("size") - 1
    points = verdicts.assign(row=groups.ngroup() + ROW_JITTER * offsets)
    for verdict, style in VERDICT_STYLES.items():
        selected = points[points.verdict == verdict]
        ax.scatter(selected.position, selected.row, linewidths=0.8, label=verdict.capitalize(), **style)
    for point in points.dropna(subset="miss").to_dict("records"):
        side = np.sign(point["position"])
        ax.annotate(
            str(point["miss"]),
            (point["position"], point["row"]),
            xytext=(5 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=8,
        )
    ax.set_xscale("symlog", linthresh=LINEAR_LIMIT, linscale=1.5)
    limits = np.array([-1.5, 1.5]) * np.fmax([-points.position.min(), points.position.max()], LINEAR_LIMIT)
    ax.set_xticks(TICKS, [str(tick).replace("-", "−") for tick in TICKS])
    ax.set_xlim(*limits)
    ax.set_yticks(
        range(groups.ngroups),
        [str(get_label(group)).replace(", ", ",\n") for group in verdicts.group.unique()],
    )
    ax.set_yticks(np.arange(groups.ngroups - 1) + 0.5, minor=True)
    ax.grid(axis="y", which="minor", color="#e1e4e8")
    ax.tick_params(axis="y", which="both", length=0)
    ax.set(
        ylim=(groups.ngroups - 0.5, -0.5),
        xlabel="Published value, in half-widths\nfrom the centre of its range",
    )
    return add_legend(figure)
