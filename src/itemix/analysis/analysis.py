"""The function behind `itemix analyze` and the workflow's studies."""

from dataclasses import replace
from typing import Any

import numpy as np

from itemix.analysis.benefit import (
    compute_thesis_scenario,
    compute_weighted_mean,
    define_benefit,
    summarize_benefit,
)
from itemix.analysis.comparison import compare_baselines
from itemix.analysis.descriptions import describe_policy, describe_population
from itemix.analysis.diagnostics import assess_confounding, compute_balance, summarize_overlap
from itemix.analysis.prediction import SavedModel, TableLayout, insert_ids
from itemix.analysis.preparation import prepare_dataset
from itemix.analysis.study import Study
from itemix.analysis.subgroups import estimate_quintiles, summarize_modifiers
from itemix.analysis.table import EligibleRows, log, read_eligible_rows
from itemix.arrays import Array, manage_threads
from itemix.cate.adaptive import AdaptiveMixture
from itemix.cate.calibration import compute_out_of_fold_effects
from itemix.cate.stages import AdaptiveFit
from itemix.distributions.distribution import MAX_COUPLING_CHECK_ROWS
from itemix.inference.attrition import assess_attrition
from itemix.inference.estimands import ALL
from itemix.inference.policy import OutOfFoldEffects, PolicyObjective, estimate_gain_curve, learn_policy
from itemix.inference.policy_search import PolicyTree
from itemix.inference.scores import Score, compute_aipw_score
from itemix.options import StudyOptions
from itemix.report.study import make_study_page
from itemix.results import AnalysisResult, Interval, ModelSummary, PolicySummary, Risks, SelectionEstimates
from itemix.settings import validate_options


@manage_threads()
def analyze(table: Any, *, outcome_model: Any = None, propensity_model: Any = None, **options: Any) -> Study:
    """Estimate the average effect, its heterogeneity, a policy and each person's effect in a table.

    Parameters
    ----------
    table : DataFrame or path
        A pandas, Polars or Arrow table, or a file in any format that the command reads.
    outcome_model, propensity_model : scikit-learn estimator, optional
        Nuisance models, as in `doubly_robust_ate`. The saved model does not hold them.
    **options
        The options of `itemix analyze`, with underscores. `outcome` and `treatment` are required.

    Returns
    -------
    Study
        With `summary`, `individuals`, `predict` and `save`.

    Raises
    ------
    InputError
        If an option or the table is invalid. The message names the cause.
    NotIdentifiedError
        If a fifth of a stated `target` is outside common support.
    """
    parsed = validate_options(StudyOptions, options)
    propensity_columns = [parsed.propensity] if isinstance(parsed.propensity, str) else []
    eligible = read_eligible_rows(
        table, parsed, "analyze", parsed.treatment, propensity_columns, parsed.strata
    )
    prepared = prepare_dataset(eligible, parsed, parsed.measurements)
    estimator = AdaptiveMixture(
        selection=parsed.selection or "measurements",
        outcome_model=outcome_model,
        propensity_model=propensity_model,
        random_state=parsed.seed,
    ).fit_dataset(prepared.dataset, parsed.target, compare_selection=parsed.selection is None)
    fit = estimator.result_
    score, plan = fit.scores[0], fit.effect_fit.plan
    is_unique = len(fit.scores) == 1
    averages = [candidate.estimate_average() for candidate in fit.scores]
    attrition = assess_attrition(score)
    effects = None
    if fit.heterogeneity.found and is_unique:
        effects = compute_out_of_fold_effects(fit.effect_fit, score, fit.models[0].cate_model)
    policy_summary = policy_tree = None
    is_sign_open = (
        bool(attrition and attrition.leaves_sign_open) or parsed.outcome in prepared.top_coded_columns
    )
    if parsed.direction and is_unique and not is_sign_open:
        policy_summary, policy_tree = _summarize_policy(score, effects, parsed)

    log.info("Predicting each person's effect")
    sample_index = _select_benefit_sample(fit)
    sample_inputs, sample_outcomes = prepared.inputs[sample_index], prepared.outcomes[sample_index]
    distribution = (
        fit.models[0].predict(sample_inputs).make_distribution(sample_outcomes, parsed.rho, parsed.classes)
    )
    benefit = define_benefit(distribution, parsed)
    extents = 2 ** np.ceil(np.log2([np.abs(z).max() for z in plan.train.z]).round(6))
    layout = _make_layout(eligible, parsed)
    model = SavedModel(
        layout, benefit, prepared.dataset.covariates.encoding, fit.models, extents, policy_tree
    )
    individuals = model.predict_inputs(prepared.inputs, prepared.outcomes)
    individuals[~score.nuisance.is_supported] = np.nan
    weights = score.target_weights * individuals.effect_low.notna().to_numpy()
    scenario = compute_thesis_scenario(
        fit.models, sample_inputs, sample_outcomes, score.target_weights[sample_index], benefit
    )
    comparison = None
    if parsed.baselines:
        comparison, baseline_effects = compare_baselines(score, plan, effects)
        individuals = individuals.join(baseline_effects)

    modifiers = summarize_modifiers(fit.effect_modifiers, eligible.table, score if is_unique else None)
    envelope = Interval(None, min(part.low for part in averages), max(part.high for part in averages))
    is_censored = prepared.dataset.is_censored
    result = AnalysisResult(
        **vars(
            replace(
                eligible.summary, clustered_by=estimator.inferred_cluster_ or eligible.summary.clustered_by
            )
        ),
        target=score.target,
        population=describe_population(score),
        attrition=attrition,
        top_coded_columns=prepared.top_coded_columns,
        ate=Interval(**vars(averages[0])) if is_unique else envelope,
        stories=None if is_unique else SelectionEstimates(*averages),
        risks=_summarize_risks(score) if eligible.outcome.coding else None,
        censored_share=None if is_censored is None else float(is_censored[eligible.has_outcome].mean()),
        heterogeneity=fit.heterogeneity,
        drivers=modifiers,
        subgroups=[group for modifier in modifiers for group in modifier.groups],
        fifths=[] if effects is None else estimate_quintiles(score, effects),
        policy=policy_summary,
        benefit=summarize_benefit(individuals, weights, parsed.lower_is_better, scenario),
        confounding=assess_confounding(estimator.average_, plan) if is_unique else None,
        overlap=summarize_overlap(estimator.average_),
        balance=compute_balance(score, plan.standardizer.columns.tolist()),
        model=_summarize_model(
            estimator, compute_weighted_mean(individuals.effect, weights), distribution.unspecified_parameters
        ),
        baselines=comparison,
    )
    individuals = insert_ids(eligible.ids, individuals)
    if not eligible.has_outcome.all():
        individuals = individuals[eligible.has_outcome].reset_index(drop=True)
    return Study(result, make_study_page(result), individuals, model)


def _select_benefit_sample(fit: AdaptiveFit) -> Array:
    """Return a random sample of the target's observed rows, on which the coupling's importance is judged."""
    score = fit.scores[0]
    is_candidate = (score.target_weights > 0) & score.nuisance.is_supported
    return fit.effect_fit.plan.reweight_rows(is_candidate).select_subsample(MAX_COUPLING_CHECK_ROWS)


def _make_layout(eligible: EligibleRows, options: StudyOptions) -> TableLayout:
    return TableLayout(
        id=options.id,
        outcome=options.outcome,
        outcome_coding=eligible.outcome.coding,
        treatment=options.treatment,
        treatment_coding=eligible.arm_coding,
        has_other_arms=options.control is not None,
        measurements=options.measurements,
        event_indicator=options.observed,
        horizon=options.horizon,
        decimal=eligible.table.decimal_separator,
        missing_codes=options.missing,
    )


def _summarize_policy(
    score: Score, effects: OutOfFoldEffects | None, options: StudyOptions
) -> tuple[PolicySummary, PolicyTree]:
    objective = PolicyObjective(options.direction, options.cost, options.budget)
    if options.budget < 1 and score.estimand is not ALL:  # a budget covers every row that gets advice
        score = compute_aipw_score(score.dataset, score.nuisance, ALL).shift_effects(*score.correction)
        effects = effects and replace(effects, weights=score.target_weights[effects.row_index])
    policy = learn_policy(score, effects, objective)
    summary = PolicySummary(
        rule=describe_policy(policy.tree, score.dataset),
        gain=policy.gain.estimate,
        low=policy.gain.low,
        high=policy.gain.high,
        share=policy.treated_share,
        targeted=not policy.tree.is_uniform,
        curve=[] if effects is None else estimate_gain_curve(score, effects, objective),
    )
    return summary, policy.tree


def _summarize_risks(score: Score) -> Risks:
    control, treated = np.clip(score.estimate_arm_means(), 0, 1).tolist()
    return Risks(control, treated, score.estimate_ratio())


def _summarize_model(
    estimator: AdaptiveMixture, ate: float | None, unspecified_parameters: list[str]
) -> ModelSummary:
    residual_model = estimator.model_.residual_model
    noise = (
        "stepped"
        if residual_model.is_discrete
        else "normal"
        if residual_model.transforms is None
        else "shaped"
    )
    return ModelSummary(
        kind="AdaptiveMixture",
        ate=ate,
        learners=estimator.learners_,
        noise=noise,
        components=list(estimator.arm_components_),
        n_factors=estimator.n_factors_,
        unspecified_parameters=unspecified_parameters,
    )
