"""A conjectured cause, with computed evidence, for each published value that does not reproduce."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from itemix.replication.published import PublishedTable
from itemix.replication.summaries import TAIL_PROBABILITY, flag_successful_starts
from itemix.replication.verdicts.numbers import CORRECTLY_PAIRED, compute_pehe_by_method
from itemix.replication.verdicts.rules import ReferenceInterval
from itemix.replication.verdicts.summary import TABLES_BY_MODEL, list_reported_verdicts

SWAPPED_COVARIANCES = ["parallel/covariance/x2/y0", "concurrent/covariance/x2/y0"]  # in Table 2.2
SCALED_SLOPES = ["parallel/treated/slope/x1", "parallel/treated/slope/x2"]  # in Table 2.4


@dataclass(frozen=True)
class Cause:
    """A conjecture about one published value."""

    item: str
    quantity: str
    conjecture: str
    evidence: str


def explain_discrepancies(
    verdicts: pd.DataFrame,
    published: dict[str, PublishedTable],
    scores: pd.DataFrame,
    colombia_starts: pd.DataFrame | None,
    adjustments: pd.DataFrame | None,
    **fits: pd.DataFrame,
) -> pd.DataFrame:
    """Return each value in `verdicts` that is outside its reference interval, with a cause.

    `fits` has the keys MODEL_as_printed and MODEL_best.
    """
    discrepancies = list_reported_verdicts(verdicts).dropna(subset="miss").set_index(["item", "quantity"])
    specific_causes = [
        *_explain_scaled_slopes(discrepancies, fits["gmlr_as_printed"]),
        *_explain_tree_errors(published["table_3_4"], scores),
    ]
    if adjustments is not None:
        specific_causes.append(_explain_experimental_ate(published["hvm_colombia"], adjustments))
    cause_by_key = {(cause.item, cause.quantity): cause for cause in specific_causes}
    causes = [
        cause_by_key.get((item, quantity)) or _explain_by_start_or_sampling(item, quantity, record, fits)
        for (item, quantity), record in zip(
            discrepancies.index, discrepancies.to_dict("records"), strict=True
        )
    ]
    if "table_2_2" in discrepancies.index:
        causes += _explain_swapped_covariances(published["table_2_2"], fits)
    if colombia_starts is not None and published["hvm_colombia"].comparable:
        causes += _explain_colombia_pairs(published["hvm_colombia"], colombia_starts)
    # The causes of whole tables come last, and have no number or range.
    table = pd.DataFrame(causes, columns=list(Cause.__annotations__)).join(
        discrepancies.reset_index().drop(columns=["item", "quantity"])
    )
    table["item"] = table.group.fillna(table["item"])
    table.loc[table.borderline.eq(True), "evidence"] += " The miss is within Monte Carlo error of the limit."
    return table.set_index(["miss", "item", "quantity"])[
        ["published", "low", "high", "conjecture", "evidence"]
    ]


def _pivot_estimates(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the estimates in `runs` with a row per replication and a column per quantity."""
    return runs.pivot(index="sample", columns="quantity", values="value")


def _explain_swapped_covariances(published: PublishedTable, fits: dict[str, pd.DataFrame]) -> Iterator[Cause]:
    """Yield a cause if `published` reverses the true order of `SWAPPED_COVARIANCES`."""
    lower_key, higher_key = SWAPPED_COVARIANCES
    if published.values[lower_key] > published.values[higher_key]:
        estimates = _pivot_estimates(fits["gmr_as_printed"])
        is_successful = flag_successful_starts(fits["gmr_as_printed"], fits["gmr_best"])
        is_swapped = estimates[lower_key] > estimates[higher_key]
        evidence = (
            "The two components' covariances of x2 and Y(0) come out in the published order in"
            f" {is_swapped[~is_successful].sum()} of {(~is_successful).sum()} runs that end at a local"
            f" optimum, and in {is_swapped[is_successful].sum()} of {is_successful.sum()} that do not."
        )
        conjecture = "The run ended at a local optimum, where the components swap two covariances."
        yield Cause("table_2_2", "whole_table", conjecture, evidence)


def _explain_scaled_slopes(discrepancies: pd.DataFrame, runs: pd.DataFrame) -> Iterator[Cause]:
    """Yield a cause for each of `SCALED_SLOPES` if both are among the `discrepancies`."""
    if all(("table_2_4", key) in discrepancies.index for key in SCALED_SLOPES):
        slopes = discrepancies.xs("table_2_4", level="item").loc[SCALED_SLOPES]
        ratios = slopes.published / slopes.truth
        is_as_extreme = (_pivot_estimates(runs)[SCALED_SLOPES] / slopes.truth - 1).abs() >= (ratios - 1).abs()
        evidence = (
            f"The two slopes are {ratios.iloc[0]:.4f} and {ratios.iloc[1]:.4f} times the truth."
            f" {is_as_extreme.all(axis=1).sum()} of {len(is_as_extreme)} runs are that far off in both."
        )
        for key in SCALED_SLOPES:
            yield Cause("table_2_4", key, "A slip in copying scaled both slopes.", evidence)


def _explain_tree_errors(published: PublishedTable, scores: pd.DataFrame) -> Iterator[Cause]:
    """Yield a cause for each tree method's `published` error, from a misconfigured variant in `scores`."""
    pehe = compute_pehe_by_method(scores)
    for quantity, variant, variant_label, conjecture in (
        (
            "bart",
            "zero",
            "Predicting zero",
            "BART's predictions were near zero, as when the arm is not switched.",
        ),
        (
            "causal_forest",
            "uncentred_forest",
            "Such a forest",
            "The forest was grown without local centring, and perhaps with other settings too.",
        ),
    ):
        interval = ReferenceInterval.from_replications(pehe[[variant]])
        mean_pehe = pehe[[quantity]].mean()
        relation = "includes" if interval.low <= published.values[quantity] <= interval.high else "excludes"
        evidence = (
            f"{variant_label} gives {interval.low:.2f} to {interval.high:.2f}, which {relation} the published"
            f" value. With our settings the method gives {mean_pehe:.2f}."
        )
        yield Cause("table_3_4", quantity, conjecture, evidence)


def _explain_experimental_ate(published: PublishedTable, adjustments: pd.DataFrame) -> Cause:
    """Return a cause for the `published` experimental ATE, from the covariate `adjustments` that match it."""
    ates = adjustments.ate
    is_match = (ates - published.values["experimental_ate"]).abs() <= published.rounding_error
    evidence = (
        f"Least squares on the {len(ates):,} subsets of the covariates gives {ates.min():.3f} to"
        f" {ates.max():.3f}, and {is_match.sum():,} of them round to the published value."
    )
    return Cause("hvm_colombia", "experimental_ate", "It was adjusted for some of the covariates.", evidence)


def _explain_colombia_pairs(published: PublishedTable, starts: pd.DataFrame) -> Iterator[Cause]:
    """Yield a cause for each method whose two `published` values no single one of `starts` reproduces."""
    conjectures = {
        "k_means": "The clusters came from other features, or from another scaling of them.",
        "hvm": "The run stopped elsewhere on its way to no effect, where it calls everyone a winner.",
    }
    for method, conjecture in conjectures.items():
        runs = starts[starts.method == method]
        matches_error, matches_ate = (
            (runs[measure] - published.values[f"{method}/{measure}"]).abs() <= published.rounding_error
            for measure in ("misclassification", "ate")
        )
        if not (matches_error & matches_ate).any():
            evidence = f"None of {len(runs)} starts gives both numbers."
            evidence += f" {matches_error.sum()} give the misclassification"
            if matches_error.any():
                ates = runs.ate[matches_error]
                evidence += f", with ATEs from {ates.min():.3f} to {ates.max():.3f}"
            yield Cause("hvm_colombia", f"{method}/pair", conjecture, f"{evidence}.")


def _explain_by_start_or_sampling(
    item: str, quantity: str, record: dict, fits: dict[str, pd.DataFrame]
) -> Cause:
    """Attribute the verdict `record` to a local optimum if failed starts reach it, or else to sampling."""
    model = next((model for model, items in TABLES_BY_MODEL.items() if item in items), None)
    if model is None:
        evidence = f"A faithful number falls outside this range {record['chance']:.0%} of the time."
        return Cause(item, quantity, "Chance.", evidence)
    runs = fits[f"{model}_as_printed"]
    estimates = _pivot_estimates(runs)[quantity]
    is_successful = flag_successful_starts(runs, fits[f"{model}_best"])
    value = record["published"]
    is_as_extreme = estimates >= value if value > record["high"] else estimates <= value
    among_failed, among_successful = is_as_extreme[~is_successful], is_as_extreme[is_successful]
    if record["procedure"] == CORRECTLY_PAIRED:
        evidence = (
            f"It is reached by {among_successful.sum()} of {is_successful.sum()} correctly paired runs."
        )
        return Cause(item, quantity, "Chance.", evidence)
    evidence = (
        f"It is reached by {among_failed.sum()} of {(~is_successful).sum()} failed starts,"
        f" and {among_successful.sum()} of {is_successful.sum()} good ones."
    )
    is_local_optimum = among_failed.mean() > max(among_successful.mean(), 2 * TAIL_PROBABILITY)
    conjecture = "The run ended at a local optimum." if is_local_optimum else "Chance."
    return Cause(item, quantity, conjecture, evidence)
