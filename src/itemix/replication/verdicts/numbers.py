"""A verdict on each published value. Each `evaluate_*` function covers one published item."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from itemix.replication.published import PublishedTable
from itemix.replication.verdicts.rules import (
    NOT_COMPARABLE,
    NOT_IDENTIFIED,
    ReferenceInterval,
    assign_verdict,
)

AS_PRINTED, MAXIMUM_LIKELIHOOD = "as_printed", "maximum_likelihood"
OUR_SETTINGS = "our_settings"  # for a method that a paper names without its settings
CORRECTLY_PAIRED = (
    "correctly_paired"  # the as-printed runs that pair the arms' regressions as the design does
)
PRIMARY_PROCEDURES = [AS_PRINTED, OUR_SETTINGS]  # each published value has exactly one of these
# Table 3.4's entries as (quantity, procedure, method key). They are mean squared errors: no RMSE is near
# the value published for GMLR-UC.
COMPARED_METHODS = [
    ("bart", OUR_SETTINGS, "bart"),
    ("causal_forest", OUR_SETTINGS, "causal_forest"),
    ("gmlr_uc", AS_PRINTED, "pre_post"),
    ("gmlr_uc", MAXIMUM_LIKELIHOOD, "gmlr_uc"),
]
# Widths of the a priori plausible ranges. The ATE's sign is assumed, and random guessing misclassifies half.
PLAUSIBLE_WIDTHS = {"weight": 1.0, "ate": 1.0, "misclassification": 0.5}


@dataclass(frozen=True)
class Evaluation:
    """One published value with its reference interval and verdict."""

    quantity: str
    procedure: str
    truth: float
    published: float
    reproduced: float
    low: float
    high: float
    verdict: str
    draws: int
    false_positive_rate: float
    position: float  # of the published value, where the interval is -1 to 1
    borderline: bool  # the published value is within Monte Carlo error of a limit
    identified: bool = True  # independent of the verdict: a procedure can reproduce an unidentified value


def evaluate_value(
    published: PublishedTable,
    quantity: str,
    procedure: str,
    interval: ReferenceInterval,
    plausible_width: float = 1.0,
    reproduced: float = np.nan,
    truth: float = np.nan,
) -> Evaluation:
    """Return the verdict on the `published` value of `quantity` against `interval`."""
    value = published.values[quantity]
    verdict = assign_verdict(value, published.rounding_error, interval, plausible_width)
    return Evaluation(
        quantity,
        procedure,
        truth,
        value,
        reproduced,
        interval.low,
        interval.high,
        verdict if published.comparable else NOT_COMPARABLE,
        interval.draws,
        interval.false_positive_rate,
        interval.compute_position(value, published.rounding_error) if published.comparable else np.nan,
        published.comparable and interval.is_near_limit(value, published.rounding_error),
    )


def _flag_unidentified(evaluation: Evaluation) -> Evaluation:
    """Return `evaluation` marked as not identified. Maximum likelihood then has no value or verdict."""
    if evaluation.procedure != MAXIMUM_LIKELIHOOD:
        return replace(evaluation, identified=False)
    return replace(evaluation, identified=False, reproduced=np.nan, position=np.nan, verdict=NOT_IDENTIFIED)


def list_free_quantities(published: PublishedTable) -> list[str]:
    """Return the keys of `published` except the sample size and each set's last, implied, mixing weight."""
    last_weights = {key.partition("/")[2]: key for key in published.values if key.endswith("/weight")}
    return [key for key in published.values if key not in ("rows", *last_weights.values())]


def compute_pehe_by_method(scores: pd.DataFrame) -> pd.Series:
    """Return the PEHE conditional on x for each replication in `scores`, indexed by method."""
    return scores[scores.information == "x"].set_index("method").root_pehe ** 2


def evaluate_parameters(published: PublishedTable, runs: pd.DataFrame, procedure: str) -> list[Evaluation]:
    """Return verdicts on `published` estimates against `runs`. Replication 0 gives the reproduced value."""
    runs_by_quantity = dict(list(runs[runs.quantity.isin(list(published.values))].groupby("quantity")))
    truths = {quantity: group.truth.iloc[0] for quantity, group in runs_by_quantity.items()}
    evaluations = []
    for quantity in list_free_quantities(published):
        if (estimates := runs_by_quantity.get(quantity)) is None:
            evaluation = evaluate_value(published, quantity, procedure, ReferenceInterval())
        elif procedure == MAXIMUM_LIKELIHOOD and not estimates.identified.all():
            evaluation = evaluate_value(
                published, quantity, procedure, ReferenceInterval(), truth=truths[quantity]
            )
            evaluation = _flag_unidentified(evaluation)
        else:
            is_weight = quantity.endswith("/weight")
            evaluation = evaluate_value(
                published,
                quantity,
                procedure,
                ReferenceInterval.from_replications(estimates.value),
                plausible_width=PLAUSIBLE_WIDTHS["weight"] if is_weight else np.ptp(list(truths.values())),
                reproduced=estimates.value[estimates["sample"] == 0].mean(),
                truth=truths[quantity],
            )
            evaluation = replace(evaluation, identified=bool(estimates.identified.all()))
        evaluations.append(evaluation)
    return evaluations


def evaluate_paired_runs(published: PublishedTable, runs: pd.DataFrame) -> list[Evaluation]:
    """Return verdicts on `published` against the correctly paired `runs` alone.

    The range of all runs covers both pairings, so it also accepts a table whose regressions are swapped.
    """
    return evaluate_parameters(published, runs[runs.paired_rightly], CORRECTLY_PAIRED)


def evaluate_comparison(published: PublishedTable, scores: pd.DataFrame) -> list[Evaluation]:
    """Return verdicts on the `published` errors of Table 3.4 against `scores`."""
    pehe = compute_pehe_by_method(scores)
    return [
        evaluate_value(
            published,
            quantity,
            procedure,
            ReferenceInterval.from_replications(pehe[[method]]),
            plausible_width=pehe[["zero"]].mean(),  # no method should be worse than predicting zero
            reproduced=pehe[[method]].mean(),
        )
        for quantity, procedure, method in COMPARED_METHODS
    ]


def evaluate_simulation(published: PublishedTable, results: pd.DataFrame) -> list[Evaluation]:
    """Return verdicts on Doudchenko's `published` misclassification rates against `results`."""
    evaluations = []
    for quantity in list_free_quantities(published):
        effect = float(quantity.partition("/")[2])
        for procedure, method in ((AS_PRINTED, "hvm_em"), (MAXIMUM_LIKELIHOOD, "hvm_best")):
            runs = results[(results.method == method) & (results.effect == effect)]
            evaluation = evaluate_value(
                published,
                quantity,
                procedure,
                ReferenceInterval.from_replications(runs.misclassification),
                plausible_width=PLAUSIBLE_WIDTHS["misclassification"],
                reproduced=runs.misclassification.mean(),
                truth=(1 - runs.true_ate.mean()) / 2,  # the oracle's misclassification rate
            )
            evaluations.append(evaluation)
    return evaluations


def evaluate_colombia(
    published: PublishedTable, facts: pd.DataFrame | None, starts: pd.DataFrame | None
) -> list[Evaluation]:
    """Return verdicts on the `published` voucher results against `facts` and `starts`.

    There is one sample, so intervals are over starts or, for the experimental ATE, over adjustments.
    """
    if facts is None or starts is None:
        return [
            evaluate_value(published, key, AS_PRINTED, ReferenceInterval())
            for key in list_free_quantities(published)
        ]
    summary = facts.iloc[0]
    ates = summary[["difference", "least_squares", "logit"]]
    interval = ReferenceInterval(ates.min(), ates.max(), len(ates))
    evaluations = [
        evaluate_value(published, "experimental_ate", OUR_SETTINGS, interval, reproduced=summary.difference)
    ]
    for method, procedure in (("k_means", OUR_SETTINGS), ("hvm", AS_PRINTED)):
        for measure in ("misclassification", "ate"):
            values = starts.loc[starts.method == method, measure]
            evaluation = evaluate_value(
                published,
                f"{method}/{measure}",
                procedure,
                ReferenceInterval.from_extremes(values),
                plausible_width=PLAUSIBLE_WIDTHS[measure],
                reproduced=values.median(),
            )
            evaluations.append(evaluation)
    error_rate = summary.misclassification
    for quantity, estimate, low, high in (
        ("hvm/misclassification", error_rate, error_rate, error_rate),
        ("hvm/ate", summary.ate, summary.low, summary.high),
    ):
        interval = ReferenceInterval(low, high, 1)
        evaluations.append(
            evaluate_value(published, quantity, MAXIMUM_LIKELIHOOD, interval, reproduced=estimate)
        )
    if summary.identified:
        return evaluations
    return [
        _flag_unidentified(evaluation) if evaluation.quantity.endswith("/ate") else evaluation
        for evaluation in evaluations
    ]
