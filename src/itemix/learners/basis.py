"""Basis expansions: each arm's mean as a sum of products of functions of single columns.

`z` has shape (columns, rows) and is standardised. An expansion may define indices, which are linear
combinations of the columns, and use them as further columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from itemix.arrays import Array

MAX_INDEX = 8.0  # standard deviations; an exponential is constant beyond this, so it cannot overflow
SHARED = 0  # the arm pattern of a term that is the same in every arm


class Shape(IntEnum):
    """The kinds of basis function. Their order breaks ties between equally good terms."""

    STEP_UP = 0
    STEP_DOWN = 1
    EXPONENTIAL = 2
    HINGE_DOWN = 3
    LINEAR = 4
    HINGE_UP = 5
    EXPONENTIAL_SLOPE = 6
    QUADRATIC = 7


def clip_index(index: Array) -> Array:
    """Clip to +-MAX_INDEX, three times as fast as np.clip."""
    return np.minimum(np.maximum(index, -MAX_INDEX), MAX_INDEX)


class BasisFunction(NamedTuple):
    """A function of one column. `parameter` is the knot of a step or hinge, or an exponential's rate."""

    column: int
    shape: Shape
    parameter: float = 0.0

    def evaluate(self, values: Array) -> Array:
        """Apply the function to the values of its column."""
        match self.shape:
            case Shape.LINEAR:
                return values
            case Shape.QUADRATIC:
                return values * values - 1
            case Shape.STEP_UP:
                return (values > self.parameter).astype(values.dtype)
            case Shape.STEP_DOWN:
                return (values < self.parameter).astype(values.dtype)
            case Shape.HINGE_UP:
                return np.maximum(values - self.parameter, 0)
            case Shape.HINGE_DOWN:
                return np.maximum(self.parameter - values, 0)
            case Shape.EXPONENTIAL:  # tends to the identity as the rate tends to 0
                return np.expm1(self.parameter * clip_index(values)) / self.parameter
            case Shape.EXPONENTIAL_SLOPE:
                return np.exp(self.parameter * clip_index(values))


Product = tuple[BasisFunction, ...]


class Term(NamedTuple):
    """A product of basis functions, times one row of `get_arm_patterns`."""

    pattern: int
    product: Product


@cache
def get_arm_patterns(arm_count: int) -> Array:
    """Return the (patterns, arms) multipliers of a term in each arm.

    Pattern 0 is shared by all arms. Patterns 1 to arm_count - 1 are the centred contrasts of the
    non-control arms. Pattern arm_count + k is non-zero in arm k alone.
    """
    indicators = np.eye(arm_count)
    return np.vstack([np.ones(arm_count), indicators[1:] - 1 / arm_count, indicators])


def make_linear_terms(columns: range | Array, pattern: int = SHARED) -> list[Term]:
    """Return one linear term for each column."""
    return [Term(pattern, (BasisFunction(int(column), Shape.LINEAR),)) for column in columns]


def make_intercept_terms(arm_count: int) -> list[Term]:
    """Return the shared intercept and each non-control arm's contrast with it."""
    return [Term(pattern, ()) for pattern in range(arm_count)]


class BasisEvaluator:
    """Evaluates basis functions on one table, and caches each function's values."""

    def __init__(self, z: Array, index_weights: Array | None = None):
        self.row_count = z.shape[1]
        self.columns = list(z)
        if index_weights is not None and len(index_weights):
            self.columns += list(index_weights @ z)
        self._cache: dict[BasisFunction, Array] = {}

    def evaluate_function(self, function: BasisFunction) -> Array:
        """Return the function's value in each row."""
        if function not in self._cache:
            self._cache[function] = function.evaluate(self.columns[function.column])
        return self._cache[function]

    def evaluate_float32(self, functions: list[BasisFunction]) -> Array:
        """Return (functions, rows) values in single precision, vectorised over each shape."""
        columns = np.array(self.columns, np.float32)
        values = np.empty((len(functions), self.row_count), np.float32)
        for shape in {function.shape for function in functions}:
            index = [k for k, function in enumerate(functions) if function.shape == shape]
            knots: Any = np.array([[functions[k].parameter] for k in index], np.float32)
            values[index] = BasisFunction(0, shape, knots).evaluate(
                columns[[functions[k].column for k in index]]
            )
        return values

    def evaluate_products(self, products: list[Product]) -> Array:
        """Return (products, rows) values."""
        values = np.empty((len(products), self.row_count))
        for output, product in zip(values, products, strict=True):
            output[:] = self.evaluate_function(product[0]) if product else 1
            for function in product[1:]:
                output *= self.evaluate_function(function)
        return values

    def evaluate_terms(self, terms: list[Term], t: Array, arm_count: int) -> Array:
        """Return the (terms, rows) design matrix of rows in the arms `t`."""
        values = self.evaluate_products([term.product for term in terms])
        patterns = get_arm_patterns(arm_count)
        multipliers = {pattern: patterns[pattern].take(t) for pattern in {term.pattern for term in terms}}
        for output, term in zip(values, terms, strict=True):
            if term.pattern != SHARED:
                output *= multipliers[term.pattern]
        return values


@dataclass(frozen=True)
class BasisExpansion:
    """A fitted function of the columns, for each arm."""

    index_weights: Array  # (indices, columns)
    products: list[Product]
    coef: Array  # (arms, products)
    covariance: Array | None = None  # of the last arm's coefficients minus the first's

    @classmethod
    def from_terms(
        cls,
        index_weights: Array,
        terms: list[Term],
        coef: Array,
        arm_count: int,
        covariance: Array | None = None,
    ) -> "BasisExpansion":
        """Collect the coefficients of terms, several of which may share a product."""
        positions = {product: j for j, product in enumerate(dict.fromkeys(term.product for term in terms))}
        patterns = get_arm_patterns(arm_count)
        loadings = np.zeros((arm_count, len(positions), len(terms)))
        for k, term in enumerate(terms):
            loadings[:, positions[term.product], k] = patterns[term.pattern]
        if covariance is not None:
            contrast = loadings[-1] - loadings[0]
            covariance = contrast @ covariance @ contrast.T
        return cls(index_weights, list(positions), loadings @ coef, covariance)

    def evaluate_basis(self, z: Array) -> Array:
        """Return the (products, rows) values of the basis."""
        return BasisEvaluator(z, self.index_weights).evaluate_products(self.products)

    def predict(self, X: Array) -> Array:
        """Return (rows, arms) values for the standardised (rows, columns) matrix X."""
        return (self.coef @ self.evaluate_basis(X.T)).T

    def select_columns(self, column_index: Array) -> "BasisExpansion":
        """Return the expansion for a table of these columns alone. The others are fixed at zero."""
        index_count, column_count = self.index_weights.shape
        old_columns = [*column_index.tolist(), *range(column_count, column_count + index_count)]
        new_columns = {old: new for new, old in enumerate(old_columns)}
        selected = [
            j
            for j, product in enumerate(self.products)
            if all(function.column in new_columns for function in product)
        ]
        products = [
            tuple(function._replace(column=new_columns[function.column]) for function in self.products[j])
            for j in selected
        ]
        covariance = None if self.covariance is None else self.covariance[np.ix_(selected, selected)]
        return BasisExpansion(
            self.index_weights[:, column_index], products, self.coef[:, selected], covariance
        )


def sum_expansions(expansions: Sequence[BasisExpansion], weights: Array) -> BasisExpansion:
    """Return the weighted sum of expansions that share their indices. Covariances get the same weights."""
    products, coefs, covariance = align_expansions(expansions, weights)
    return BasisExpansion(expansions[0].index_weights, products, np.tensordot(weights, coefs, 1), covariance)


def align_expansions(
    expansions: Sequence[BasisExpansion], weights: Array
) -> tuple[list[Product], Array, Array]:
    """Return the union of the products, (expansions, arms, products) coefficients and the summed covariance.

    Expansions with zero weight contribute no product.
    """
    active = np.flatnonzero(weights).tolist()
    products = list(dict.fromkeys(product for k in active for product in expansions[k].products))
    positions = {product: j for j, product in enumerate(products)}
    coefs = np.zeros((len(expansions), len(expansions[0].coef), len(products)))
    total_covariance = np.zeros((len(products), len(products)))
    for k in active:
        index = [positions[product] for product in expansions[k].products]
        coefs[k][:, index] = expansions[k].coef
        if (covariance := expansions[k].covariance) is not None:
            total_covariance[np.ix_(index, index)] += weights[k] * covariance
    return products, coefs, total_covariance
