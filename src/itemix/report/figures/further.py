"""Figures for the further studies."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from itemix.report.figures.style import (
    COLOURS,
    MARKERS,
    TRUTH_STYLE,
    add_legend,
    create_panels,
    set_row_ylabels,
)
from itemix.report.labels import get_label


def plot_calibration(deciles: pd.DataFrame) -> Figure:
    """Plot the observed against the predicted probability of benefit in `deciles`."""
    figure, ax = create_panels(height=3)
    for (information, group), marker in zip(deciles.groupby("information"), MARKERS, strict=False):
        ax.plot(
            group.predicted,
            group.observed_share,
            marker=marker,
            linestyle="",
            label=f"Given {get_label(information)}",
        )
    ax.axline((0, 0), slope=1, label="Perfect calibration", **TRUTH_STYLE)
    ax.set(xlabel="Predicted probability of benefit", ylabel="Share who benefit")
    return add_legend(figure)


def plot_error_by_dimension(summary: pd.DataFrame) -> Figure:
    """Plot each method's CATE error in `summary` against the number of covariates."""
    figure, ax = create_panels()
    for method, marker in zip(summary.columns.drop("samples"), MARKERS, strict=False):
        ax.plot(summary.index, summary[method], marker=marker, label=get_label(method))
    ax.set(xlabel="Covariates", ylabel="Error in the mean effect", ylim=(0, None))
    return add_legend(figure)


def plot_contraction(results: pd.DataFrame) -> Figure:
    """Plot the median distance to the true and to the limiting parameters at each EM iteration."""
    figure, axes = create_panels(2)
    sample_sizes = results["rows"].map("{:,} rows".format)
    for ax, column, target in zip(axes, ("to_truth", "to_limit"), ("the truth", "EM's limit"), strict=True):
        distance = results[column].clip(lower=1e-12)  # positive, for the log scale
        palette = sns.color_palette(COLOURS, sample_sizes.nunique())
        sns.lineplot(
            x=results.iteration,
            y=distance,
            hue=sample_sizes,
            style=sample_sizes,
            estimator="median",
            errorbar=None,
            palette=palette,
            ax=ax,
        )
        ax.set(yscale="log", xlabel="Iteration", ylabel=f"Distance to {target}")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], 1e-9))  # smaller distances are rounding error
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
        ax.get_legend().remove()
    return add_legend(figure)


def plot_recovery_map(summary: pd.DataFrame) -> Figure:
    """Plot heat maps of the recovery rate and interval width in `summary`, by effect and sample size."""
    figure, axes = create_panels(2, height=3, sharey=True)
    titles = {
        "share_recovered": "Share of samples that recover it",
        "median_width": "Median width of the 95% interval",
    }
    for ax, (column, title), colour_map in zip(axes, titles.items(), ("Blues", "Blues_r"), strict=True):
        grid = summary[column].unstack("rows").iloc[::-1].rename_axis(index=get_label, columns=get_label)
        grid = grid.rename(index="{:g}".format, columns="{:,}".format)
        sns.heatmap(grid, vmin=0, annot=True, fmt=".2f", cmap=colour_map, cbar=False, linewidths=0.5, ax=ax)
        ax.set_title(title)
        ax.tick_params(rotation=0, labelsize=8, length=0)
    axes[1].set_ylabel("")
    set_row_ylabels(axes, axes[0].get_ylabel())
    return figure
