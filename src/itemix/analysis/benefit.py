"""The share of people who benefit, and whether the data and the stated coupling give it as one number."""

import numpy as np
import pandas as pd

from itemix.analysis.individuals import BenefitDefinition
from itemix.arrays import Array
from itemix.cate.fitted_model import FittedModel
from itemix.data.prediction_inputs import PredictionInputs
from itemix.distributions.distribution import EffectDistribution
from itemix.errors import NotIdentifiedError
from itemix.options import StudyOptions
from itemix.results import BenefitScenario, BenefitSummary

THESIS_RHO = 0.0  # GMLR-UC assumes that the factors carry all of the correlation between the two outcomes


def define_benefit(distribution: EffectDistribution, options: StudyOptions) -> BenefitDefinition:
    """Return the definition. It gives a point value where the coupling hardly matters in `distribution`."""

    def is_identified(candidate: EffectDistribution) -> bool:
        try:
            candidate.prob_benefit(options.threshold, options.lower_is_better)
        except NotIdentifiedError:
            return False
        return True

    return BenefitDefinition(
        options.lower_is_better,
        options.threshold,
        options.rho,
        options.classes,
        is_point_without_outcome=is_identified(distribution.drop_outcomes()),
        is_point_with_outcome=is_identified(distribution),
    )


def compute_thesis_scenario(
    models: list[FittedModel], inputs: PredictionInputs, y: Array, weights: Array, benefit: BenefitDefinition
) -> BenefitScenario | None:
    """Return the share who benefit at the thesis's rho, if there are factors and rho is unspecified."""
    if benefit.rho is not None or models[0].features.measurement_model is None:
        return None
    shares = []
    for model in models:
        distribution = model.predict(inputs).make_distribution(y, THESIS_RHO, benefit.classes)
        limits = distribution.prob_benefit_range(benefit.threshold, benefit.lower_is_better)
        shares += np.average(limits, axis=1, weights=weights).tolist()
    return BenefitScenario(THESIS_RHO, min(shares), max(shares))


def summarize_benefit(
    individuals: pd.DataFrame, weights: Array, lower_is_better: bool, scenario: BenefitScenario | None
) -> BenefitSummary:
    """Return the weighted means of the individuals' probabilities of benefit."""
    is_positive, is_negative = individuals.effect_low > 0, individuals.effect_high < 0
    gains, loses = (is_negative, is_positive) if lower_is_better else (is_positive, is_negative)

    def compute_share(values: pd.Series) -> float:
        return compute_weighted_mean(values, weights) or 0.0

    return BenefitSummary(
        estimate=compute_weighted_mean(individuals.prob_benefit, weights),
        low=compute_share(individuals.prob_benefit_low),
        high=compute_share(individuals.prob_benefit_high),
        bound_low=compute_share(individuals.bound_low),
        bound_high=compute_share(individuals.bound_high),
        clearly_gain=compute_share(gains),
        clearly_lose=compute_share(loses),
        scenario=scenario,
    )


def compute_weighted_mean(values: pd.Series, weights: Array) -> float | None:
    """Return the mean over the rows with positive weight, or None if one of them is NaN."""
    mean = float(np.average(values.to_numpy()[weights > 0], weights=weights[weights > 0]))
    return None if np.isnan(mean) else mean
