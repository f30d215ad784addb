"""The voucher lottery, with the lottery's result hidden."""

import warnings
from dataclasses import asdict, dataclass
from itertools import islice, product

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from itemix.arrays import Array
from itemix.hidden.model import HiddenTreatment
from itemix.inference.variance import estimate_treatment_coefficient
from itemix.metrics import compute_difference_in_means, compute_majority_error, compute_misclassification_rate
from itemix.replication.doudchenko.settings import Colombia, Stopping
from itemix.replication.doudchenko.vouchers import load_analysis_arrays
from itemix.replication.simulate import make_rng
from itemix.scaling import standardize_columns

RIDGE_PENALTY = 1e-8  # two of the covariates are the same column
MAX_SUBSETS = 2**16  # the paper's twelve covariates have 4,096


@dataclass(frozen=True)
class StartResult:
    """The result of one method from one random start. The fields are result columns."""

    method: str
    misclassification: float
    ate: float


@dataclass(frozen=True)
class ColombiaSummary:
    """Estimates with the lottery observed, then by maximum likelihood. The fields are result columns."""

    row_count: int  # saved as the column "rows"
    winners: int
    finishers: int
    difference: float
    least_squares: float
    logit: float
    majority_error: float
    misclassification: float
    ate: float
    low: float
    high: float
    interval_share: float  # the interval's width over the largest ATE that the model allows, at most 1
    identified: bool


@dataclass(frozen=True)
class ColombiaAnalysis:
    """The result tables of the Colombia study.

    Attributes
    ----------
    facts : DataFrame
        One ColombiaSummary.
    starts : DataFrame
        A StartResult for each method and random start.
    profile : DataFrame
        The profile likelihood of theta_0.
    adjustments : DataFrame
        The least-squares ATE, adjusted for each subset of the covariates.
    """

    facts: pd.DataFrame
    starts: pd.DataFrame
    profile: pd.DataFrame
    adjustments: pd.DataFrame


def analyze_voucher_lottery(vouchers: str, settings: Colombia, em: Stopping, seed: int) -> ColombiaAnalysis:
    """Estimate the vouchers' effect with the lottery observed and with it hidden.

    Parameters
    ----------
    vouchers : str
        The path of the data file.
    settings : Colombia
    em : Stopping
    seed : int

    Returns
    -------
    ColombiaAnalysis
    """
    y, treatment, x = load_analysis_arrays(vouchers, settings)
    random_states = make_rng(seed, "colombia").integers(2**31, size=settings.starts).tolist()
    starts = [result for state in random_states for result in _run_start(y, treatment, x, em, state)]

    model = HiddenTreatment(treatment.mean()).fit(y, x)
    low, high = model.ate_interval()
    summary = ColombiaSummary(
        row_count=len(y),
        winners=int(treatment.sum()),
        finishers=int(y.sum()),
        difference=compute_difference_in_means(y, treatment),
        least_squares=estimate_treatment_coefficient(y, treatment, x).estimate,
        logit=_estimate_logit_ate(y, treatment, x),
        majority_error=compute_majority_error(treatment),
        misclassification=compute_misclassification_rate(model.predict(y, x), treatment),
        ate=model.ate_,
        low=low,
        high=high,
        interval_share=min((high - low) / model.largest_ate_, 1),
        identified=model.identified_,
    )
    return ColombiaAnalysis(
        facts=pd.DataFrame([summary]).rename(columns={"row_count": "rows"}),
        starts=pd.DataFrame(starts),
        profile=pd.DataFrame(asdict(model.profile())).assign(link=model.link),
        adjustments=pd.DataFrame({"ate": _estimate_subset_ates(y, treatment, x)}),
    )


def _run_start(y: Array, treatment: Array, x: Array, em: Stopping, random_state: int) -> list[StartResult]:
    """Return the results of the paper's EM and of k-means, both seeded by `random_state`."""
    model = HiddenTreatment(treatment.mean(), method="em", random_state=random_state, **em.model_dump())
    model.fit(y, x)
    results = [StartResult("hvm", compute_misclassification_rate(model.predict(y, x), treatment), model.ate_)]
    for features in (x, standardize_columns(x)):  # the paper does not say whether it standardised
        predicted = _predict_by_k_means(y, features, random_state)
        error_rate = compute_misclassification_rate(predicted, treatment)
        results.append(StartResult("k_means", error_rate, compute_difference_in_means(y, predicted)))
    return results


def _predict_by_k_means(y: Array, x: Array, random_state: int) -> Array:
    """Return the mask of the cluster of `x` with the higher mean `y`, as the effect is assumed positive."""
    cluster_mask = KMeans(2, init="random", n_init=1, random_state=random_state).fit_predict(x) == 1
    return cluster_mask if compute_difference_in_means(y, cluster_mask) >= 0 else ~cluster_mask


def _estimate_subset_ates(y: Array, treatment: Array, x: Array) -> list[float]:
    """Return the least-squares coefficient of `treatment`, adjusted for each subset of the columns of `x`."""
    design = np.column_stack([treatment - treatment.mean(), standardize_columns(x)])
    gram = design.T @ design + RIDGE_PENALTY * np.eye(design.shape[1])
    cross_products = design.T @ y
    masks = islice(product([False, True], repeat=x.shape[1]), MAX_SUBSETS)
    subsets = (np.flatnonzero([True, *mask]) for mask in masks)
    return [np.linalg.solve(gram[np.ix_(subset, subset)], cross_products[subset])[0] for subset in subsets]


def _estimate_logit_ate(y: Array, treatment: Array, x: Array) -> float:
    """Return the ATE of `treatment` from a logistic regression of `y` on it and `x`."""
    z = standardize_columns(x)
    with warnings.catch_warnings(action="ignore"):  # two cohorts separate the outcome
        model = LogisticRegression(C=1e6, solver="newton-cholesky").fit(np.c_[treatment, z], y)
    control, treated = (model.predict_proba(np.c_[np.full(len(y), arm), z])[:, 1] for arm in (0, 1))
    return float(np.mean(treated - control))
