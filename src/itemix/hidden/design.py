"""The orthonormal design matrix of the covariates and any nonlinear terms in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from itemix.arrays import Array
from itemix.scaling import Scaling

MIN_EIGENVALUE = 1e-10  # of the correlation matrix: a smaller one is rounding error


class NonlinearTerm(NamedTuple):
    """A power of a standardised covariate, a step, a hinge, or a product of two covariates.

    Attributes
    ----------
    column : int
    power : int
    knot : float or None
        If set, the term is a truncated power, which is 0 below the knot: a step at power 0, a hinge at 1.
    interaction_column : int or None
        If set, the term is multiplied by this column.
    """

    column: int
    power: int
    knot: float | None = None
    interaction_column: int | None = None

    def evaluate(self, z: Array) -> Array:
        """Return the term's (n_rows,) values at the standardised covariates `z` (n_rows, n_features)."""
        base = z[:, self.column]
        if self.knot is None:
            values = base * base * base if self.power == 3 else base**self.power  # NumPy's cube is slow
        else:
            values = (base > self.knot) * (base - self.knot) ** self.power
        return values if self.interaction_column is None else values * z[:, self.interaction_column]


@dataclass(frozen=True)
class DesignBasis:
    """The map from covariates to orthonormal columns. Collinear directions are dropped.

    Attributes
    ----------
    scaling : Scaling
        Standardises the covariates for the nonlinear terms.
    terms : sequence of NonlinearTerm
    centre : ndarray of shape (n_features + n_terms,)
    whitening : ndarray of shape (n_features + n_terms, rank)
    """

    scaling: Scaling
    terms: Sequence[NonlinearTerm]
    centre: Array
    whitening: Array

    @classmethod
    def from_covariates(cls, x: Array, terms: Sequence[NonlinearTerm] = ()) -> Self:
        """Return the basis that is orthonormal on `x` (n_rows, n_features) with `terms` appended."""
        scaling = Scaling.from_arrays(x)
        columns = _append_terms(x, scaling, terms)
        column_scaling = Scaling.from_arrays(columns) if terms else scaling
        standardized = column_scaling.apply(columns)
        eigenvalues, eigenvectors = np.linalg.eigh(standardized.T @ standardized / len(x))
        is_nonzero = eigenvalues > MIN_EIGENVALUE
        whitening = eigenvectors[:, is_nonzero] / np.sqrt(eigenvalues[is_nonzero])
        return cls(scaling, terms, column_scaling.centre, whitening / column_scaling.scale[:, None])

    def transform(self, x: Array) -> Array:
        """Return the (1 + rank, n_rows) design, intercept first, for `x` of shape (n_rows, n_features)."""
        columns = _append_terms(x, self.scaling, self.terms)
        return np.vstack([np.ones(len(x)), self.whitening.T @ (columns - self.centre).T])


def _append_terms(x: Array, scaling: Scaling, terms: Sequence[NonlinearTerm]) -> Array:
    """Return `x` with a further column for each of `terms`."""
    if not terms:
        return x
    z = scaling.apply(x)
    return np.column_stack([x, *(term.evaluate(z) for term in terms)])
