"""Conditions, policies and populations in words, with the user's names for the columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from itemix.data.dataset import Dataset
from itemix.data.encoding import CategoricalTerm
from itemix.inference.conditions import Condition
from itemix.inference.policy_search import PolicyTree
from itemix.inference.scores import Score
from itemix.inference.support import BoxRegion, Exclusion, find_supported_rows
from itemix.results import ExcludedGroup, Population

ARM_NAMES = {None: None, 0: "control", 1: "treated"}
TARGET_DESCRIPTIONS = {
    "all": "everyone",
    "treated": "the people who were treated",
    "overlap": "the people who could have been in either arm",
}
TAIL_DESCRIPTIONS = {
    "treatment": "those with an extreme propensity score",
    "response": "those least likely to have an outcome",
    "follow_up": "those least likely to be followed to the horizon",
}


def describe_conditions(conditions: Sequence[Condition], dataset: Dataset) -> str:
    """Return a phrase such as: “age” is over 50 and “site” is not “North”."""
    # Of two conditions that bound a column from the same side, only the tighter says anything.
    by_tightness = sorted(conditions, key=lambda part: part.threshold if part.is_greater else -part.threshold)
    tightest = {(part.column, part.is_greater): part for part in by_tightness}
    return " and ".join(_describe_condition(part, dataset) for part in tightest.values())


def describe_policy(tree: PolicyTree, dataset: Dataset) -> str:
    """Return the policy as one sentence."""
    if not tree.leaves:
        return "Treat nobody."
    if tree.is_uniform:
        probability = tree.leaves[0].probability
        return (
            "Treat everyone."
            if probability == 1
            else f"Treat {probability:.0%} of the people, chosen at random."
        )
    groups = [
        ("" if leaf.probability == 1 else f"a random {100 * leaf.probability:.3g}% of ")
        + f"those whose {describe_conditions(leaf.conditions, dataset)}"
        for leaf in tree.leaves
    ]
    return f"Treat {', and also '.join(groups)}."


def describe_population(score: Score) -> Population:
    """Return whom the score's average covers, and the groups that failed the positivity check."""
    dataset, nuisance = score.dataset, score.nuisance

    def compute_share(row_mask: np.ndarray) -> float:
        return float(np.average(row_mask, weights=dataset.row_weights))

    groups = [
        ExcludedGroup(
            part.cause,
            ARM_NAMES[part.arm],
            _describe_region(part, dataset),
            compute_share(part.region.contains(dataset.features)),
        )
        for part in nuisance.exclusions
    ]
    in_single_arm_stratum = ~nuisance.is_supported & find_supported_rows(
        nuisance.exclusions, dataset.features
    )
    if in_single_arm_stratum.any():
        groups.append(
            ExcludedGroup(
                "treatment", None, "those in a stratum with one arm", compute_share(in_single_arm_stratum)
            )
        )
    excluded_share = compute_share(~nuisance.is_supported)
    description = TARGET_DESCRIPTIONS[score.estimand.name]
    if score.target == "common_support":
        description = "the people within common support"
        match nuisance.exclusions:
            case [Exclusion(region=BoxRegion([condition]))] if len(groups) == 1:
                complement = replace(condition, is_greater=not condition.is_greater)
                description = f"those whose {_describe_condition(complement, dataset)}"
    elif score.excluded_share and score.target == "treated":
        description += " and lie within common support"
    row_count = int(
        np.count_nonzero(
            dataset.has_outcome
            & nuisance.observation.is_observable
            & score.estimand.find_comparable_rows(nuisance.assignment)
        )
    )
    return Population(description, row_count, excluded_share, sorted(groups, key=lambda group: -group.share))


def _describe_region(exclusion: Exclusion, dataset: Dataset) -> str:
    if isinstance(exclusion.region, BoxRegion):
        return f"those whose {describe_conditions(exclusion.region.conditions, dataset)}"
    return TAIL_DESCRIPTIONS[exclusion.cause]


def _describe_condition(condition: Condition, dataset: Dataset) -> str:
    name = dataset.feature_sources[condition.column]
    offset = condition.column - dataset.feature_sources.index(name)
    term = next((term for term in dataset.covariates.encoding.terms if term.name == name), None)
    if isinstance(term, CategoricalTerm):
        level = term.levels[term.encoded_levels[offset]]
        return f"“{name}” is {'' if condition.is_greater else 'not '}{f'“{level}”' if level else 'missing'}"
    if offset:
        return f"“{name}” is {'missing' if condition.is_greater else 'recorded'}"
    return f"“{name}” is {'over' if condition.is_greater else 'at most'} {condition.threshold:,.12g}"
