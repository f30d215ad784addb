"""The maximum-likelihood fit of one specification of the model, for each admissible sign of the effect."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from scipy.special import chdtri

from itemix.arrays import Array
from itemix.hidden.design import DesignBasis, NonlinearTerm
from itemix.hidden.interval import compute_ate_limits
from itemix.hidden.likelihood import Evaluation, HiddenLikelihood
from itemix.hidden.newton import TOLERANCE, fit_null_model
from itemix.hidden.profile import Profile, compute_profile
from itemix.hidden.search import Path, search_likelihood

MIN_EFFECTIVE_ROWS_PER_COLUMN = 10  # spurious separation leaves under 8; the paper's design has over 14
MAX_SPURIOUS_CHI_SQUARE = 10  # for each column: twice the most that spurious separation gained in simulation


@dataclass(frozen=True)
class SignedFit:
    """The fit for one sign of the effect. Each result is computed on first use.

    Attributes
    ----------
    direction : {1, -1}
        The sign. A negative effect on y is fitted as a positive effect on 1 - y.
    likelihood : HiddenLikelihood
        The likelihood of y, or of 1 - y if `direction` is -1.
    logit_shares : sequence of float
        The starting values of logit p.
    """

    direction: int
    likelihood: HiddenLikelihood
    logit_shares: Sequence[float]

    @cached_property
    def null_fit(self) -> Evaluation:
        """The maximum at theta_0 = 0."""
        return fit_null_model(self.likelihood, self.logit_shares[0])

    @cached_property
    def paths(self) -> list[Path]:
        """The local maxima at positive values of theta_0."""
        return search_likelihood(self.likelihood, self.null_fit, self.logit_shares)

    @cached_property
    def maximum(self) -> Evaluation:
        """The best of all the fits. A tie goes to theta_0 = 0."""
        best_fit = max(chain(*self.paths), key=lambda fit: fit.objective)
        return best_fit if best_fit.objective > self.null_fit.objective + TOLERANCE else self.null_fit

    @cached_property
    def max_ate(self) -> float:
        """The largest ATE among the best fits at each theta_0."""
        fits = sorted(chain(*self.paths), key=lambda fit: fit.objective)
        best_fits = {fit.theta_0: fit for fit in fits}
        return max(self.likelihood.compute_ate(fit.parameters) for fit in best_fits.values())

    @cached_property
    def profile(self) -> Profile:
        """The profile likelihood of theta_0."""
        return compute_profile(self.likelihood, chain([self.null_fit], *self.paths))


@dataclass(frozen=True)
class Specification:
    """The model on one design matrix.

    Attributes
    ----------
    basis : DesignBasis
    signed_fits : list of SignedFit
        One for each admissible sign of the effect.
    """

    basis: DesignBasis
    signed_fits: list[SignedFit]
    _intervals: dict[float, tuple[float, float]] = field(default_factory=dict, init=False)

    @property
    def best_fit(self) -> SignedFit:
        """The fit for the sign with the higher likelihood."""
        if len(self.signed_fits) == 1:  # so that EM does not pay for the global search
            return self.signed_fits[0]
        return max(self.signed_fits, key=lambda fit: fit.maximum.objective)

    @property
    def log_likelihood(self) -> float:
        """The maximum of the log-likelihood."""
        return self.best_fit.maximum.log_likelihood

    @property
    def effect_statistic(self) -> float:
        """The likelihood-ratio statistic for theta_0 = 0."""
        return 2 * (self.log_likelihood - self.best_fit.null_fit.log_likelihood)

    @property
    def separates_within_arms(self) -> bool:
        """Whether the maximum nearly separates the outcomes within each arm, and gains what noise could.

        At a large theta_0, P(y = 1 | x) has a plateau at p. Most rows can lie on it while steep slopes
        separate some extreme ones. The likelihood-ratio statistic is then far from chi-square.
        """
        likelihood = self.best_fit.likelihood
        column_count = len(likelihood.design)
        effective_row_count = likelihood.compute_effective_row_count(self.best_fit.maximum.parameters)
        return bool(
            effective_row_count < MIN_EFFECTIVE_ROWS_PER_COLUMN * column_count
            and self.effect_statistic < MAX_SPURIOUS_CHI_SQUARE * column_count
        )

    def compute_cutoff(self, alpha: float) -> float:
        """Return the chi-square cutoff at significance level `alpha`.

        An estimated share is not identified at theta_0 = 0, so it counts as a second degree of freedom.
        """
        return float(chdtri(1 + self.signed_fits[0].likelihood.estimates_share, alpha))

    def compute_interval(self, alpha: float) -> tuple[float, float]:
        """Return the limits of the 1 - `alpha` profile-likelihood interval for the ATE, over the signs."""
        if alpha not in self._intervals:
            min_objective = self.best_fit.maximum.objective - self.compute_cutoff(alpha) / 2
            limits = [
                fit.direction * limit
                for fit in self.signed_fits
                for limit in compute_ate_limits(fit.likelihood, fit.null_fit, fit.paths, min_objective)
            ]
            self._intervals[alpha] = min(limits), max(limits)
        return self._intervals[alpha]

    def add_terms(self, x: Array, terms: Sequence[NonlinearTerm]) -> "Specification":
        """Return the same model with `terms` added to the covariates `x`, of shape (n_rows, n_features)."""
        basis = DesignBasis.from_covariates(x, terms)
        design = basis.transform(x)
        fits = [replace(fit, likelihood=replace(fit.likelihood, design=design)) for fit in self.signed_fits]
        return Specification(basis, fits)
