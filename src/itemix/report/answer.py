"""A study's answers in plain words: does it work, do people differ, and whom should we treat?"""

from itemix.report.pages import Point
from itemix.report.population import describe_attrition, describe_positivity, describe_target
from itemix.report.wording import describe_outcome, format_interval, format_names, format_number
from itemix.results import AnalysisResult, EffectModifier

MAX_NAMED_MODIFIERS = 3  # as many as a sentence can carry


def write_headline(result: AnalysisResult) -> str:
    """Return the average effect, after any limit on whom it covers."""
    return " ".join(
        filter(None, [describe_positivity(result), describe_attrition(result), _describe_average(result)])
    )


def _describe_average(result: AnalysisResult) -> str:
    ate, target, attrition = result.ate, describe_target(result), result.attrition
    if result.stories is not None:
        on_measurements, on_factor = result.stories.measurements, result.stories.factor
        return (
            f"There are two answers, and the data cannot choose. {target}, the treatment changes"
            f" {describe_outcome(result)} by {format_number(on_measurements.estimate)} (95% confidence"
            f" interval: {format_interval(on_measurements)}) if people were chosen for it on the"
            f" measurements as recorded, and by {format_number(on_factor.estimate)}"
            f" ({format_interval(on_factor)}) if they were chosen on the underlying factor that those"
            " measure with error."
        )
    assert ate.estimate is not None
    bounded = attrition is not None and attrition.bound_low is not None
    if bounded:
        target = f"If the losses depend only on the covariates then, {target[0].lower()}{target[1:]}"
    text = (
        f"{target}, the treatment {'lowers' if ate.estimate < 0 else 'raises'} {describe_outcome(result)} by"
        f" {format_number(abs(ate.estimate))} (95% confidence interval for the change:"
        f" {format_interval(ate)}; {result.population.row_count:,} rows)."
    )
    if result.risks is not None:
        text += f" That is from {result.risks.control:.1%} to {result.risks.treated:.1%}"
        ratio = result.risks.ratio
        text += (
            "."
            if ratio is None
            else f", a risk ratio of {format_number(ratio.estimate)} ({format_interval(ratio)})."
        )
    if result.options.outcome in result.top_coded_columns:
        return f"{text} The effect on the uncapped outcome may be very different."
    if ate.low <= 0 <= ate.high:
        return f"{text} The data are compatible with no average effect."
    if attrition is not None and attrition.leaves_sign_open:
        return f"{text} Within the bounds, the data are compatible with no average effect."
    if not result.options.direction:
        return text
    return f"{text} That is a {'benefit' if result.options.direction * ate.estimate > 0 else 'harm'}."


def list_answers(result: AnalysisResult) -> list[Point]:
    return [
        Point("Do people differ?", describe_heterogeneity(result)),
        Point("Whom to treat?", describe_policy(result)),
    ]


def describe_heterogeneity(result: AnalysisResult) -> str:
    p_value = result.heterogeneity.p_value
    evidence = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    if not result.heterogeneity.found:
        return f"No evidence of heterogeneity ({evidence}), so each person's estimate is the average."
    if not result.drivers:
        return f"Yes ({evidence}), though no single covariate stands out."
    others = [item.covariate for item in result.drivers[1:MAX_NAMED_MODIFIERS]]
    text = f"Yes ({evidence}). {describe_modifier(result.drivers[0])}"
    return f"{text} It also varies with {format_names(others)}." if others else text


def describe_modifier(modifier: EffectModifier) -> str:
    text = f"The effect varies with “{modifier.covariate}”"
    if len(modifier.groups) < 2:
        return f"{text}."
    limits = (
        min(modifier.groups, key=lambda item: item.effect),
        max(modifier.groups, key=lambda item: item.effect),
    )
    first, last = sorted(limits, key=modifier.groups.index)
    return (
        f"{text}: it is {format_number(first.effect)} where that is {first.group}, and"
        f" {format_number(last.effect)} where it is {last.group}."
    )


def describe_policy(result: AnalysisResult) -> str:
    policy, options = result.policy, result.options
    if not result.options.direction:
        return "That depends on which way is good. Say so with --higher-is-better or --lower-is-better."
    if policy is None:
        cause = "how people were chosen" if result.stories else "who was lost"
        if options.outcome in result.top_coded_columns:
            cause = "the few extreme outcomes"
        return f"No rule is given, since the answer depends on {cause}."
    population = result.population.description if options.budget == 1 else "the people within common support"
    covers_everyone = result.target == "all" or (options.budget < 1 and not result.population.excluded)
    among = "" if covers_everyone else f" That is among {population}."
    if policy.targeted:
        others = (
            "treating all or none" if options.budget == 1 else "spending the budget at random or not at all"
        )
        caveat = " That may be chance." if policy.low <= 0 else ""
        return (
            f"{policy.rule} That is {policy.share:.0%} of the people. On rows that it was not learnt from,"
            f" the rule gains {format_number(policy.gain)} a person ({format_interval(policy)}) over the"
            f" better of {others}.{caveat}{among}"
        )
    limits = sorted(
        result.options.direction * end - options.cost for end in (result.ate.low, result.ate.high)
    )
    caveat = ""
    if limits[0] <= 0 <= limits[1]:
        caveat = " That is only the better guess: the data do not rule out the opposite."
    reason = (
        "No simple rule did better"
        if result.heterogeneity.found
        else "There is no ground for picking among people"
    )
    if options.cost:
        reason = (
            f"The average gain is {'above' if policy.share else 'below'} the cost of {options.cost:,.12g}."
            f" {reason}"
        )
    return f"{policy.rule} {reason}.{caveat}{among}"


def describe_benefit(result: AnalysisResult) -> str:
    """One figure: a single share where the assumptions give one, and otherwise its range."""
    benefit, threshold = result.benefit, result.options.threshold
    change = (
        "benefit" if result.options.direction else "have a higher outcome with the treatment than without"
    )
    if threshold:
        change += f" by more than {format_number(threshold)}"
    if result.stories is not None:
        return (
            f"Between {benefit.low:.0%} and {benefit.high:.0%} of these people {change}, over both answers."
        )
    if benefit.estimate is not None:
        return f"About {benefit.estimate:.0%} of these people {change}, under the assumptions below."
    return (
        f"Between {benefit.low:.0%} and {benefit.high:.0%} of these people {change}. Nobody is seen both"
        " treated and untreated, so the data cannot narrow that."
    )


def describe_scenario(result: AnalysisResult) -> list[str]:
    """Return the sentence on the share who benefit under the thesis's assumption, if there is one."""
    scenario = result.benefit.scenario
    if scenario is None:
        return []
    low, high = f"{scenario.low:.0%}", f"{scenario.high:.0%}"
    return [
        f"Scenario rho = {scenario.rho:g}, which is the thesis's assumption: if the measured factors were"
        " all that links a person's two outcomes, that share would be"
        f" {low if low == high else f'{low} to {high}'}. The data cannot test this. To assume it, add --rho"
        " 0."
    ]


def list_next_steps(result: AnalysisResult) -> list[Point]:
    steps, attrition = [], result.attrition
    if result.stories is not None:
        steps.append(
            Point(
                "Find out how people were chosen for treatment.",
                "If whoever chose saw only the recorded measurements, rerun with --selection measurements. If"
                " they saw the person, rerun with --selection factor.",
            )
        )
    if attrition is not None and attrition.bound_low is not None:
        steps.append(Point("Trace the missing outcomes.", "Even a sample of them would narrow the bounds."))
    if not result.options.direction:
        steps.append(
            Point(
                "Say which way is good.",
                "Rerun with --higher-is-better or --lower-is-better to get a rule for whom to treat.",
            )
        )
    if result.ate.low <= 0 <= result.ate.high and result.stories is None:
        steps.append(
            Point(
                "Decide whether the ends of the interval would matter.",
                "If they would, four times the rows would halve its width.",
            )
        )
    if result.policy is not None and result.policy.targeted:
        steps.append(
            Point(
                "Try the rule on new people before relying on it.",
                "The command itemix predict applies it, in the column “treat”.",
            )
        )
    if result.confounding is not None:
        steps.append(
            Point(
                "Say so if the treatment was randomised.",
                "Give its probability with --propensity, or its blocks with --strata. If it was not, ask"
                " what else could have decided who got it, and add that to the covariates.",
            )
        )
    return [
        *steps,
        Point(
            "Each person's results are in individuals.csv.",
            "It speaks of single people, so share it as you would the data. This page does not.",
        ),
    ]
