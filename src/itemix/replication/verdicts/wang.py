"""The thesis's claims. Runs are of its algorithms as printed; `best` holds maximum-likelihood fits."""

import pandas as pd

from itemix.replication.published import PublishedTable
from itemix.replication.summaries import compute_quantile_error, get_run_diagnostics
from itemix.replication.verdicts.claim import Claim, Criterion
from itemix.replication.verdicts.moments import compute_effect_variance_error, compute_moment_errors

# Each model's name, section and algorithm number.
MODEL_REFERENCES = {
    "gmr": ("GMR", "2.1.3", 2),
    "gmlr": ("GMLR", "2.2.3", 3),
    "gmlr_uc": ("GMLR-UC", "3.4", 4),
}
MAX_RELATIVE_ERROR = 0.2  # for a median error; absolute where the true value is below 1 in magnitude
MAX_CORRELATION_ERROR = 0.1  # about twice its sampling error on the thesis's design
MIN_START_CORRELATION = 0.5  # between initial and final values: the start explains a quarter of the variance
MONOTONICITY_TOLERANCE = 0.01  # a smaller decrease in Q or the log-likelihood is invisible in a figure
MIN_MONOTONE_RATE = 0.95  # the proportion of runs required by a claim about every run
MIN_SUCCESS_RATE = 0.8  # the proportion of runs required by a claim that a method works


def check_component_moments(model: str, runs: pd.DataFrame) -> Claim:
    """Test whether each component's moments in `runs` have a median error below MAX_RELATIVE_ERROR."""
    name, section, _ = MODEL_REFERENCES[model]
    header = (
        f"{model}_moments",
        f"Thesis, {section} and chapter 4",
        f"{name} estimates the outcomes' means and variances well.",
    )
    errors = compute_moment_errors(model, runs).dropna(subset="median_error")
    if errors.empty:
        return Claim(*header, [], "No run pairs the regressions correctly.", "")
    worst = errors.nlargest(1, "median_error").iloc[0]
    statistic = "the largest median relative error"
    return Claim(
        *header,
        [Criterion(statistic, worst.median_error, "below", MAX_RELATIVE_ERROR, worst.standard_error, ".1%")],
        f"Over {errors.samples.max()} {'correctly paired ' if model == 'gmlr_uc' else ''}runs, the median"
        f" relative errors of the components' {'means' if model == 'gmr' else 'slopes'} and variances are"
        f" from {errors.median_error.min():.1%} to {worst.median_error:.1%};"
        f" {(errors.median_error < MAX_RELATIVE_ERROR).sum()} of the {len(errors)} meet the cut-off.",
        "moment_errors",
    )


def check_correlation_depends_on_start(gmr: pd.DataFrame, gmlr: pd.DataFrame) -> Claim:
    """Test whether the final outcome correlation tracks its initial value in the `gmr` and `gmlr` runs."""
    diagnostics = [get_run_diagnostics(runs) for runs in (gmr, gmlr)]
    correlations = [runs.starting_correlation.corr(runs.final_correlation) for runs in diagnostics]
    standard_error = (1 - MIN_START_CORRELATION**2) / min(map(len, diagnostics)) ** 0.5
    statistic = "the smaller of the two"
    return Claim(
        "correlation_follows_start",
        "Thesis, 2.2.3",
        "GMR and GMLR cannot recover the correlation of the two outcomes: it stays where it starts.",
        [Criterion(statistic, min(correlations), "above", MIN_START_CORRELATION, standard_error, ".2f")],
        f"The reported value's correlation with its own random start is {correlations[0]:.2f} for GMR and"
        f" {correlations[1]:.2f} for GMLR.",
        "correlation",
    )


def check_effect_variance_unidentified(gmlr: pd.DataFrame) -> Claim:
    """Test whether the `gmlr` runs misestimate Var(Y(1) - Y(0) | x) in the first component."""
    error = compute_effect_variance_error(gmlr).iloc[0]
    return Claim(
        "variance_of_effect",
        "Thesis, 2.2.3",
        "GMLR cannot estimate the variance of the effect.",
        [
            Criterion(
                "that error", error.median_error, "above", MAX_RELATIVE_ERROR, error.standard_error, ".1%"
            )
        ],
        f"In the first component it is {error.truth:.2f}, and the median relative error is"
        f" {error.median_error:.1%}.",
        "moment_errors",
    )


def check_likelihood_monotonicity(gmr: pd.DataFrame, gmlr: pd.DataFrame) -> Claim:
    """Test whether the log-likelihood never decreases in the `gmr` and `gmlr` runs."""
    runs = pd.concat([get_run_diagnostics(gmr), get_run_diagnostics(gmlr)])
    decrease_count = (runs.likelihood_fall > MONOTONICITY_TOLERANCE).sum()
    return Claim(
        "likelihood_rises",
        "Thesis, 2.1.3",
        "Each EM iteration increases the likelihood of the observed data.",
        [Criterion("the largest decrease", runs.likelihood_fall.max(), "below", MONOTONICITY_TOLERANCE)],
        f"The log-likelihood decreases in {decrease_count} of {len(runs)} runs of Algorithms 2 and 3.",
        "q_decreases",
    )


def check_q_monotonicity(model: str, runs: pd.DataFrame) -> Claim:
    """Test whether Q never decreases in over MIN_MONOTONE_RATE of the `runs` of `model`."""
    _, section, algorithm = MODEL_REFERENCES[model]
    decreases = get_run_diagnostics(runs).q_fall
    has_decrease = decreases > MONOTONICITY_TOLERANCE
    magnitude = f", by {decreases[has_decrease].median():.1f} in the median" if has_decrease.any() else ""
    statistic = f"the share of runs with no decrease over {MONOTONICITY_TOLERANCE}"
    return Claim(
        f"{model}_q",
        f"Thesis, {section}",
        f"Q increases with each iteration of Algorithm {algorithm}.",
        [Criterion.from_successes(statistic, ~has_decrease, MIN_MONOTONE_RATE)],
        f"Q falls below an earlier value in {has_decrease.sum()} of {len(decreases)} runs{magnitude}. It can"
        " increase throughout a single run, but EM does not guarantee that.",
        "q_decreases",
    )


def check_measurement_model(runs: pd.DataFrame, best: pd.DataFrame) -> Claim:
    """Test whether the first measurement's median error variance in `runs` exceeds half its true value."""
    runs, best = (fits[fits.quantity == "m1/noise"] for fits in (runs, best))
    truth = best.truth.iloc[0]
    ratios = runs.value / truth
    statistic = "Pre-Post EM's median, as a share of the truth,"
    criterion = Criterion(statistic, ratios.median(), "above", 0.5, compute_quantile_error(ratios), ".0%")
    return Claim(
        "measurement_model",
        "Thesis, Table 3.3",
        "Pre-Post EM estimates the measurement model.",
        [criterion],
        f"The first measurement's error variance is {truth:.3f}. The median estimate is"
        f" {runs.value.median():.3f} by Pre-Post EM, and {best.value.median():.3f} by maximum likelihood.",
        "pre_post_collapse",
        f"The thesis's Pre-Post EM {'recovers' if criterion.is_met else 'collapses'} the error variance of"
        " the best measurement.",
    )


def check_joint_distribution(runs: pd.DataFrame, best: pd.DataFrame) -> Claim:
    """Test whether over MIN_SUCCESS_RATE of the `runs` pair the arms' regressions correctly."""
    is_mispaired, is_best_mispaired = (~get_run_diagnostics(fits).paired_rightly for fits in (runs, best))
    criterion = Criterion.from_successes(
        "the share of correctly paired runs", ~is_mispaired, MIN_SUCCESS_RATE
    )
    return Claim(
        "pairing",
        "Thesis, 3.4",
        "GMLR-UC estimates the joint distribution of the two outcomes.",
        [criterion],
        f"Pre-Post EM mispairs the regressions in {is_mispaired.sum()} of {len(is_mispaired)} replications,"
        f" and maximum likelihood in {is_best_mispaired.sum()} of {len(is_best_mispaired)}. Only the mixing"
        " proportions link the two arms.",
        "pairing",
        f"GMLR-UC {'can' if criterion.is_met else 'cannot'} tell which control regression goes with which"
        " treated regression.",
    )


def flag_accurate_correlations(runs: pd.DataFrame) -> pd.Series:
    """Return, by replication of `runs`, whether all correlations are within MAX_CORRELATION_ERROR."""
    correlations = runs[runs.part == "correlations"]
    errors = (correlations.value - correlations.truth).abs()
    return (errors < MAX_CORRELATION_ERROR).groupby(correlations["sample"]).all()


def check_correlation_recovery(runs: pd.DataFrame) -> Claim:
    """Test whether over MIN_SUCCESS_RATE of the `runs` estimate every component's correlation accurately."""
    is_accurate = flag_accurate_correlations(runs)
    is_paired = get_run_diagnostics(runs).paired_rightly
    return Claim(
        "recovers_correlation",
        "Thesis, 3.4",
        "GMLR-UC recovers the correlation of the two outcomes.",
        [Criterion.from_successes("the share of such runs", is_accurate, MIN_SUCCESS_RATE)],
        f"Every component's correlation is within {MAX_CORRELATION_ERROR} of the truth in {is_accurate.sum()}"
        f" of {len(is_accurate)} runs: {is_accurate[is_paired].sum()} of the {is_paired.sum()} correctly"
        f" paired ones, and {is_accurate[~is_paired].sum()} of the {(~is_paired).sum()} others.",
        "pairing",
    )


def check_outperforms_trees(scores: pd.DataFrame, published: PublishedTable) -> Claim:
    """Test whether Pre-Post EM's PEHE in `scores`, conditional on x, is below the better tree method's."""
    pehe = scores[scores.information == "x"].pivot(index="sample", columns="method", values="root_pehe") ** 2
    means = pehe.mean()
    best_tree_method = str(means[["bart", "causal_forest"]].idxmin())
    criterion = Criterion.from_differences(
        "the better tree method's excess error", pehe[best_tree_method] - pehe.pre_post
    )
    evidence = (
        f"Mean squared errors are {means.pre_post:.2f} for GMLR-UC and, with our settings, {means.bart:.2f}"
        f" for BART and {means.causal_forest:.2f} for the forest."
    )
    relation = "beats" if criterion.is_met else "does not clearly beat"
    finding = f"GMLR-UC {relation} the tree methods on its own design"
    if published.comparable:
        proposed, bart, forest = (published.values[key] for key in ("gmlr_uc", "bart", "causal_forest"))
        evidence += f" The thesis prints {proposed:.2f}, {bart:.2f} and {forest:.2f}."
        if criterion.is_met and means[best_tree_method] / means.pre_post < min(bart, forest) / proposed:
            finding += ", by less than Table 3.4 says"
    statement = "GMLR-UC estimates effects better than BART and the causal forest."
    return Claim(
        "beats_trees", "Thesis, Table 3.4", statement, [criterion], evidence, "table_3_4", f"{finding}."
    )


def check_outperforms_least_squares(scores: pd.DataFrame) -> Claim:
    """Test whether GMLR-UC's error in `scores`, conditional on x and m, is below that of least squares."""
    errors = scores[scores.information == "x_m"].pivot(index="sample", columns="method", values="error")
    return Claim(
        "beats_least_squares",
        "A further check",
        "GMLR-UC estimates mean effects better than least squares in each arm.",
        [Criterion.from_differences("least squares' excess error", errors.least_squares - errors.gmlr_uc)],
        f"Given x and M, its error against the true mean effect is {errors.gmlr_uc.mean():.2f} by maximum"
        f" likelihood. That of least squares is {errors.least_squares.mean():.2f}.",
        "every_method",
    )
