from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from itemix.arrays import MIN_LEAF_SIZE
from itemix.inference.policy_search import PolicySearch


def list_partitions(features, row_mask):
    """Yield the row masks of each way to split the masked rows at most once."""
    yield [row_mask]
    for values in features.T:
        for threshold in np.unique(values):
            sides = [row_mask & (values <= threshold), row_mask & (values > threshold)]
            if min(side.sum() for side in sides) >= MIN_LEAF_SIZE:
                yield sides


def search_by_brute_force(features, gains, weights, budget):
    """Return the best value over every tree of depth two, with its leaves' probabilities from an LP."""
    trees = [
        [leaf for side in sides for leaf in side]
        for first in list_partitions(features, np.ones(len(gains), bool))
        for sides in product(*(list_partitions(features, side) for side in first))
    ]
    problems = [(np.array(leaves) @ (weights * gains), np.array(leaves) @ weights) for leaves in trees]
    return max(-linprog(-values, [shares], [budget], bounds=(0, 1)).fun for values, shares in problems)


@pytest.mark.parametrize(("seed", "budget"), list(enumerate([1, 1, 0.5, 0.37, 0.2, 0.13, 0.03, 0.71])))
def test_the_search_matches_brute_force(seed, budget):
    rng = np.random.default_rng(seed)
    features = np.column_stack([rng.integers(size, size=90) for size in (4, 3, 2)]).astype(float)
    gains = rng.normal(size=90) + rng.normal(0.5, 1, (4, 3, 2))[tuple(features.T.astype(int))]
    weights = rng.dirichlet(np.full(90, 3))
    probability = PolicySearch(features, [0, 1, 2]).find_best_tree(gains, weights, budget).predict(features)
    assert weights @ probability <= budget + 1e-8
    assert weights @ (probability * gains) == pytest.approx(
        search_by_brute_force(features, gains, weights, budget), abs=1e-5
    )


def test_a_split_that_gains_next_to_nothing_is_pruned():
    features = np.random.default_rng(0).normal(size=(2000, 2))
    gains = np.sign(features[:, 0]) + 0.01 * features[:, 1]
    (leaf,) = (
        PolicySearch(features, [0, 1]).find_best_tree(gains, np.ones(2000), 0.2, split_penalty=0.03).leaves
    )
    assert [(condition.column, condition.is_greater) for condition in leaf.conditions] == [(0, True)]
