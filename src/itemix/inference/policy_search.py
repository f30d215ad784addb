"""The exact search for the best policy tree of depth two, with or without a budget.

A leaf is treated with a probability. Under a budget the best probabilities solve a fractional knapsack
problem, and a Lagrangian bound on that problem lets the search skip nearly every tree.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.inference.conditions import Condition, evaluate_conditions, make_thresholds

BIN_COUNT = 20  # so that a threshold is within a fortieth of the rows of any other
NO_SPLIT = BIN_COUNT - 1  # the cut that leaves every row on its lower side
BISECTION_STEPS = 24  # fix the budget's shadow price to seven digits
TOLERANCE = 1e-6  # relative to the largest gain; a tree that could add less is skipped

Split = tuple[int, int]  # a column and a cut
Tree = tuple[Split, Split, Split]  # the first split, then those of its lower and its upper side


@dataclass(frozen=True)
class PolicyLeaf:
    """The rows that meet every condition are treated with this probability."""

    conditions: list[Condition]
    probability: float


@dataclass(frozen=True)
class PolicyTree:
    """A row gets the highest probability of the leaves that hold it, and zero if none does."""

    leaves: list[PolicyLeaf]

    @property
    def is_uniform(self) -> bool:
        return not any(leaf.conditions for leaf in self.leaves)

    def predict(self, features: Array) -> Array:
        """Return the probability of treatment for each row of the (rows, columns) features."""
        probability = np.zeros(len(features))
        for leaf in self.leaves:
            probability = np.maximum(
                probability, leaf.probability * evaluate_conditions(leaf.conditions, features)
            )
        return probability


class PolicySearch:
    """The trees on some columns of the features. Every leaf holds at least MIN_LEAF_SIZE rows."""

    def __init__(self, features: Array, columns: list[int]):
        self.columns = columns
        self.thresholds = [make_thresholds(features[:, column], BIN_COUNT) for column in columns]
        bins = np.array(
            [np.searchsorted(cuts, features[:, j]) for cuts, j in zip(self.thresholds, columns, strict=True)]
        )
        self.cells = (bins[:, None] * BIN_COUNT + bins).astype(np.int16)

    def find_best_tree(
        self, gains: Array, weights: Array, budget: float, split_penalty: float = 0.0
    ) -> PolicyTree:
        """Return the tree with the highest weighted mean gain that treats at most the share `budget`.

        With `split_penalty`, each split costs that share of the gain over the best uniform policy, and
        the best tree competes with its own prunings and with the best single split. A remainder of the
        budget that would gain less than a split costs stays unspent.
        """
        weights = weights / weights.sum()
        problem = _Knapsack(
            self._sum_leaves(weights * gains),
            self._sum_leaves(weights),
            self._sum_leaves(weights > 0),
            budget,
        )
        no_split = (0, NO_SPLIT)
        trees = [(no_split, no_split, no_split)]
        if problem.is_valid.any():
            first, lower, upper = problem.find_best_tree(TOLERANCE * np.abs(gains).max())
            trees += [(problem.find_best_split(), no_split, no_split), (first, lower, no_split)]
            trees += [(first, no_split, upper), (first, lower, upper)]
        uniform_value = problem.solve_tree(trees[0])[0]

        def compute_penalized_value(tree: Tree) -> float:
            split_count = sum(cut != NO_SPLIT for _, cut in tree)
            return round(
                (problem.solve_tree(tree)[0] - uniform_value) * (1 - split_penalty) ** split_count, 12
            )

        best_tree = max(trees, key=compute_penalized_value)
        value, probabilities = problem.solve_tree(best_tree)
        leaf_gains = probabilities * problem.get_leaves(problem.gains, best_tree)
        is_remainder = (probabilities < 1) & (leaf_gains < split_penalty * (value - uniform_value))
        return self._make_policy(best_tree, probabilities * ~is_remainder)

    def _sum_leaves(self, values: Array) -> Array:
        """Return sums by (first column, cut, side, second column, cut, side)."""
        column_count = len(self.columns)
        sums = np.array([np.bincount(cells, values, BIN_COUNT**2) for cells in np.concatenate(self.cells)])
        lower = sums.reshape(column_count, column_count, BIN_COUNT, BIN_COUNT).cumsum(axis=2).cumsum(axis=3)
        lower = lower.transpose(0, 2, 1, 3)
        by_first_side = np.stack([lower, lower[:, -1:] - lower], axis=2)
        return np.stack([by_first_side, by_first_side[..., -1:] - by_first_side], axis=-1)

    def _make_policy(self, tree: Tree, probabilities: Array) -> PolicyTree:
        """Return the treated leaves, given their probabilities by (first side, second side)."""
        first, *children = tree
        probabilities = probabilities.reshape(2, 2).round(9)
        leaves = []
        for side, child in enumerate(children):
            if child[1] == NO_SPLIT or probabilities[side, 0] == probabilities[side, 1]:
                leaves.append(PolicyLeaf(self._make_conditions(first, side), float(probabilities[side, 0])))
                continue
            for child_side, probability in enumerate(probabilities[side].tolist()):
                # "A, or not A and B" is "A, or B".
                is_other_side_treated = children[1 - side][1] == NO_SPLIT and probabilities[1 - side, 0] == 1
                conditions = [] if is_other_side_treated else self._make_conditions(first, side)
                leaves.append(PolicyLeaf(conditions + self._make_conditions(child, child_side), probability))
        treated = [leaf for leaf in leaves if leaf.probability > 0]
        return PolicyTree(sorted(treated, key=lambda leaf: -leaf.probability))

    def _make_conditions(self, split: Split, side: int) -> list[Condition]:
        column, cut = split
        if cut == NO_SPLIT:
            return []
        return [Condition(self.columns[column], self.thresholds[column][cut], bool(side))]


class _Knapsack:
    """Every leaf's total gain and share of the rows, indexed as in `PolicySearch._sum_leaves`."""

    def __init__(self, gains: Array, shares: Array, counts: Array, budget: float):
        self.gains, self.shares, self.budget = gains, shares, budget
        is_large = counts >= MIN_LEAF_SIZE
        is_first_valid: Any = is_large[:, :, :, 0, NO_SPLIT, 0].all(axis=2)
        is_child_valid = is_large[..., 0] & is_large[..., 1]
        is_child_valid[..., 0, NO_SPLIT] = True
        self.is_valid = is_child_valid & is_first_valid[:, :, None, None, None]
        # Contiguous copies, since the bound is evaluated at many prices.
        self._by_side = [(np.where(self.is_valid, gains[..., k], 0), shares[..., k].copy()) for k in (0, 1)]
        self._invalid_penalty = np.where(self.is_valid, 0, -np.inf)

    def solve_tree(self, tree: Tree) -> tuple[float, Array]:
        """Return a tree's gain, and the probabilities of its four leaves."""
        gains, shares = (self.get_leaves(values, tree) for values in (self.gains, self.shares))
        probabilities = _fill_budget(gains, shares, self.budget)
        return float(probabilities @ gains), probabilities

    def find_best_split(self) -> Split:
        """Return the split of the best tree of depth one."""
        gains, shares = (values[:, :, :, 0, NO_SPLIT, 0] for values in (self.gains, self.shares))
        values = np.vecdot(_fill_budget(gains, shares, self.budget), gains)
        return _find_maximum(np.where(self.is_valid[:, :, 0, 0, NO_SPLIT], values, -np.inf))

    def find_best_tree(self, tolerance: float) -> Tree:
        """Return the best tree of depth two, by branch and bound."""
        if self.budget == 1:
            return self._maximize_lagrangian(0.0)
        low_price, price = 0.0, tolerance / TOLERANCE
        trees = []
        for _ in range(BISECTION_STEPS):
            middle = (low_price + price) / 2
            trees.append(tree := self._maximize_lagrangian(middle))
            gains, shares = (self.get_leaves(values, tree) for values in (self.gains, self.shares))
            is_over_budget = shares[gains > middle * shares].sum() > self.budget
            low_price, price = (middle, price) if is_over_budget else (low_price, middle)
        best_tree = max(trees, key=lambda tree: self.solve_tree(tree)[0])
        best_value = self.solve_tree(best_tree)[0]

        bounds = self._compute_bounds(price)
        side_bounds = bounds.max(axis=(3, 4))
        first_bounds = side_bounds.sum(axis=2) + price * self.budget
        for first in sorted(product(*map(range, first_bounds.shape)), key=lambda split: -first_bounds[split]):
            slack = first_bounds[first] - best_value - tolerance
            if slack <= 0:
                break
            children = [np.argwhere(bounds[first][k] > side_bounds[first][k] - slack) for k in (0, 1)]
            gains, shares = (_pair_leaves(values[first], children) for values in (self.gains, self.shares))
            values = np.vecdot(_fill_budget(gains, shares, self.budget), gains)
            if values.max() > best_value + tolerance:
                lower, upper = _find_maximum(values)
                best_value = values.max()
                best_tree = (first[0], first[1]), tuple(children[0][lower]), tuple(children[1][upper])
        return best_tree

    def _compute_bounds(self, price: float) -> Array:
        """Return each side's gain under each second split, if treatment cost `price` and had no budget."""
        return self._invalid_penalty + sum(
            np.maximum(gains - price * shares, 0) for gains, shares in self._by_side
        )

    def _maximize_lagrangian(self, price: float) -> Tree:
        bounds = self._compute_bounds(price)
        first = _find_maximum(bounds.max(axis=(3, 4)).sum(axis=2))
        return first, _find_maximum(bounds[first][0]), _find_maximum(bounds[first][1])

    @staticmethod
    def get_leaves(values: Array, tree: Tree) -> Array:
        """Return the entries of a tree's four leaves."""
        first, lower, upper = tree
        return np.concatenate([values[first][0][lower], values[first][1][upper]])


def _pair_leaves(values: Array, children: list[Array]) -> Array:
    """Return the (lower splits, upper splits, 4) leaves of every pair of the second splits in `children`."""
    lower, upper = (values[side][tuple(splits.T)] for side, splits in enumerate(children))
    return np.concatenate(np.broadcast_arrays(lower[:, None], upper[None]), axis=-1)


def _fill_budget(gains: Array, shares: Array, budget: float) -> Array:
    """Solve the fractional knapsack problems along the last axis, and return each leaf's probability."""
    is_useful = (gains > 1e-15) & (shares > 1e-12)
    shares = np.where(is_useful, shares, 1.0)
    order = np.argsort(np.where(is_useful, -gains / shares, np.inf), axis=-1, kind="stable")
    ordered_shares = np.take_along_axis(shares, order, axis=-1)
    spent = ordered_shares.cumsum(axis=-1) - ordered_shares
    probabilities = np.empty_like(gains)
    np.put_along_axis(probabilities, order, np.clip((budget - spent) / ordered_shares, 0, 1), axis=-1)
    return probabilities * is_useful


def _find_maximum(values: Array) -> tuple[int, int]:
    """Return the index of a matrix's first maximum, rounded so that no processor breaks a tie its own way."""
    row, column = np.unravel_index(values.round(12).argmax(), values.shape)
    return int(row), int(column)
