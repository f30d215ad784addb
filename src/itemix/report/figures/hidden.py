"""Figures for the hidden-treatment paper."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from itemix.report.figures.style import (
    AS_PRINTED_COLOUR,
    COLOURS,
    GREEN,
    GREY,
    MARKERS,
    MLE_COLOUR,
    PUBLISHED_STYLE,
    PURPLE,
    TRUTH_STYLE,
    add_legend,
    create_panels,
)
from itemix.report.labels import get_label
from itemix.report.levels import CUTOFF


def plot_model_diagram() -> Figure:
    """Plot the paper's Figure 1: the causal diagram of the model."""
    figure, ax = create_panels(height=2.5)
    positions = {"x": (0, 0), "d": (1.6, 1.1), "y": (3.2, 0)}
    labels = {"x": "Covariates", "d": "Treatment (hidden)", "y": "Outcome"}
    circles = {}
    for name, (x, y) in positions.items():
        is_hidden = name == "d"
        circles[name] = Circle(
            (x, y),
            0.3,
            facecolor="white" if is_hidden else "#d6eaf6",
            edgecolor="black",
            linestyle="--" if is_hidden else "-",
        )
        ax.add_patch(circles[name])
        ax.text(x, y, name, ha="center", va="center", fontsize=14, style="italic")
        ax.text(x, y + (0.46 if is_hidden else -0.46), labels[name], ha="center", va="center")
    for start, end in ("xd", "xy", "dy"):
        ax.add_patch(
            FancyArrowPatch(
                positions[start],
                positions[end],
                patchA=circles[start],
                patchB=circles[end],
                arrowstyle="-|>",
                mutation_scale=14,
                color="black",
            )
        )
    ax.set(xlim=(-0.8, 4), ylim=(-0.65, 1.75), aspect="equal")
    ax.set_axis_off()
    return figure


def plot_accuracy_by_effect(summary: pd.DataFrame) -> Figure:
    """Plot the paper's Figure 2 from `summary`, and in a separate panel the maximum-likelihood ATE."""
    figure, (error_ax, ate_ax, mle_ax) = create_panels(3, height=3.1)
    mle_ax.sharey(ate_ax)
    # The oracle's markers are open and larger, because the HVM's coincide with them.
    styles: dict[str, dict[str, Any]] = {
        "observed": {"color": PURPLE, "marker": "x", "linestyle": "none"},
        "oracle": {"color": GREEN, "marker": "o", "markersize": 8, "fillstyle": "none", "linewidth": 0.8},
        "hvm_em": {"color": AS_PRINTED_COLOUR, "marker": "o", "markersize": 3.5},
    }
    for method, style in styles.items():
        group = summary.xs(method, level="method")
        error_ax.plot(group.index, group.misclassification, **style)
        ate_ax.plot(group.index, group.mean_ate, label=get_label(method), **style)
    mle = summary.xs("hvm_best", level="method")
    mle_ax.plot(mle.index, mle.mean_ate, color=MLE_COLOUR, marker="s", label=get_label("hvm_best"))
    mle_ax.fill_between(
        mle.index, mle.low, mle.high, color=MLE_COLOUR, alpha=0.13, linewidth=0, label="Its central 95%"
    )
    mle_ax.plot(mle.index, mle.true_ate, label="Truth", **TRUTH_STYLE)
    for ax, title, measure in (
        (error_ax, "The paper's methods", "Misclassification"),
        (ate_ax, "The paper's methods", "Estimated ATE"),
        (mle_ax, "Added here", "Estimated ATE"),
    ):
        ax.set(title=title, xlabel="Effect θ₀, logit scale", ylabel=measure)
    return add_legend(figure, 3)


def plot_accuracy_by_sample_size(summary: pd.DataFrame) -> Figure:
    """Plot the misclassification and ATE in `summary` against the sample size, for each effect size."""
    figure, (error_ax, ate_ax) = create_panels(2)
    by_effect = summary.reset_index().groupby("effect")
    for (effect, group), colour, marker in zip(by_effect, cycle(COLOURS), cycle(MARKERS)):
        error_ax.plot(group["rows"], group.misclassification, color=colour, marker=marker)
        ate_ax.plot(group["rows"], group.mean_ate, color=colour, marker=marker, label=f"θ₀ = {effect:g}")
        ate_ax.fill_between(group["rows"], group.low, group.high, color=colour, alpha=0.15, linewidth=0)
        ate_ax.axhline(group.true_ate.iloc[0], label="Truth", **TRUTH_STYLE)
    for ax, measure in ((error_ax, "Misclassification"), (ate_ax, "Estimated ATE")):
        ax.set(xscale="log", xlabel="Sample size n", ylabel=measure)
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.xaxis.set_minor_formatter("")
    return add_legend(figure)


def plot_solver_comparison(results: pd.DataFrame) -> Figure:
    """Plot each solver's ATE error in `results`, and its ATE against the maximum-likelihood estimate."""
    figure, (error_ax, ate_ax) = create_panels(2)
    for (solver, group), colour, marker in zip(
        results.groupby("solver", sort=False), (AS_PRINTED_COLOUR, GREEN), MARKERS, strict=False
    ):
        error_ax.ecdf((group.ate - group.true_ate).abs(), complementary=True, color=colour)
        ate_ax.scatter(
            group.best_ate,
            group.ate,
            s=12,
            color=colour,
            marker=marker,
            alpha=0.7,
            linewidths=0,
            label=get_label(solver),
        )
    error_ax.set(xlabel="Error in the ATE", ylabel="Share of runs with a larger one")
    ate_ax.axline((results.best_ate.mean(),) * 2, slope=1, color=GREY, linewidth=0.8, label="Equality")
    ate_ax.set(xlabel="ATE at the maximum", ylabel="ATE where EM stops")
    return add_legend(figure)


def plot_profile_likelihood(
    profile: pd.DataFrame, facts: pd.DataFrame | None = None, published: dict[str, float] | None = None
) -> Figure:
    """Plot the profile log-likelihood for each link, with the experimental and the published estimate."""
    figure, ax = create_panels(height=3)
    for (link, group), colour, marker in zip(
        profile.groupby("link", sort=False), COLOURS, MARKERS, strict=False
    ):
        relative_log_likelihood = group.log_likelihood - group.log_likelihood.max()
        ax.plot(
            group.ate,
            relative_log_likelihood,
            color=colour,
            marker=marker,
            markersize=3,
            label=f"Profile likelihood, {link}",
        )
    ax.axhline(-CUTOFF, color=GREY, linewidth=0.8, label="95% cutoff")
    if facts is not None:
        ax.axvline(facts.difference.iloc[0], label="Estimate with the treatment observed", **TRUTH_STYLE)
    if published and "hvm/ate" in published:
        ax.axvline(published["hvm/ate"], label="Published estimate", **PUBLISHED_STYLE)
    ax.set(xlabel="Average treatment effect", ylabel="Relative log-likelihood", ylim=(-5, 0.3))
    return add_legend(figure, 2)
