"""Performance measures of estimates against true values."""

import numpy as np

from itemix.arrays import Array


def compute_root_pehe(estimate: Array, truth: Array) -> float:
    """Return the root mean squared error of the estimated effects: root PEHE (equation 3.29)."""
    return float(np.sqrt(np.mean((estimate - truth) ** 2)))


def compute_coverage(interval: tuple[Array, Array], truth: Array | float) -> float:
    """Return the proportion of the (low, high) intervals that contain truth."""
    low, high = interval
    return float(np.mean((low <= truth) & (truth <= high)))


def compute_misclassification_rate(predicted: Array, status: Array) -> float:
    """Return the proportion of rows whose predicted treatment status is not the true status."""
    return float(np.mean(predicted != status))


def compute_majority_error(status: Array) -> float:
    """Return the misclassification rate of always predicting the more frequent binary status."""
    return float(min(np.mean(status), 1 - np.mean(status)))


def compute_difference_in_means(y: Array, treated: Array) -> float:
    """Return the mean of y where the boolean mask treated is True, minus its mean elsewhere."""
    return float(y[treated].mean() - y[~treated].mean())
