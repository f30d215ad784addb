"""Right-censored times: inverse probability of censoring weights, from a Cox model of censoring."""

import warnings

import numpy as np
import pandas as pd

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.learners.basis import BasisEvaluator
from itemix.learners.mars import MARSRegressor
from itemix.scaling import standardize_columns

COX_PENALTY = 2.0  # a prior under which one standard deviation of a covariate at most doubles the hazard
COX_ROWS = 5000  # enough to estimate the coefficients; the baseline hazard uses every row


def estimate_survival(time: Array, is_event: Array, weights: Array) -> tuple[Array, Array]:
    """Return the distinct times, and Kaplan and Meier's survival function just after each."""
    times, time_index = np.unique(time, return_inverse=True)
    at_risk = np.bincount(time_index, weights)[::-1].cumsum()[::-1]
    return times, np.cumprod(1 - np.bincount(time_index, weights * is_event) / at_risk)


def estimate_follow_up(time: Array, is_censored: Array, z: Array, weights: Array) -> Array:
    """Return each row's probability of being uncensored until just before its time.

    z has shape (columns, rows), with the rows in a random order. Without columns this is the Kaplan-Meier
    estimate. Where an event and a censoring share a time, the event comes first.
    """
    time_index = np.unique(time, return_inverse=True)[1]

    def sum_at_risk(values: Array) -> Array:
        from_this_time = np.bincount(time_index, values)[::-1].cumsum()[::-1]
        return from_this_time - np.bincount(time_index, values * ~is_censored) + 1e-12

    order_of_exit = 2 * time_index + is_censored + 1
    coef = fit_cox_model(
        order_of_exit[:COX_ROWS], is_censored[:COX_ROWS], z[:, :COX_ROWS], weights[:COX_ROWS]
    )
    relative_hazard = np.exp(coef @ z)
    # The product-limit hazard, at the risk set's mean relative hazard, stays exact where censorings tie.
    hazard = np.bincount(time_index, weights * is_censored) / sum_at_risk(weights)
    mean_relative_hazard = sum_at_risk(weights * relative_hazard) / sum_at_risk(weights)
    log_baseline = np.r_[0, np.cumsum(np.log1p(-np.minimum(hazard, 1 - 1e-9)) / mean_relative_hazard)]
    return np.exp(log_baseline[time_index] * relative_hazard)


def select_nonlinear_terms(martingale_residuals: Array, z: Array, weights: Array) -> Array:
    """Return the standardised (terms, rows) values of what MARS finds in a Cox model's residuals."""
    sample = slice(COX_ROWS)
    learner = MARSRegressor(random_state=0)
    learner.fit(z[:, sample].T, martingale_residuals[sample], weights[sample] / weights[sample].mean())
    products = [term.product for term in learner.terms_[1 + len(z) :]]
    return standardize_columns(BasisEvaluator(z).evaluate_products(products).T).T


def fit_cox_model(time: Array, is_event: Array, z: Array, weights: Array) -> Array:
    """Return the ridge-penalised Cox coefficients of the (columns, rows) z. A constant column gets zero."""
    coef = np.zeros(len(z))
    varies = np.ptp(z, axis=1) > 0
    if not varies.any() or np.count_nonzero(is_event) < MIN_LEAF_SIZE:
        return coef
    from lifelines import CoxPHFitter  # a second to import, and only censored times need it

    frame = pd.DataFrame(z[varies].T).add_prefix("z")
    frame = frame.assign(time=time, event=is_event, weight=weights / weights.mean())
    with warnings.catch_warnings(action="ignore"):  # about standard errors and separation, both irrelevant
        model = CoxPHFitter(penalizer=COX_PENALTY / len(frame)).fit(
            frame, "time", "event", weights_col="weight"
        )
    coef[varies] = model.params_.to_numpy()
    return coef
