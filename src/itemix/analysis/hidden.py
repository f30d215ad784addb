"""The function behind `itemix hidden`: a hidden treatment, or hidden take-up, in a user's table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from itemix.analysis.descriptions import describe_population
from itemix.analysis.prediction import insert_ids
from itemix.analysis.preparation import prepare_dataset
from itemix.analysis.study import Study
from itemix.analysis.table import EligibleRows, log, read_eligible_rows
from itemix.arrays import Array, manage_threads
from itemix.data.dataset import Dataset
from itemix.data.design import resolve_design
from itemix.data.encoding import Encoding, list_numeric_columns
from itemix.errors import InputError
from itemix.hidden.likelihood import LINKS
from itemix.hidden.model import HiddenTreatment
from itemix.hidden.take_up import compute_take_up_gap
from itemix.inference.assignment import CONTRADICTION_Z
from itemix.inference.attrition import assess_attrition
from itemix.inference.nuisance import fit_nuisances, make_plan
from itemix.inference.scores import compute_aipw_score, select_estimand
from itemix.inference.variance import estimate_treatment_coefficient
from itemix.io.missing_codes import reject_missing_codes
from itemix.io.raw_table import RawTable
from itemix.metrics import compute_majority_error, compute_misclassification_rate
from itemix.options import HiddenOptions
from itemix.report.hidden import make_hidden_treatment_page, make_take_up_page
from itemix.results import HiddenTreatmentResult, Interval, LinkResult, StatusCheck, TakeUpResult
from itemix.settings import validate_options

MAX_LOG_LIKELIHOOD_GAP = 1.92  # half of chi-square's 95% point: within it, the data prefer neither link
MIN_CHECK_DEGREES_OF_FREEDOM = 10  # rows with the true status, beyond the covariates


def get_analysis_name(options: dict[str, Any]) -> str:
    """Return the name of the analysis that these options request."""
    return "hidden treatment" if options.get("assignment") is None else "hidden take-up"


@manage_threads()
def analyze_hidden(table: Any, **options: Any) -> Study:
    """Analyse a frame or a file, with the options of `itemix hidden`."""
    parsed = validate_options(HiddenOptions, options)
    share_columns = (
        [parsed.treated_share]
        if isinstance(parsed.treated_share, str) and parsed.treated_share != "estimate"
        else []
    )
    eligible = read_eligible_rows(table, parsed, get_analysis_name(options), parsed.assignment, share_columns)
    if parsed.take_up is not None:
        return _analyze_take_up(eligible, parsed, (parsed.take_up[0], parsed.take_up[1]))
    if eligible.people is not None:
        raise InputError(
            f"The id {parsed.id!r} repeats, and a hidden treatment's likelihood needs one row for each"
            " person."
        )
    used_table = eligible.table.select_rows(eligible.has_outcome)
    share = _parse_probabilities(used_table, share_columns[0]) if share_columns else parsed.treated_share
    return _analyze_treatment(eligible, used_table, parsed, share)


def _analyze_take_up(eligible: EligibleRows, options: HiddenOptions, rates: tuple[float, float]) -> Study:
    """Divide the effect of assignment, estimated as `analyze` does, by the gap in take-up."""
    gap = compute_take_up_gap(rates)
    prepared = prepare_dataset(eligible, options)
    check = None
    if options.true_status is not None:
        status, _ = eligible.table.parse_binary(options.true_status, options.took_up, "--took-up")
        _check_rates(rates, status, eligible.t)
        check = _compare_with_status(prepared.dataset, status, eligible.t == 1, is_instrument=True)
    dataset, _ = resolve_design(prepared.dataset)
    nuisance = fit_nuisances(dataset, make_plan(dataset, seed=0))
    score = compute_aipw_score(dataset, nuisance, select_estimand(dataset, nuisance, None))
    effect = score.estimate_average().rescale(1 / gap)
    attrition = assess_attrition(score)
    if eligible.outcome.coding is not None:
        if effect.low > 1 or effect.high < -1:
            raise InputError(
                "These take-up rates would have a probability change by more than 1. Check the rates."
            )
        effect = effect.clip(-1, 1)
    if attrition is not None and attrition.bound_low is not None:
        bounds = {
            name: value / gap for name, value in vars(attrition).items() if name.endswith(("_low", "_high"))
        }
        attrition = replace(attrition, **bounds)
    result = TakeUpResult(
        **vars(eligible.summary),
        target=score.target,
        population=describe_population(score),
        attrition=attrition,
        top_coded_columns=prepared.top_coded_columns,
        compliers_effect=effect,
        check=check,
    )
    return Study(result, make_take_up_page(result))


def _analyze_treatment(eligible: EligibleRows, table: RawTable, options: HiddenOptions, share: Any) -> Study:
    """Fit the hidden-treatment model under each link to the rows of `table`, which have an outcome."""
    numeric_names = list_numeric_columns(table, options.covariates, options.categorical)
    encoding = Encoding.fit(table, options.covariates, options.categorical, min_level_size=1)
    reject_missing_codes(table, {name: table.parse_numbers(name) for name in numeric_names}, options.missing)
    dataset = Dataset.from_arrays(
        eligible.outcome.values[eligible.has_outcome], None, encoding.transform(table), None, None, None
    )
    status = (
        None
        if options.true_status is None
        else table.parse_binary(options.true_status, options.treated, "--treated")[0]
    )
    log.info("Tracing the profile likelihood")
    models = {
        link: HiddenTreatment(share, sign=options.sign, link=link).fit(dataset.y, dataset.x) for link in LINKS
    }
    model = models[options.link]
    if model.separated_:
        raise InputError(
            "The covariates predict the outcome perfectly, which leaves no room to see a hidden treatment."
            " Leave out any that was recorded after the outcome."
        )
    link_results = {link: _summarize_link(fitted) for link, fitted in models.items()}
    headline = _combine_links(link_results, options.link)
    probability = model.predict_proba(dataset.y, dataset.x)[:, 1]
    profile = model.profile()
    sign = -1 if model.theta_0_ < 0 or options.sign == "negative" else 1
    result = HiddenTreatmentResult(
        **vars(eligible.summary),
        identified=headline.identified,
        ate=Interval(headline.estimate, headline.low, headline.high),
        largest_ate=model.largest_ate_,
        treated_share=model.treated_share_
        if headline.identified or options.treated_share != "estimate"
        else None,
        too_few_rows=model.too_few_rows_,
        explained_by_curves=model.explained_by_curves_,
        headline_model=f"{options.link} with nonlinear terms" if model.n_curves_ else options.link,
        links=link_results,
        profile=np.c_[sign * profile.ate, profile.log_likelihood - profile.log_likelihood.max()].tolist(),
        check=None if status is None else _compare_with_status(dataset, status, probability > 0.5),
    )
    individuals = pd.DataFrame({"prob_treated": probability if headline.identified else np.nan * probability})
    return Study(
        result,
        make_hidden_treatment_page(result),
        insert_ids(eligible.ids[eligible.has_outcome], individuals),
    )


def _check_rates(rates: tuple[float, float], status: Array, t: Array) -> None:
    """Raise InputError if the true status contradicts a stated take-up rate."""
    for arm, name in enumerate(("unassigned", "assigned")):
        recorded = status[(t == arm) & ~np.isnan(status)]
        if len(recorded) and abs(recorded.mean() - rates[arm]) > CONTRADICTION_Z * 0.5 / np.sqrt(
            len(recorded)
        ):
            raise InputError(
                f"--take-up gives {rates[arm]:.0%} for the {name}, but --true-status shows"
                f" {recorded.mean():.0%}."
            )


def _parse_probabilities(table: RawTable, name: str) -> Array:
    probabilities = table.parse_numbers(name)
    if (is_invalid := ~((probabilities >= 0) & (probabilities <= 1))).any():
        raise table.make_cell_error(
            name, is_invalid, "each row needs a probability of treatment between 0 and 1."
        )
    return probabilities


def _summarize_link(model: HiddenTreatment) -> LinkResult:
    identified = model.identified_
    return LinkResult(
        *model.ate_interval(), model.ate_ if identified else None, identified, model.log_likelihood_
    )


def _combine_links(results: dict[str, LinkResult], link: str) -> LinkResult:
    """Return the link's result, widened to span any other link that fits about as well and contradicts it."""
    chosen = results[link]
    for other in results.values():
        is_plausible = other.log_likelihood > chosen.log_likelihood - MAX_LOG_LIKELIHOOD_GAP
        is_disjoint = other.low > chosen.high or other.high < chosen.low
        if chosen.identified and is_plausible and (is_disjoint or not other.identified):
            estimate = chosen.estimate if other.identified else None
            low, high = min(chosen.low, other.low), max(chosen.high, other.high)
            chosen = LinkResult(low, high, estimate, other.identified, chosen.log_likelihood)
    return chosen


def _compare_with_status(
    dataset: Dataset, status: Array, predicted: Array, is_instrument: bool = False
) -> StatusCheck:
    """Score the predicted status, and estimate the effect from the true one, on the rows that have it."""
    row_mask = ~np.isnan(status) & dataset.has_outcome
    if row_mask.sum() < dataset.x.shape[1] + MIN_CHECK_DEGREES_OF_FREEDOM:
        raise InputError(f"Only {row_mask.sum()} rows have the true status: too few to check against.")
    subset, is_treated, predicted = dataset.select_rows(row_mask), status[row_mask] == 1, predicted[row_mask]
    effect = estimate_treatment_coefficient(
        subset.y,
        is_treated,
        subset.x,
        subset.weights,
        subset.clusters,
        instrument=predicted if is_instrument else None,
    )
    error = compute_misclassification_rate(predicted, is_treated)
    return StatusCheck(len(subset), error, compute_majority_error(is_treated), effect)
