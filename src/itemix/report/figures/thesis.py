"""Figures for the thesis: its own, and those that test its claims."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from itemix.report.figures.style import (
    AS_PRINTED_COLOUR,
    GREEN,
    GREY,
    MLE_COLOUR,
    PUBLISHED_STYLE,
    TRUTH_STYLE,
    add_legend,
    create_panels,
    set_row_ylabels,
)

ERROR_VARIANCE_KEY = "m1/noise"  # of the first measurement, whose estimate Pre-Post EM collapses


def plot_em_trace(trace: pd.DataFrame) -> Figure:
    """Plot Figure 2.1, 2.2 or 3.1: Q in `trace`, and the log-likelihood, which alone must increase."""
    figure, axes = create_panels(2)
    for ax, column, label in zip(
        axes, ("q", "log_likelihood"), ("Q function", "Log-likelihood"), strict=True
    ):
        ax.plot(trace.index + 1, trace[column], color=AS_PRINTED_COLOUR, marker="o", markersize=2.5)
        ax.set(xlabel="Iteration", ylabel=label)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if trace.capped.any():
        figure.suptitle("Stopped at the iteration limit")
    return figure


def plot_q_decreases(gmr: pd.DataFrame, gmlr: pd.DataFrame, gmlr_uc: pd.DataFrame) -> Figure:
    """Plot the largest decrease in Q, and in the log-likelihood, of each run of each algorithm."""
    figure, axes = create_panels(3, sharey=True)
    titles = ("Algorithm 2 (GMR)", "Algorithm 3 (GMLR)", "Algorithm 4 (GMLR-UC)")
    for ax, title, runs in zip(axes, titles, (gmr, gmlr, gmlr_uc), strict=True):
        replications = runs.drop_duplicates("sample").sort_values("q_fall")
        ranks = np.arange(1, len(replications) + 1)
        ax.plot(ranks, replications.q_fall, ".", color=AS_PRINTED_COLOUR, markersize=5, label="Q function")
        ax.plot(ranks, replications.likelihood_fall, ".", color=GREY, markersize=1.5, label="Log-likelihood")
        ax.set_yscale("symlog", linthresh=1)
        ax.yaxis.set_major_formatter("{x:g}")
        ax.set(title=title, xlabel="Runs, by decrease in Q")
    set_row_ylabels(axes, "Largest decrease in a run")
    return add_legend(figure)


def plot_correlation(
    gmr: pd.DataFrame, gmlr: pd.DataFrame, gmlr_uc: pd.DataFrame, best: pd.DataFrame
) -> Figure:
    """Plot each algorithm's final against its initial correlation, with the range of the MLEs in `best`."""
    figure, axes = create_panels(3, sharex=True, sharey=True)
    for ax, title, runs in zip(axes, ("GMR", "GMLR", "GMLR-UC"), (gmr, gmlr, gmlr_uc), strict=True):
        replications = runs.drop_duplicates("sample")
        ax.scatter(
            replications.starting_correlation,
            replications.final_correlation,
            s=7,
            color=AS_PRINTED_COLOUR,
            alpha=0.7,
            linewidths=0,
            label="The thesis's algorithm",
        )
        ax.axhline(replications.true_correlation.iloc[0], label="Truth", **TRUTH_STYLE)
        ax.set(title=title, xlabel="Correlation at the start", xlim=(-1, 1), ylim=(-1, 1))
    low, high = best.value[best.part == "correlations"].quantile([0.025, 0.975])
    axes[2].axhspan(
        low, high, color=MLE_COLOUR, alpha=0.2, linewidth=0, zorder=0, label="Maximum likelihood, central 95%"
    )
    set_row_ylabels(axes, "Correlation reported")
    return add_legend(figure)


def plot_variance_collapse(
    as_printed: pd.DataFrame, best: pd.DataFrame, published: dict[str, float]
) -> Figure:
    """Plot histograms of the first measurement's error variance, by Pre-Post EM and maximum likelihood."""
    figure, ax = create_panels()
    printed, mle = (runs[runs.quantity == ERROR_VARIANCE_KEY] for runs in (as_printed, best))
    values = [runs.value.clip(lower=1e-6) for runs in (printed, mle)]  # positive, for the log scale
    bins = np.geomspace(min(map(min, values)) / 1.1, max(map(max, values)) * 1.1, 70)
    for estimates, colour, label in zip(
        values, (AS_PRINTED_COLOUR, MLE_COLOUR), ("Pre-Post EM", "Maximum likelihood"), strict=True
    ):
        ax.hist(estimates, bins, color=colour, label=label)
    ax.axvline(mle.truth.iloc[0], label="Truth", **TRUTH_STYLE)
    if ERROR_VARIANCE_KEY in published:
        ax.axvline(published[ERROR_VARIANCE_KEY], label="Published", **PUBLISHED_STYLE)
    ax.set(xscale="log", xlabel="Estimated error variance of the first measurement", ylabel="Replications")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter("")
    return add_legend(figure)


def plot_effect_distributions(gmr: pd.DataFrame, gmlr: pd.DataFrame, gmlr_uc: pd.DataFrame) -> Figure:
    """Plot each model's envelope for the CDF of individual effects, with the true CDF."""
    figure, axes = create_panels(3, sharey=True)
    for ax, title, curve in zip(axes, ("GMR", "GMLR", "GMLR-UC"), (gmr, gmlr, gmlr_uc), strict=True):
        label = "Fitted, over the couplings left open"
        ax.fill_between(
            curve.effect, curve.low, curve.high, color=MLE_COLOUR, alpha=0.45, linewidth=1.5, label=label
        )
        ax.plot(curve.effect, curve.true, label="Truth", **TRUTH_STYLE)
        ax.set(title=title, xlabel="Effect, Y(1) − Y(0)")
    set_row_ylabels(axes, "Share with a smaller effect")
    return add_legend(figure)


def plot_start_dependence(gmr: pd.DataFrame, gmr_best: pd.DataFrame, hidden_starts: pd.DataFrame) -> Figure:
    """Plot the log-likelihood gap of single GMR starts, and the range of the HVM's ATE over starts."""
    figure, (gmr_ax, hvm_ax) = create_panels(2, height=3)
    printed, mle = (runs.groupby("sample").log_likelihood.first() for runs in (gmr, gmr_best))
    log_likelihood_gap = (mle - printed).dropna().clip(lower=0.01)
    gmr_ax.ecdf(log_likelihood_gap, complementary=True, color=AS_PRINTED_COLOUR)
    gmr_ax.set(
        title="GMR by Algorithm 2",
        xscale="log",
        xlabel="Shortfall in log-likelihood",
        ylabel="Share of starts further short",
    )
    gmr_ax.xaxis.set_major_formatter("{x:g}")
    gmr_ax.xaxis.set_minor_formatter("")
    for stopping, label, colour, marker in (
        ("converged", "EM run to convergence", AS_PRINTED_COLOUR, "o"),
        ("truncated", f"EM stopped after {hidden_starts.max_iter.min()} iterations", GREEN, "s"),
    ):
        ates = hidden_starts[hidden_starts.stopping == stopping].groupby(["effect", "sample"]).ate
        hvm_ax.scatter(
            ates.min(), ates.max(), s=14, color=colour, marker=marker, alpha=0.8, linewidths=0, label=label
        )
    hvm_ax.axline((0, 0), slope=1, color=GREY, linewidth=0.8, label="All starts agree")
    hvm_ax.set(
        title="The HVM at small effects", xlabel="Lowest ATE of a data set's starts", ylabel="Highest ATE"
    )
    return add_legend(figure)
