"""The page on a hidden treatment or hidden take-up. The interval always comes first."""

import numpy as np

from itemix.report import charts
from itemix.report.levels import CUTOFF
from itemix.report.pages import Exhibit, Page, Point, Section
from itemix.report.population import (
    describe_attrition,
    describe_positivity,
    describe_target,
    list_cautions,
    make_exclusion_tables,
)
from itemix.report.wording import (
    describe_outcome,
    format_interval,
    format_number,
    make_row_count_table,
    make_table,
)
from itemix.results import HiddenTreatmentResult, StatusCheck, TakeUpResult

MIN_LOG_LIKELIHOOD = -12.0  # a log-likelihood further below the best says nothing more


def make_take_up_page(result: TakeUpResult) -> Page:
    effect = result.compliers_effect
    assert result.options.take_up is not None
    unassigned, assigned = result.options.take_up
    assumptions = [
        Point(
            "Assignment is as good as random, given the covariates.",
            "It changes the outcome only through take-up, and puts nobody off.",
        ),
        Point(
            f"Take-up is {unassigned:.1%} among the unassigned and {assigned:.1%} among the assigned.",
            "The interval takes these rates as exact.",
        ),
        Point("Who complied is not identified.", "So there are no results for single people."),
    ]
    compliers = "people who take the treatment only if assigned to it"
    subject = (
        f"Among {compliers}" if result.target == "all" else f"{describe_target(result)}, for {compliers}"
    )
    attrition = describe_attrition(result)
    average = (
        f"{'If the losses depend only on the covariates: ' if attrition else ''}95% interval:"
        f" {format_interval(effect)}. {subject}, it changes {describe_outcome(result)} by"
        f" {format_number(effect.estimate)} on average."
    )
    return Page(
        f"Hidden take-up and “{result.options.outcome}”",
        " ".join(filter(None, [describe_positivity(result), attrition, average])),
        [],
        list_cautions(result),
        [
            Section(
                "What it rests on",
                [assumptions, *make_exclusion_tables(result), make_row_count_table(result)],
            ),
            *_make_check_sections(result.check, "Guessing from assignment", "Two-stage least squares"),
        ],
    )


def make_hidden_treatment_page(result: HiddenTreatmentResult) -> Page:
    ate, log_likelihood = np.array(result.profile).T
    log_likelihood = np.maximum(log_likelihood, MIN_LOG_LIKELIHOOD)
    chart = charts.draw_curve(
        ate, log_likelihood, np.array([log_likelihood, log_likelihood]), -CUTOFF, "Average effect"
    )
    links = make_table(result.links.values(), low="Low", high="High", estimate="Estimate")
    links["Reading"] = [
        "identified" if item.identified else "not identified" for item in result.links.values()
    ]
    links.insert(0, "Link", [link.capitalize() for link in result.links])
    evidence = [
        Exhibit(
            "How well each size of effect fits",
            "The profile log-likelihood. Sizes above the dashed line fit about equally well, so a flat"
            " curve means that the data cannot tell.",
            chart=chart,
        ),
        Exhibit(
            "The answer under each link",
            "The link is the curve that turns the covariates into a probability. Trust no more than the two"
            " agree on.",
            links,
        ),
    ]
    sections = [
        Section("How much the data say", evidence),
        Section("What it rests on", [_list_assumptions(result), make_row_count_table(result)]),
        *_make_check_sections(result.check, "The model", "Least squares"),
        Section("What to do next", [_list_next_steps(result)]),
    ]
    return Page(
        f"Hidden treatment and “{result.options.outcome}”",
        _write_headline(result),
        [],
        _list_link_cautions(result),
        sections,
    )


def _write_headline(result: HiddenTreatmentResult) -> str:
    interval = (
        f"95% interval for the average effect on {describe_outcome(result)}: {format_interval(result.ate)}."
    )
    if result.identified:
        return f"{interval} The best-fitting value is {format_number(result.ate.estimate)}."
    reason = "the interval spans most of the possible range"
    if result.too_few_rows:
        reason = "there are too few rows for these covariates"
    elif result.explained_by_curves:
        reason = "nonlinear terms in the covariates explain the data as well as a hidden treatment does"
    return f"{interval} The effect is not identified: {reason}, so no estimate is given."


def _list_link_cautions(result: HiddenTreatmentResult) -> list[str]:
    links = result.links.values()
    check = result.check
    cautions = []
    if (
        max(item.low for item in links) > min(item.high for item in links)
        or len({item.identified for item in links}) > 1
    ):
        cautions.append(
            "The other link gives another answer; see the report. The data hardly show which is right."
        )
    if check and check.error >= check.majority_error - 0.01:
        cautions.append("The model tells who was treated no better than guessing the majority.")
    return cautions


def _has_row_probabilities(result: HiddenTreatmentResult) -> bool:
    share = result.options.treated_share
    return isinstance(share, str) and share != "estimate"


def _list_assumptions(result: HiddenTreatmentResult) -> list[Point]:
    share, sign = result.options.treated_share, result.options.sign
    if _has_row_probabilities(result):
        points = [
            Point(
                f"Each row's probability of treatment is “{share}”.",
                "That column has no other bearing on the outcome, unless it is a covariate too.",
            )
        ]
    else:
        source = "Its share is estimated." if share == "estimate" else f"You gave its share as {share:.1%}."
        points = [Point("The treatment is independent of the covariates.", source)]
    if sign or not _has_row_probabilities(result):
        points.append(Point(f"The effect is taken to be {sign or 'positive'}.", "Change that with --sign."))
    return [
        *points,
        Point(
            f"The outcome follows a {result.headline_model}.",
            "Powers, steps and products of the covariates were tried in the treatment's place. A covariate"
            " that is not in the table could still pass for it.",
        ),
    ]


def _list_next_steps(result: HiddenTreatmentResult) -> list[Point]:
    record = Point(
        "Recover the treatment for some of the rows.",
        "Even a few hundred say more than this model can. Analyse those with itemix analyze.",
    )
    if result.identified:
        return [record]
    probabilities = Point(
        "Find each row's probability of treatment.",
        "Rates by site or by period would do. Give them as a column in --treated-share: the more they vary,"
        " the more the data can tell.",
    )
    assignment = Point(
        "If assignment was recorded, use it.",
        "With --assignment and --take-up, the effect needs no model of the outcome.",
    )
    return [
        record,
        *([] if _has_row_probabilities(result) else [probabilities]),
        assignment,
        Point(
            "Until then, report the interval alone.", "No single number in it is better founded than another."
        ),
    ]


def _make_check_sections(check: StatusCheck | None, predictor: str, method: str) -> list[Section]:
    if check is None:
        return []
    text = (
        f"{predictor} gets {check.error:.1%} of {check.rows:,} rows wrong; guessing the majority gets"
        f" {check.majority_error:.1%} wrong. {method} on the true status gives an effect of"
        f" {format_number(check.observed.estimate)} (95% interval: {format_interval(check.observed)})."
    )
    return [Section("Check against the true status", [text])]
