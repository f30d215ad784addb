"""The compliers' effect when assignment is recorded and take-up is not (Doudchenko, footnote 2)."""

from typing import Any

from itemix.errors import InputError
from itemix.inference.averages import doubly_robust_ate
from itemix.inference.variance import Estimate


def compliers_effect(
    Y: Any,
    Z: Any,
    X: Any = None,
    *,
    take_up: tuple[float, float],
    alpha: float = 0.05,
    sample_weight: Any = None,
    groups: Any = None,
) -> Estimate:
    """Divide the doubly robust effect of assignment by the gap between the take-up rates.

    Assignment must be as good as random given X, act only through take-up, and deter nobody from it. Who
    complied is not identified.

    Parameters
    ----------
    Y, Z : array-like of shape (n_rows,)
        The outcome, and the binary assignment.
    X : array-like of shape (n_rows, n_features), optional
        Covariates.
    take_up : tuple of float
        The rates among the unassigned and the assigned, which count as known.
    alpha : float, default=0.05
        One minus the confidence level.
    sample_weight, groups : array-like of shape (n_rows,), optional
        Weights and cluster labels.

    Returns
    -------
    Estimate
        With `estimate`, `low`, `high` and `std_error`, in the outcome's units.

    Raises
    ------
    InputError, NotIdentifiedError
        If the rates are invalid, or as `doubly_robust_ate` does.
    """
    gap = compute_take_up_gap(take_up)
    return doubly_robust_ate(Y, Z, X, alpha=alpha, sample_weight=sample_weight, groups=groups).rescale(
        1 / gap
    )


def compute_take_up_gap(take_up: tuple[float, float]) -> float:
    """Return the share of compliers, from the take-up rates among the unassigned and the assigned."""
    unassigned, assigned = take_up
    if not 0 <= unassigned < assigned <= 1:
        raise InputError(
            f"Take-up rates must lie between 0 and 1 and be higher among the assigned; got {unassigned:g} "
            f"for the unassigned and {assigned:g} for the assigned."
        )
    return assigned - unassigned
