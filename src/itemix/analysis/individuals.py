"""Each person's results: the rows of individuals.csv."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from itemix.arrays import Array, make_blocks, manage_threads, map_parallel
from itemix.cate.fitted_model import FittedModel
from itemix.data.prediction_inputs import PredictionInputs
from itemix.distributions.distribution import EffectDistribution
from itemix.distributions.outcomes import compute_class_probabilities
from itemix.options import Classes

PREDICTION_LEVEL = 0.9  # a person's tails are known less well than a mean
BLOCK_SIZE = 16_384  # rows at a time, which bounds the memory
COLUMNS = [
    *("effect", "effect_low", "effect_high", "prediction_low", "prediction_high"),
    *("prob_benefit", "prob_benefit_low", "prob_benefit_high", "bound_low", "bound_high", "class"),
]
OUTCOME_COLUMNS = [f"{arm}{suffix}" for arm in ("y0", "y1") for suffix in ("", "_low", "_high")]


@dataclass(frozen=True)
class BenefitDefinition:
    """What counts as benefit, and the coupling that the user stated.

    The last two fields say whether the probability of benefit is given as one number. They are decided on
    the training rows, so that no new row changes another's results.
    """

    lower_is_better: bool
    threshold: float
    rho: float | None
    classes: Classes
    is_point_without_outcome: bool = False
    is_point_with_outcome: bool = False

    def summarize_distribution(
        self, distribution: EffectDistribution, has_outcome: Array
    ) -> dict[str, Array]:
        """Return the prediction interval and the probability of benefit, conditional on any outcome."""
        columns = {name: np.full(len(has_outcome), np.nan) for name in COLUMNS if name.startswith("pr")}
        for row_mask, conditional, is_point in (
            (~has_outcome, distribution.drop_outcomes(), self.is_point_without_outcome),
            (has_outcome, distribution, self.is_point_with_outcome),
        ):
            if not row_mask.any():
                continue
            selected = conditional[row_mask]
            low, high = selected.prob_benefit_range(self.threshold, self.lower_is_better)
            columns["prob_benefit_low"][row_mask], columns["prob_benefit_high"][row_mask] = low, high
            columns["prediction_low"][row_mask], columns["prediction_high"][row_mask] = selected.interval(
                PREDICTION_LEVEL
            )
            if is_point:
                columns["prob_benefit"][row_mask] = selected.assume_independence().prob_benefit(
                    self.threshold, self.lower_is_better
                )
        return columns


@manage_threads()
def predict_individuals(
    models: list[FittedModel], benefit: BenefitDefinition, inputs: PredictionInputs, y: Array
) -> pd.DataFrame:
    """Return each row's results. y is NaN where it or the arm is unknown.

    A cell is NaN where its quantity is not identified. With a model for each of two identifying
    assumptions, only the intervals are given, and they span both.
    """
    names = COLUMNS + OUTCOME_COLUMNS
    values = np.empty((len(names), len(y)))

    def fill_block(block: slice) -> None:
        by_model = [_predict_columns(model, benefit, inputs[block], y[block]) for model in models]
        for output, name in zip(values, names, strict=True):
            candidates = [columns[name] for columns in by_model]
            if name.endswith(("_low", "_high")):
                output[block] = (np.min if name.endswith("_low") else np.max)(candidates, axis=0)
            else:
                output[block] = candidates[0] if len(candidates) == 1 else np.nan

    map_parallel(fill_block, make_blocks(len(y), BLOCK_SIZE))
    return pd.DataFrame(values.T, columns=names, copy=False)


def predict_classes(distribution: EffectDistribution, y: Array, t: Array | None) -> Array:
    """Return each row's likeliest class in its arm, numbered from 1, or NaN where y is."""
    classes = np.full(len(y), np.nan)
    if t is not None and (has_outcome := ~np.isnan(y)).any():
        arms = [distribution.control[has_outcome], distribution.treated[has_outcome]]
        classes[has_outcome] = (
            compute_class_probabilities(arms, y[has_outcome], t[has_outcome]).argmax(axis=1) + 1
        )
    return classes


def _predict_columns(
    model: FittedModel, benefit: BenefitDefinition, inputs: PredictionInputs, y: Array
) -> dict[str, Array]:
    prediction = model.predict(inputs)
    distribution = prediction.make_distribution(y, benefit.rho, benefit.classes)
    columns = benefit.summarize_distribution(distribution, ~np.isnan(y))
    columns["effect"] = prediction.effect
    columns["effect_low"], columns["effect_high"] = prediction.compute_effect_interval()
    columns["bound_low"], columns["bound_high"] = prediction.compute_benefit_bounds(
        benefit.threshold, benefit.lower_is_better
    )
    has_classes = model.residual_model.transforms is None
    columns["class"] = predict_classes(distribution, y, inputs.t if has_classes else None)
    for arm, name in enumerate(("y0", "y1")):
        outcome = distribution.outcome(arm)
        columns[name] = prediction.means[:, arm]
        columns[f"{name}_low"] = outcome.ppf((1 - PREDICTION_LEVEL) / 2)
        columns[f"{name}_high"] = outcome.ppf((1 + PREDICTION_LEVEL) / 2)
    return {name: np.where(prediction.is_supported, values, np.nan) for name, values in columns.items()}
