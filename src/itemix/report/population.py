"""Sentences on whom an average covers, which every page with two recorded arms shares."""

from itemix.report.pages import Exhibit
from itemix.report.wording import describe_outcome, format_number, make_table
from itemix.results import AverageResult, ExcludedGroup

MAX_NAMED_GROUPS = 2  # as many as a headline can carry


def describe_positivity(result: AverageResult) -> str:
    """Return the sentence on the rows that failed the positivity check, or an empty string."""
    population = result.population
    if not population.excluded:
        return ""
    groups = [f"{group.description} ({_describe_cause(group)})" for group in population.excluded]
    if len(groups) > MAX_NAMED_GROUPS:
        groups[MAX_NAMED_GROUPS:] = [f"{len(groups) - MAX_NAMED_GROUPS} more, which the report lists"]
    return (
        f"Positivity fails for {100 * population.excluded_share:.3g}% of the rows, so the data say nothing"
        f" about their effect: {'; '.join(groups)}."
    )


def describe_target(result: AverageResult) -> str:
    """Return the opening words of a sentence on the average."""
    return "On average" if result.target == "all" else f"Among {result.population.description}"


def describe_attrition(result: AverageResult) -> str:
    """Return the sentences on differential attrition, or an empty string."""
    attrition = result.attrition
    if attrition is None or attrition.bound_low is None:
        return ""
    return (
        f"The outcome is missing for {attrition.treated:.0%} of the treated and {attrition.control:.0%} of"
        f" the controls. Allowing for who may have been lost, the change in {describe_outcome(result)} is"
        f" between {format_number(attrition.lee_low)} and {format_number(attrition.lee_high)} (Lee bounds;"
        f" 95% confidence interval: {format_number(attrition.bound_low)} to"
        f" {format_number(attrition.bound_high)})."
    )


def list_cautions(result: AverageResult) -> list[str]:
    """Return a sentence for each column that was top-coded."""
    return [
        f"A few values of “{name}” dominated the column, so they were capped at the range of the others; the"
        " terminal names the rows. If they are errors, correct them. To use them as they are, add"
        " --keep-extremes; these files can then disclose them."
        for name in result.top_coded_columns
    ]


def make_exclusion_tables(result: AverageResult) -> list[Exhibit]:
    """Return the table of the groups that failed the positivity check, if there are any."""
    groups = result.population.excluded
    if not groups:
        return []
    table = make_table(groups, description="Group")
    table["Why"] = list(map(_describe_cause, groups))
    table["Share of rows"] = [f"{group.share:.1%}" for group in groups]
    return [Exhibit("Outside common support", "These people get no effect and no advice.", table)]


def _describe_cause(group: ExcludedGroup) -> str:
    if group.cause == "treatment":
        causes = {"treated": "next to none was treated", "control": "next to all were treated"}
        return causes.get(group.arm or "", "there is no arm to compare with")
    subject = "next to none" if group.arm is None else f"in the {group.arm} arm, next to none"
    return f"{subject} {'has an outcome' if group.cause == 'response' else 'was followed to the horizon'}"
