"""The model beside the causal forest and BART, each predicting rows that it was not fitted to."""

from typing import Any

import numpy as np
import pandas as pd

from itemix.analysis.table import log
from itemix.inference.estimands import ALL
from itemix.inference.policy import OutOfFoldEffects
from itemix.inference.scores import Score, compute_aipw_score
from itemix.inference.variance import compute_mean_and_variance
from itemix.learners.cross_fitting import CrossFitPlan
from itemix.results import BaselineComparison, BaselineScore

MAX_CELLS = 100_000  # rows times columns: about a minute of BART
MIN_ROWS = 1000
MAX_ROWS = 4000
MIN_ARM_ROWS = 20  # in each half
PROPOSED = "This model"
COLUMN_NAMES = {"Causal forest": "effect_causal_forest", "BART": "effect_bart"}


def compare_baselines(
    score: Score, plan: CrossFitPlan, effects: OutOfFoldEffects | None
) -> tuple[BaselineComparison | None, pd.DataFrame]:
    """Return the comparison, and the baselines' effects by row. It needs covariates, and rows to halve."""
    y, t, x = score.dataset.y, score.dataset.arms, plan.train.z.T
    row_index = plan.reweight_rows(score.nuisance.is_supported).select_subsample(
        int(np.clip(MAX_CELLS / max(x.shape[1], 1), MIN_ROWS, MAX_ROWS))
    )
    halves = [row_index[plan.folds[row_index] % 2 == half] for half in (0, 1)]
    is_too_small = min(np.bincount(t[half], minlength=2).min() for half in halves) < MIN_ARM_ROWS
    if is_too_small or not x.shape[1] or not all(np.ptp(y[half]) for half in halves):
        return None, pd.DataFrame()
    from itemix.baselines.bayesian_trees import fit_bart  # seconds to import, and optional
    from itemix.baselines.causal_forests import fit_causal_forest

    parts = []
    for half, (train, test) in enumerate((halves, halves[::-1]), 1):
        log.info(f"Fitting the causal forest and BART on half {half} of 2")
        weights = plan.train.weights[train] / plan.train.weights[train].mean()
        options: dict[str, Any] = {"weights": weights if np.ptp(weights) else None, "seed": plan.seed % 2**31}
        predictions = {
            name: method(y[train], t[train] == 1, x[train], x[test], **options).effect
            for name, method in zip(COLUMN_NAMES, (fit_causal_forest, fit_bart), strict=True)
        }
        parts.append(pd.DataFrame(predictions, index=test))
    baseline_effects = pd.concat(parts).sort_index()
    proposed = np.full(len(y), score.estimate_average().estimate)
    if effects is not None:
        proposed[effects.row_index] = effects.fold_effects[effects.folds, np.arange(len(effects.folds))]
    all_effects = baseline_effects.assign(**{PROPOSED: proposed[baseline_effects.index]})[
        [PROPOSED, *COLUMN_NAMES]
    ]
    comparison = BaselineComparison(len(row_index), _score_methods(all_effects, score))
    return comparison, baseline_effects.rename(columns=COLUMN_NAMES)


def _score_methods(effects: pd.DataFrame, score: Score) -> list[BaselineScore]:
    """Return each method's excess squared error against the scores, which equals that against tau."""
    dataset, nuisance, row_index = score.dataset, score.nuisance, effects.index.to_numpy()
    weights = (dataset.row_weights * nuisance.assignment.clipped_propensity.prod(axis=1))[row_index]
    errors = effects.sub(compute_aipw_score(dataset, nuisance, ALL).psi_b[row_index], axis=0) ** 2
    clusters = None if dataset.clusters is None else dataset.clusters[row_index]
    scores = []
    for name in map(str, effects):
        excess, variance = compute_mean_and_variance(
            (errors[name] - errors[PROPOSED]).to_numpy(), weights, clusters
        )
        margin = 2 * float(np.sqrt(variance))
        scores.append(
            BaselineScore(name, float(effects[name].mean()), excess, excess - margin, excess + margin)
        )
    return scores
