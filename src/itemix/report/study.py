"""The page on a user's table: the evidence behind each answer, in the order that they are asked."""

import numpy as np
import pandas as pd

from itemix.inference.policy import CURVE_SHARES
from itemix.report import answer, charts
from itemix.report.pages import Exhibit, Page, Point, Section
from itemix.report.population import list_cautions, make_exclusion_tables
from itemix.report.wording import format_names, make_row_count_table, make_table
from itemix.results import AnalysisResult

Parts = list[str | list[Point] | Exhibit]
MAX_LISTED_COLUMNS = 15  # summary.json has them all
MAX_GROUPS = 12  # of a category's levels; the largest are drawn
LEGEND = "The grey line is no effect, and the dashed line is the average."
SHAPES = {
    "normal": "a mixture of normal classes",
    "shaped": "a skewed or bounded shape",
    "stepped": "the outcome's own values, ties included",
}


def make_study_page(result: AnalysisResult) -> Page:
    sections: dict[str, Parts] = {
        "How many benefit?": [answer.describe_benefit(result), *answer.describe_scenario(result)],
        "By what do people differ?": _make_heterogeneity_parts(result),
        "Whom to treat?": _make_policy_parts(result),
        "Whose average is it?": _make_population_parts(result),
        "How fragile is it?": _make_sensitivity_parts(result),
        "What it rests on": [
            _list_assumptions(result),
            _describe_model(result),
            *_make_baseline_parts(result),
        ],
        "What to do next": [answer.list_next_steps(result)],
    }
    return Page(
        f"The effect of “{result.options.treatment}” on “{result.options.outcome}”",
        answer.write_headline(result),
        answer.list_answers(result),
        list_cautions(result),
        [Section(title, parts) for title, parts in sections.items() if parts],
    )


def _make_heterogeneity_parts(result: AnalysisResult) -> Parts:
    parts: Parts = []
    if result.drivers:
        parts.append(
            "Strongest first, and allowing for the number of covariates tried:"
            f" {format_names(item.covariate for item in result.drivers)}. Covariates that go together share"
            " the credit, and none is shown to be the cause."
        )
    for modifier in result.drivers[: answer.MAX_NAMED_MODIFIERS]:
        largest = sorted(modifier.groups, key=lambda item: -item.rows)[:MAX_GROUPS]
        if groups := [item for item in modifier.groups if item in largest]:
            caption = f"The average effect in each group, with its 95% interval. {LEGEND}"
            chart = charts.draw_intervals(groups, result.ate.estimate)
            parts.append(
                Exhibit(
                    f"By “{modifier.covariate}”", caption, chart=chart, alt=answer.describe_modifier(modifier)
                )
            )
    if result.fifths:
        caption = (
            "People are ranked by a model that did not see them, and the effect is then measured in each"
            " fifth. If the ranking is real, the effect rises down the chart."
        )
        parts.append(
            Exhibit(
                "By fifths of the predicted effect",
                caption,
                chart=charts.draw_intervals(result.fifths, result.ate.estimate),
            )
        )
    return parts


def _make_policy_parts(result: AnalysisResult) -> Parts:
    if result.policy is None or not result.policy.curve:
        return []
    gain, *band = np.array([(item.estimate, item.low, item.high) for item in result.policy.curve]).T
    caption = (
        "The gain for each person over treating nobody, after any cost, if those with the best"
        " predicted effect are treated first. The band is a 95% interval."
    )
    chart = charts.draw_curve(CURVE_SHARES, gain, np.array(band), 0, "Share treated", ".0%")
    scope = " It does not apply outside common support." if result.population.excluded else ""
    return [result.policy.rule + scope, Exhibit("Gain against the share treated", caption, chart=chart)]


def _make_population_parts(result: AnalysisResult) -> Parts:
    parts: Parts = []
    if result.target == "all":
        parts.append("It is the average over everyone in the two arms.")
    else:
        weighting = ", each weighted by how easily" if result.target == "overlap" else ""
        parts.append(f"It is the average over {result.population.description}{weighting}.")
        if largest := sorted(result.balance, key=lambda item: -abs(item.target_gap))[:MAX_LISTED_COLUMNS]:
            table = make_table(
                largest, covariate="Covariate", target_mean="These people", mean="The whole table"
            )
            parts.append(
                Exhibit(
                    "Who they are",
                    "Means, with the largest differences first. For a category, the share in it.",
                    table,
                )
            )
    return [*parts, *make_exclusion_tables(result), make_row_count_table(result)]


def _make_sensitivity_parts(result: AnalysisResult) -> Parts:
    parts: Parts = []
    if result.options.propensity or result.options.strata:
        parts.append(
            "You gave the design of the randomisation, so no hidden cause can have decided who got it."
        )
    elif (confounding := result.confounding) is not None:
        text = (
            "If the treatment was not randomised, something unrecorded may have influenced both it and the"
            " outcome. "
        )
        if confounding.robustness_interval:
            text += (
                f"To erase the estimate it would have to explain {confounding.robustness:.1%} of what the"
                f" covariates leave unexplained in each, and {confounding.robustness_interval:.1%} to bring"
                " the interval to zero."
            )
        else:
            text += "The interval holds zero even without such a cause."
        if confounding.strongest is not None:
            text += (
                f" On that scale the strongest recorded covariate, “{confounding.strongest.covariate}”, has"
                f" {confounding.strongest.strength:.1%}."
            )
        parts.append(text)
    if result.overlap.poor:
        parts.append(
            f"{result.overlap.extreme_share:.0%} of the rows had under a 5% or over a 95% probability of"
            " treatment."
        )
    if (attrition := result.attrition) is not None:
        parts.append(
            f"The outcome is missing for {attrition.treated:.1%} of the treated and {attrition.control:.1%}"
            " of the controls. Similar people in the same arm are weighted to stand for them."
        )
    if result.censored_share is not None:
        parts.append(
            f"{result.censored_share:.0%} of the times were right-censored before the horizon. Similar"
            " people who were followed for longer are weighted to stand for them."
        )
    if largest := sorted(result.balance, key=lambda item: -abs(item.raw))[:MAX_LISTED_COLUMNS]:
        table = pd.DataFrame(
            [(item.covariate, item.raw, item.weighted) for item in largest],
            columns=["Covariate", "Before weighting", "After"],
        )
        caption = (
            "Treated less control, in standard deviations, with the largest gaps first. Under 0.1 is good."
        )
        parts.append(Exhibit("How alike the arms are", caption, table.round(2)))
    return parts


def _list_assumptions(result: AnalysisResult) -> list[Point]:
    options = result.options
    by_factor = options.selection == "factor"
    adjusted = options.covariates if by_factor else options.covariates + options.measurements
    alike = f" among people alike in {format_names(adjusted)}, all fixed before it" if adjusted else ""
    factor = ", given the factor behind the measurements" if by_factor else ""
    units = "Rows" if result.clustered_by is None else f"Groups of rows with the same “{result.clustered_by}”"
    basis = (
        "The data cannot test this."
        if not (options.propensity or options.strata)
        else "The design that you gave implies it."
    )
    points = [
        Point(
            "No hidden confounding.",
            f"Treatment is as good as random{alike}{factor}. {basis}",
        ),
        Point(f"{units} are independent.", "One's treatment does not change another's outcome."),
    ]
    if options.rho is not None:
        points.append(
            Point(
                f"You set the correlation of a person's two outcomes to {options.rho:g}.",
                "The data cannot test this.",
            )
        )
    if options.classes is not None:
        stated = options.classes if isinstance(options.classes, str) else "coupled by your table"
        points.append(Point(f"You set the two arms' classes to be {stated}.", "The data cannot test this."))
    if result.model.unspecified_parameters:
        points.append(
            Point(
                "How a person's two outcomes go together is left open.",
                "The ranges allow for any correlation or pairing of classes that you did not state.",
            )
        )
    return points


def _describe_model(result: AnalysisResult) -> str:
    model = result.model
    factors = ""
    if model.n_factors:
        count = "1 factor" if model.n_factors == 1 else f"{model.n_factors} factors"
        factors = f" The measurements were summed up in {count}."
    return (
        "The average is doubly robust: it holds if either the outcome or the probability of treatment is"
        " modelled well. Each row is predicted from the other rows. What the predictions leave is described"
        f" by {SHAPES[model.noise]}.{factors}"
    )


def _make_baseline_parts(result: AnalysisResult) -> Parts:
    if not result.options.baselines:
        return []
    if result.baselines is None:
        return ["The comparison with other methods needs covariates and more rows."]
    caption = (
        f"On {result.baselines.rows:,} rows, each predicted by a fit that did not see it. The other methods"
        " learn from half of those rows at a time, and this model from more. An excess error below zero is"
        " better than this model; low and high lie two standard errors away."
    )
    table = make_table(
        result.baselines.held_out,
        method="Method",
        mean_effect="Mean effect",
        excess_squared_error="Excess squared error",
        low="Low",
        high="High",
    )
    return [Exhibit("Beside other methods", caption, table)]
