"""Shrinks the learners' variation in the effect by its out-of-fold accuracy, and adds simple terms."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from itemix.arrays import Array
from itemix.inference.r_learner import RLearnerData
from itemix.learners.basis import BasisExpansion, BasisFunction, Product, sum_expansions
from itemix.learners.training import EPSILON

# The share of the learners' variation that is real, and its prior: most likely none or all.
SHARE_GRID = np.linspace(0, 1, 5)
SHARE_PRIOR = np.array([0.45, 0.05, 0.05, 0.1, 0.35])
# Up to three further terms, each less likely than the last (SuSiE: Wang and others 2020).
TERM_PRIORS = (0.4, 0.2, 0.1)
TERM_PRIOR_STD = 0.25  # of a term's effect, in standard deviations of the noise: a small but useful one
BACKFITTING_ITER = 4  # by when each term has adjusted to the others
MIN_COEFFICIENT = 0.02  # standard errors; a smaller coefficient is dropped


@dataclass(frozen=True)
class CateShrinkage:
    """The posterior from all rows, and then without each fold. Arrays have shape (1 + folds, ...)."""

    share: Array  # of the learners' variation
    share_variance: Array
    coef: Array  # on the functions, then on the mean outcome
    coef_variance: Array
    functions: list[BasisFunction]

    @classmethod
    def fit(cls, data: RLearnerData, fold_count: int) -> "CateShrinkage":
        """Backfit the share and the further terms."""
        (regressors, stds), information = data.regressors, data.information
        train_masks = data.folds != np.arange(-1, fold_count)[:, None]
        total_information = information.sum()
        norms = (train_masks * information) @ (regressors**2).T + EPSILON
        learner_std = np.isfinite(stds[-1]) * min(stds[-1], 1 / EPSILON)
        means = np.zeros((1 + len(TERM_PRIORS), len(train_masks), len(regressors)))
        squares = np.zeros_like(means)
        for iteration in range(BACKFITTING_ITER):
            fitted = means.sum(axis=0) @ regressors
            if iteration < 2:  # once more when the large effects are out of the noise
                residuals = data.score_contributions - information * fitted[0]
                pooled_variance = residuals @ residuals / total_information
                noise = np.maximum(
                    data.compute_score_variances(residuals) / total_information, pooled_variance
                )
                variances = (noise + EPSILON) / norms
            for mean, square, prior in zip(means, squares, (None, *TERM_PRIORS), strict=True):
                others = fitted - mean @ regressors
                estimates = (
                    (train_masks * (data.score_contributions - information * others)) @ regressors.T / norms
                )
                if prior is None:
                    mean[:, -1], square[:, -1] = _compute_share_posterior(
                        estimates[:, -1], variances[:, -1], learner_std
                    )
                else:
                    prior_variance = TERM_PRIOR_STD**2 * pooled_variance / data.train.weights.mean() + EPSILON
                    mean[:, :-1], square[:, :-1] = _compute_single_effect_posterior(
                        estimates[:, :-1], variances[:, :-1], data.prior * prior / (1 - prior), prior_variance
                    )
                fitted = others + mean @ regressors
        coef = means.sum(axis=0)
        coef[:, :-1] *= np.abs(coef[:, :-1]) > MIN_COEFFICIENT * np.sqrt(pooled_variance / total_information)
        coef = coef / stds
        variance = (squares - means**2).sum(axis=0) / stds**2
        return cls(
            coef[:, -1], variance[:, -1], coef[:, :-1], variance[:, :-1] * (coef[:, :-1] != 0), data.functions
        )

    def apply(self, expansion: BasisExpansion, contrast: Array, fold: int = -1) -> BasisExpansion:
        """Return the expansion with its effect shrunk, up to a constant, by the posterior without `fold`.

        `contrast` is the change in each arm's mean that raises the effect by 1 and keeps the overall mean.
        """
        share, share_variance, coef, coef_variance = (
            values[1 + fold] for values in (self.share, self.share_variance, self.coef, self.coef_variance)
        )
        active = np.flatnonzero(coef[:-1])
        products: list[Product] = [(self.functions[j],) for j in active]
        effect = expansion.coef[1] - expansion.coef[0]
        mean = expansion.coef.mean(axis=0)
        change = (share - 1) * effect + coef[-1] * mean
        covariance = added_covariance = None
        if expansion.covariance is not None:
            covariance = (share**2 + share_variance) * expansion.covariance
            covariance += share_variance * np.outer(effect, effect) + coef_variance[-1] * np.outer(mean, mean)
            added_covariance = np.diag(coef_variance[active])
        shrunk = replace(expansion, coef=expansion.coef + np.outer(contrast, change), covariance=covariance)
        added = BasisExpansion(
            expansion.index_weights, products, np.outer(contrast, coef[active]), added_covariance
        )
        return sum_expansions([shrunk, added], np.ones(2))


def _compute_share_posterior(estimates: Array, variances: Array, learner_std: float) -> tuple[Array, Array]:
    """Return the posterior mean and mean square of the coefficient on the learners' effect."""
    sizes = SHARE_GRID * learner_std
    posterior = softmax(
        np.log(SHARE_PRIOR) - (estimates[:, None] - sizes) ** 2 / (2 * variances[:, None]), axis=1
    )
    return posterior @ sizes, posterior @ sizes**2


def _compute_single_effect_posterior(
    estimates: Array, variances: Array, prior_odds: Array, prior_variance: float
) -> tuple[Array, Array]:
    """Return each coefficient's posterior mean and mean square, where at most one of them is not zero."""
    shrinkage = prior_variance / (prior_variance + variances)
    log_bayes_factors = (
        np.log(variances / (prior_variance + variances)) + shrinkage * estimates**2 / variances
    ) / 2
    inclusion = softmax(np.pad(np.log(prior_odds) + log_bayes_factors, ((0, 0), (0, 1))), axis=1)[:, :-1]
    means = shrinkage * estimates
    return inclusion * means, inclusion * (means**2 + shrinkage * variances)
