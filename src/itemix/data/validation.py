"""Checks that an outcome can show an effect: it varies, and the covariates do not determine it."""

import numpy as np
from scipy.stats import rankdata

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.data.dataset import Dataset
from itemix.data.encoding import NumericTerm
from itemix.errors import InputError
from itemix.scaling import standardize_columns

MAX_R_SQUARED = 0.9998  # nothing that is fixed before the treatment predicts an outcome this well
MIN_RESIDUAL_DEGREES_OF_FREEDOM = 10  # with fewer, an exact fit is no evidence
MIN_TREATMENT_Z = 4.0  # a treatment that explains the remainder this clearly shows that it is not rounding
MIN_COEFFICIENT = 0.02  # standardised; a covariate with less plays no part in the exact fit


def check_outcome_varies(y: Array) -> None:
    """Raise InputError if the outcome is constant in all, or nearly all, rows."""
    if not np.ptp(y):
        raise InputError("The outcome is constant, so the treatment can have no effect on it.")
    median = np.median(y)
    counts = np.count_nonzero(y < median), np.count_nonzero(y > median)
    if max(counts) < min(MIN_LEAF_SIZE, len(y) / 4) and not np.isin(y, (0, 1)).all():
        raise InputError(f"The outcome is the same in all but {sum(counts)} rows, too few to learn from.")


def check_outcome_leakage(dataset: Dataset, row_index: Array) -> None:
    """Raise InputError if, in these rows, the outcome is a function of the covariates.

    It tries a monotone function of one column, and a linear function of the columns or their logarithms.
    """
    y, t = dataset.y[row_index], dataset.arms[row_index]
    columns = _restore_missing_values(dataset, row_index)
    names = np.array(dataset.feature_sources)
    leaking = [index for index, values in enumerate(columns.T) if _is_monotone_function(y, values, t)]
    leaking = leaking or _find_exact_regressors(y, columns, t)
    if not leaking and (y > 0).all():
        positive = np.flatnonzero(~(columns <= 0).any(axis=0))
        leaking = positive[_find_exact_regressors(np.log(y), np.log(columns[:, positive]), t)].tolist()
    if leaking:
        listed = ", ".join(map(repr, dict.fromkeys(names[leaking].tolist())))
        raise InputError(
            f"The outcome is a function of the covariates {listed}, so adjusting for them would hide any"
            " effect. Leave out each one that was recorded after the treatment."
        )


def _restore_missing_values(dataset: Dataset, row_index: Array) -> Array:
    """Return these rows of x and m, with NaN in place of each imputed number."""
    columns = np.hstack([dataset.x[row_index], dataset.m[row_index]])
    start = 0
    for term in dataset.covariates.encoding.terms:
        if isinstance(term, NumericTerm) and term.has_missing_indicator:
            columns[columns[:, start + 1] == 1, start] = np.nan
        start += len(term.labels)
    return columns


def _is_monotone_function(y: Array, values: Array, t: Array) -> bool:
    """Test whether the rank correlation is as high as the ties allow, for a column that is as fine as y."""
    is_recorded = ~np.isnan(values)
    y, values = y[is_recorded], values[is_recorded]
    if len(y) <= 2 * MIN_LEAF_SIZE or not np.ptp(values) or not np.ptp(y):
        return False
    # Any monotone function of one column has a clear linear correlation, which is quicker to compute.
    if abs(np.corrcoef(y, values)[0, 1]) < 0.2 or len(np.unique(values)) < len(np.unique(y)) / 2:
        return False
    y_ranks, ranks = (rankdata(array) - (len(y) + 1) / 2 for array in (y, values))
    ranks *= np.sign(y_ranks @ ranks)
    attained = y_ranks @ ranks / (np.sort(y_ranks) @ np.sort(ranks))
    if attained**2 <= MAX_R_SQUARED or np.count_nonzero(y != np.median(y)) < MIN_LEAF_SIZE:
        return False
    return not _does_treatment_explain(y_ranks, ranks[:, None], t[is_recorded])


def _find_exact_regressors(y: Array, columns: Array, t: Array) -> list[int]:
    """Return the columns of a linear regression that fits y exactly, or an empty list.

    Incomplete rows are dropped, after any column that is missing in so many that too few would remain.
    """
    missing_counts = np.isnan(columns).sum(axis=0)
    order = np.argsort(missing_counts, kind="stable")
    complete_counts = (np.cumsum(np.isnan(columns[:, order]), axis=1) == 0).sum(axis=0)
    usable = order[complete_counts > np.arange(2, len(order) + 2) + MIN_RESIDUAL_DEGREES_OF_FREEDOM]
    is_complete = ~np.isnan(columns[:, usable]).any(axis=1)
    if not len(usable) or not np.ptp(y[is_complete]):
        return []
    design = standardize_columns(columns[is_complete][:, usable])
    response = standardize_columns(y[is_complete, None])[:, 0]
    coef = np.linalg.lstsq(design.T @ design, design.T @ response, rcond=1e-12)[0]
    residual_variance = np.sum((response - design @ coef) ** 2) / (len(response) - len(usable) - 1)
    if 1 - residual_variance <= MAX_R_SQUARED or _does_treatment_explain(response, design, t[is_complete]):
        return []
    return sorted(usable[np.abs(coef) > MIN_COEFFICIENT].tolist())


def _does_treatment_explain(y: Array, design: Array, t: Array) -> bool:
    """Test whether the treatment clearly predicts what the centred `design` leaves of the centred y."""
    targets = np.column_stack([y, t - t.mean()])
    y_residuals, t_residuals = (targets - design @ np.linalg.lstsq(design, targets)[0]).T
    if y_residuals @ y_residuals < 1e-20 * (y @ y):
        return False
    scores = y_residuals * t_residuals
    return bool(abs(scores.sum()) > MIN_TREATMENT_Z * np.sqrt(scores @ scores))
