"""A simulator and a naive likelihood for the hidden-treatment model."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

PAPER_SLOPES = (1, 1, 1, 1, -1, -1, -1, -1, -1)


@pytest.fixture(scope="session")
def simulate():
    """simulate(effect, ...) returns y and x from the logit model, by default in the paper's design."""

    def simulate_sample(effect, seed=0, row_count=1000, share=0.5, slopes=PAPER_SLOPES, intercept=0):
        rng = np.random.default_rng([99, seed])
        x = rng.standard_normal((row_count, len(slopes)))
        treatment = rng.random(row_count) < share
        return rng.logistic(size=row_count) < intercept + x @ slopes + effect * treatment, x

    return simulate_sample


@pytest.fixture(scope="session")
def evaluate_naively():
    """evaluate_naively(theta, y, x, share, link) returns the log-likelihood and each row's effect."""

    def evaluate_model(theta, y, x, share, link):
        cdf = {"logit": expit, "probit": ndtr}[link]
        predictor = theta[1] + x @ theta[2:]
        untreated, treated = cdf(predictor), cdf(predictor + theta[0])
        probability = (1 - share) * untreated + share * treated
        likelihoods = np.where(y, probability, 1 - probability)
        return np.log(np.maximum(likelihoods, 1e-300)).sum(), treated - untreated

    return evaluate_model
