"""Doudchenko's claims about the hidden variable model (HVM)."""

import numpy as np
import pandas as pd

from itemix.replication.published import PublishedTable
from itemix.replication.summaries import (
    compute_quantile_error,
    compute_rms_standard_error,
    compute_root_mean_square,
    compute_standard_error,
)
from itemix.replication.verdicts.claim import Claim, Criterion
from itemix.replication.verdicts.rules import OUTSIDE, ReferenceInterval, assign_verdict

MISCLASSIFICATION_TOLERANCE = 0.02  # about the rate's sampling error at n = 1,000
ATE_TOLERANCE = 0.05  # two runs that converge to one optimum can each stop 0.02 from it
MIN_DISAGREEMENT_RATE = 0.25  # of data sets: a user who reruns a few analyses would notice it
MAX_IDENTIFIED_SHARE = 0.5  # of the possible range of the ATE, as in HiddenTreatment.identified_
MISSING_DATA_MESSAGE = "The voucher file is missing."


def _pivot_by_method(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return `measure` from `results`, with a row per effect size and replication and a column per method."""
    return results.pivot(index=["effect", "sample"], columns="method", values=measure)


def check_misclassification_by_effect(results: pd.DataFrame) -> Claim:
    """Test whether misclassification in `results` decreases with the effect size."""
    by_effect = _pivot_by_method(results, "misclassification").hvm_em.groupby("effect")
    errors = by_effect.mean()
    standard_error = 2**0.5 * by_effect.sem().max()  # of a difference between two independent means
    decrease, max_increase = errors.iloc[0] - errors.iloc[-1], errors.diff().max()
    return Claim(
        "stronger_is_easier",
        "Doudchenko, section 3",
        "The stronger the effect, the easier it is to guess who was treated.",
        [
            Criterion("the total decrease", decrease, "above", MISCLASSIFICATION_TOLERANCE, standard_error),
            Criterion(
                "each step's change", max_increase, "below", MISCLASSIFICATION_TOLERANCE, standard_error
            ),
        ],
        f"Misclassification goes from {errors.iloc[0]:.1%} at an effect of {errors.index[0]:g} to"
        f" {errors.iloc[-1]:.1%} at {errors.index[-1]:g}.",
        "hvm_figure_2",
    )


def check_oracle_misclassification(results: pd.DataFrame) -> Claim:
    """Test whether the HVM's misclassification in `results` matches the oracle's at every effect size."""
    errors = _pivot_by_method(results, "misclassification")
    differences = (errors.hvm_em - errors.oracle).groupby("effect")
    max_difference = differences.mean().abs().max()
    return Claim(
        "same_as_oracle",
        "Doudchenko, section 3",
        "The HVM misclassifies as much as the oracle.",
        [
            Criterion(
                "that gap", max_difference, "below", MISCLASSIFICATION_TOLERANCE, differences.sem().max()
            )
        ],
        f"The largest gap at any effect is {max_difference:.3f}. With half of the units treated, both predict"
        " the treatment to equal the outcome.",
        "hvm_figure_2",
    )


def check_convergence_to_oracle(results: pd.DataFrame) -> Claim:
    """Test whether the HVM's ATE in `results` approaches the oracle's as the effect size increases."""
    ates = _pivot_by_method(results, "ate")
    means = ates.groupby("effect").mean()
    differences = (ates.hvm_em - ates.oracle).groupby("effect")
    distances = differences.agg(compute_root_mean_square)
    criterion = Criterion(
        "their root mean squared gap at the largest effect",
        distances.iloc[-1],
        "below",
        min(ATE_TOLERANCE, distances.iloc[0]),
        differences.agg(compute_rms_standard_error).iloc[-1],
    )
    return Claim(
        "converges_to_oracle",
        "Doudchenko, section 3",
        "As the effect grows, the HVM's ATE converges to the oracle's.",
        [criterion],
        f"Their means are {means.hvm_em.iloc[0]:.3f} and {means.oracle.iloc[0]:.3f} at an effect of"
        f" {means.index[0]:g}, and {means.hvm_em.iloc[-1]:.3f} and {means.oracle.iloc[-1]:.3f} at"
        f" {means.index[-1]:g}.",
        "hvm_figure_2",
    )


def check_sample_size_insensitivity(results: pd.DataFrame, measure: str) -> Claim:
    """Test whether `measure` in `results` is insensitive to the sample size.

    The claim fails if the largest n halves the ATE's RMSE, or lowers misclassification by its tolerance.
    """
    if measure == "ate":
        label = "the ATE's root mean squared error"
        by_size = (results.ate - results.true_ate).groupby(results["rows"])
        errors, standard_errors = (
            by_size.agg(compute_root_mean_square),
            by_size.agg(compute_rms_standard_error),
        )
        max_decrease = errors.iloc[0] / 2
    else:
        label = "misclassification"
        errors = results.groupby("rows").misclassification.mean()
        standard_errors = results.groupby(["rows", "sample"]).misclassification.mean().groupby("rows").sem()
        max_decrease = MISCLASSIFICATION_TOLERANCE
    standard_error = np.hypot(standard_errors.iloc[0], standard_errors.iloc[-1])
    return Claim(
        f"sample_size_{measure}",
        "Doudchenko, section 3",
        f"A larger sample hardly changes {label}.",
        [Criterion("the decrease", errors.iloc[0] - errors.iloc[-1], "below", max_decrease, standard_error)],
        f"Pooled over the effect sizes, it goes from {errors.iloc[0]:.3f} at n = {errors.index[0]:,} to"
        f" {errors.iloc[-1]:.3f} at n = {errors.index[-1]:,}.",
        "hvm_by_sample_size",
    )


def check_newton_accuracy(runs: pd.DataFrame) -> Claim:
    """Test whether the ATE's MSE in `runs` is significantly lower with Newton's method."""
    mse = ((runs.ate - runs.true_ate) ** 2).groupby([runs["sample"], runs.solver]).mean().unstack()
    rmse = mse.mean() ** 0.5
    return Claim(
        "newton_accuracy",
        "Doudchenko, footnote 4",
        "Gradient ascent gives a less accurate ATE than Newton's method.",
        [Criterion.from_differences("its excess squared error", mse.gradient_ascent - mse.newton)],
        f"Over {len(mse)} data sets, the ATE's root mean squared error is {rmse.gradient_ascent:.3f} with"
        f" gradient ascent and {rmse.newton:.3f} with Newton's method.",
        "hvm_solver_accuracy",
    )


def check_gradient_ascent_sensitivity(runs: pd.DataFrame) -> Claim:
    """Test whether the ATE's range over the starts in `runs` is wider with gradient ascent."""
    ranges = runs.groupby(["sample", "solver"]).ate.agg(np.ptp).unstack()
    differences = ranges.gradient_ascent - ranges.newton
    return Claim(
        "gradient_sensitivity",
        "Doudchenko, footnote 4",
        "With gradient ascent the estimates are far more sensitive to the start.",
        [
            Criterion(
                "the difference",
                differences.mean(),
                "above",
                ATE_TOLERANCE,
                compute_standard_error(differences),
            )
        ],
        f"Run to convergence, the starts on one data set span {ranges.gradient_ascent.mean():.3f} in the ATE"
        f" on average with gradient ascent, and {ranges.newton.mean():.3f} with Newton's method. The paper"
        " gives no step size or stopping rule.",
        "hvm_solver_accuracy",
    )


def check_dependence_on_start(runs: pd.DataFrame) -> Claim:
    """Test whether the starts in `runs` disagree under either stopping rule, as the paper states none."""
    ranges = runs.groupby(["effect", "sample", "stopping"]).ate.agg(np.ptp).unstack()
    disagrees = ranges > ATE_TOLERANCE
    effects = " and ".join(f"{effect:g}" for effect in runs.effect.unique())
    statistic = "the larger of the two shares"
    return Claim(
        "depends_on_start",
        "Doudchenko, section 5",
        "When the effect is small, EM's estimate of the ATE depends on its start.",
        [Criterion.from_successes(statistic, disagrees[disagrees.mean().idxmax()], MIN_DISAGREEMENT_RATE)],
        f"At effects of {effects}, {runs.start.nunique()} starts end more than {ATE_TOLERANCE} apart on"
        f" {disagrees.converged.sum()} of {len(disagrees)} data sets if EM runs to convergence, and on"
        f" {disagrees.truncated.sum()} if it stops after {runs.max_iter.min()} iterations. The paper gives no"
        " stopping rule.",
        "dependence_on_starts",
    )


def check_colombia_unidentified(
    facts: pd.DataFrame | None, starts: pd.DataFrame | None, published: PublishedTable
) -> Claim:
    """Test whether the HVM fails to identify the ATE in the voucher results `facts`.

    The evidence says separately whether the `starts` reproduce the `published` ATE.
    """
    header = ("colombia", "Doudchenko, section 5", "The HVM performs poorly on the voucher data.")
    if facts is None or starts is None:
        return Claim(*header, [], MISSING_DATA_MESSAGE, "")
    summary = facts.iloc[0]
    ates = starts.ate[starts.method == "hvm"]
    published_ate = published.values["hvm/ate"]
    verdict = assign_verdict(
        published_ate, published.rounding_error, ReferenceInterval.from_extremes(ates), 1
    )
    reproduction = "is not reproduced" if verdict == OUTSIDE else "is reproduced"
    identification = "is identified" if summary.identified else "is not identified"
    finding = f"With Colombia's lottery hidden, the vouchers' effect {identification}."
    if published.comparable:
        finding = f"Doudchenko's ATE of {published_ate:.3f} {reproduction} by his procedure. {finding}"
    statistic = "the share of the ATE's possible range that its interval covers"
    return Claim(
        *header,
        [Criterion(statistic, summary.interval_share, "above", MAX_IDENTIFIED_SHARE, format_spec=".0%")],
        f"His EM ends between {ates.min():.3f} and {ates.max():.3f}. The 95% interval for the ATE runs from"
        f" {summary.low:.2f} to {summary.high:.2f}; the lottery itself gives {summary.difference:.3f}. The"
        f" model misclassifies {summary.misclassification:.1%} of the pupils, and calling everyone a winner"
        f" {summary.majority_error:.1%}.",
        "hvm_colombia",
        finding,
    )


def check_outperforms_k_means(facts: pd.DataFrame | None, starts: pd.DataFrame | None) -> Claim:
    """Test whether the HVM's median error over `starts` is below that of k-means on both measures."""
    header = ("beats_k_means", "Doudchenko, section 6", "The HVM does somewhat better than k-means.")
    if facts is None or starts is None:
        return Claim(*header, [], MISSING_DATA_MESSAGE, "")
    summary = facts.iloc[0]
    errors = starts.assign(ate=(starts.ate - summary.difference).abs()).groupby("method")
    medians = errors.median()
    hvm, k_means = medians.loc["hvm"], medians.loc["k_means"]
    criteria = [
        Criterion(
            f"its advantage in {label}",
            medians[measure]["k_means"] - medians[measure]["hvm"],
            "above",
            0,
            np.hypot(*errors[measure].agg(compute_quantile_error)),
        )
        for measure, label in (("misclassification", "misclassification"), ("ate", "the ATE's error"))
    ]
    return Claim(
        *header,
        criteria,
        f"In the median start, the HVM misclassifies {hvm.misclassification:.1%} and k-means"
        f" {k_means.misclassification:.1%}; their ATEs miss the lottery's by {hvm.ate:.3f} and"
        f" {k_means.ate:.3f}. Calling everyone a winner, which needs no model, misclassifies"
        f" {summary.majority_error:.1%}.",
        "hvm_colombia",
    )
