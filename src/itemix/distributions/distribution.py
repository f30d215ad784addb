"""The distribution of each unit's Y(1) - Y(0), as far as the data and the specified coupling identify it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from itemix.arrays import Array, check_level, map_blocks
from itemix.distributions import class_pairs
from itemix.distributions.bounds import compute_makarov_bounds
from itemix.distributions.coupling import EPSILON, build_class_table, maximize_expectation
from itemix.distributions.normal_mixture import NormalMixture, invert_cdf
from itemix.distributions.outcomes import ArmMixture, OutcomeDistribution
from itemix.errors import InputError, NotIdentifiedError

# On the thesis's GMLR-UC design, which is insensitive to the coupling, the probability of benefit has a
# range of about 0.05. With separated classes it is 0.13 or more.
MAX_MEAN_RANGE = 0.10
MAX_ENVELOPE_RATIO = 1.25  # so a reported standard deviation is too small by about a quarter at most
TIE_RTOL = 1e-12  # an effect this close to the threshold equals it, and so is no benefit
MAX_COUPLING_CHECK_ROWS = 2000  # sufficient to estimate the mean width of the envelope


@dataclass(frozen=True, eq=False)
class EffectDistribution:
    """The distribution of Y(1) - Y(0) for each row, in the outcome's units.

    An estimator's `effect_distribution` returns one. Indexing it selects rows.

    The coupling of the two potential outcomes, `rho` and `classes`, is not identified. Intervals and ranges
    cover every value of whichever is None. Point summaries assume independence instead, and raise
    NotIdentifiedError if they are sensitive to that assumption.

    Parameters
    ----------
    control, treated : ArmMixture
        The distributions of Y(0) and Y(1) conditional on x and M.
    rho : float, optional
        Correlation of the two outcomes' residuals within a pair of classes.
    classes : {"independent", "matched"} or array-like of shape (n_control, n_treated), optional
        Joint distribution of the classes. "matched" pairs them in order of mean outcome. A table is
        rescaled to the arms' mixing proportions.
    y, t : ndarray of shape (n_rows,), optional
        The observed outcome and arm to condition on.

    Raises
    ------
    InputError
        If `rho` is outside [-1, 1], or `classes` is invalid.
    """

    control: ArmMixture
    treated: ArmMixture
    rho: float | None = None
    classes: Any = None
    y: Array | None = None
    t: Array | None = None

    def __post_init__(self) -> None:
        if self.rho is not None and not -1 <= self.rho <= 1:
            raise InputError(f"rho must lie between -1 and 1, not {self.rho}.")
        if self.classes is not None:  # validate it on one row
            build_class_table(self.classes, self.control.weights[:, :1], self.treated.weights[:, :1])

    def __len__(self) -> int:
        return self.control.row_count

    def __getitem__(self, row_index: slice | Array) -> Self:
        y, t = (None, None) if self.y is None or self.t is None else (self.y[row_index], self.t[row_index])
        return replace(self, control=self.control[row_index], treated=self.treated[row_index], y=y, t=t)

    @property
    def unspecified_parameters(self) -> list[str]:
        """Which of "rho" and "classes" are None. An arm with one class leaves no choice of `classes`."""
        has_classes = min(len(self.control.weights), len(self.treated.weights)) > 1
        is_unspecified = {"rho": self.rho is None, "classes": self.classes is None and has_classes}
        return [name for name in is_unspecified if is_unspecified[name]]

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """Compute a central prediction interval for each row's effect, valid for every unspecified coupling.

        Parameters
        ----------
        level : float, default=0.9
            Coverage probability.

        Returns
        -------
        low, high : ndarray of shape (n_rows,)
            In the outcome's units.

        Raises
        ------
        InputError
            If level is outside (0, 1).
        """
        check_level(level, "level")
        tail_probability = (1 - level) / 2

        def compute_limits(block: slice) -> Array:
            envelope = self[block]._build_envelope()
            return np.stack([envelope.ppf(tail_probability, +1), envelope.ppf(1 - tail_probability, -1)])

        low, high = map_blocks(compute_limits, len(self))
        return low, high

    def cdf_range(self, value: float) -> tuple[Array, Array]:
        """Compute the range of P(effect <= value) over the unspecified couplings.

        Parameters
        ----------
        value : float
            In the outcome's units.

        Returns
        -------
        low, high : ndarray of shape (n_rows,)
        """

        def compute_limits(block: slice) -> Array:
            envelope = self[block]._build_envelope()
            return np.stack([envelope.cdf(value, -1), envelope.cdf(value, +1)])

        low, high = map_blocks(compute_limits, len(self))
        return np.minimum(low, high), high

    def prob_benefit_range(
        self, threshold: float = 0.0, lower_is_better: bool = False
    ) -> tuple[Array, Array]:
        """Compute the range of the probability of benefit over the unspecified couplings.

        Parameters
        ----------
        threshold : float, default=0
            The improvement that a benefit must exceed, in the outcome's units.
        lower_is_better : bool, default=False
            Whether a decrease in the outcome is an improvement.

        Returns
        -------
        low, high : ndarray of shape (n_rows,)
        """
        if lower_is_better:
            return self.cdf_range(-threshold - TIE_RTOL * (1 + abs(threshold)))
        low, high = self.cdf_range(threshold + TIE_RTOL * abs(threshold))
        return 1 - high, 1 - low

    def prob_benefit(self, threshold: float = 0.0, lower_is_better: bool = False) -> Array:
        """Compute the probability of benefit (equation 3.15).

        Parameters
        ----------
        threshold, lower_is_better
            As in `prob_benefit_range`.

        Returns
        -------
        ndarray of shape (n_rows,)

        Raises
        ------
        NotIdentifiedError
            If `prob_benefit_range` has a mean width of 0.1 or more.
        """
        self._check_benefit_range(threshold, lower_is_better)
        return self.assume_independence().prob_benefit_range(threshold, lower_is_better)[0]

    def sensitivity(
        self, rhos: ArrayLike, threshold: float = 0.0, lower_is_better: bool = False
    ) -> tuple[Array, Array]:
        """Compute `prob_benefit_range` at each of several values of rho (equations 1.17 and 1.18).

        Parameters
        ----------
        rhos : array-like of shape (n_rhos,)
            Residual correlations.
        threshold, lower_is_better
            As in `prob_benefit_range`.

        Returns
        -------
        low, high : ndarray of shape (n_rhos, n_rows)

        Raises
        ------
        InputError
            If a correlation is outside [-1, 1].
        """
        ranges = [
            replace(self, rho=rho).prob_benefit_range(threshold, lower_is_better) for rho in np.ravel(rhos)
        ]
        low, high = np.stack(ranges, axis=1)
        return low, high

    def mean(self) -> Array:
        """Compute the mean effect (equation 3.14), which depends on the coupling only if y is observed.

        Returns
        -------
        ndarray of shape (n_rows,)
            In the outcome's units.

        Raises
        ------
        NotIdentifiedError
            As `std` does, if y is observed.
        """
        if self.y is None:
            return self.outcome(1).mean() - self.outcome(0).mean()
        return self._point_distribution.mean()

    def std(self) -> Array:
        """Compute the standard deviation of the effect.

        Returns
        -------
        ndarray of shape (n_rows,)
            In the outcome's units.

        Raises
        ------
        NotIdentifiedError
            If `prob_benefit_range` has a mean width of 0.1 or more, or the 90% `interval` is on average at
            least 1.25 times as wide as under independence.
        """
        return self._point_distribution.std()

    def pdf(self, value: ArrayLike) -> Array:
        """Compute the density of the effect (equation 3.13).

        Parameters
        ----------
        value : float or array-like of shape (n_rows,) or (n_points, 1)
            In the outcome's units.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_points, n_rows)

        Raises
        ------
        NotIdentifiedError
            As `std` does.
        InputError
            If the outcome is modelled as skewed or discrete.
        """
        return self._point_distribution.pdf(value)

    def cdf(self, value: ArrayLike) -> Array:
        """Compute P(effect <= value).

        Parameters
        ----------
        value : float or array-like of shape (n_rows,) or (n_points, 1)
            In the outcome's units.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_points, n_rows)

        Raises
        ------
        NotIdentifiedError
            As `std` does.
        """
        return self._point_distribution.cdf(value)

    def ppf(self, q: ArrayLike) -> Array:
        """Compute quantiles of the effect.

        Parameters
        ----------
        q : float or array-like of shape (n_quantiles,)
            Probabilities.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_quantiles, n_rows)
            In the outcome's units.

        Raises
        ------
        NotIdentifiedError
            As `std` does.
        InputError
            If a probability is outside (0, 1).
        """
        distribution = self._point_distribution

        def compute_quantiles(block: slice) -> Array:
            return np.stack([distribution[block].ppf(probability) for probability in np.ravel(q)])

        quantiles = map_blocks(compute_quantiles, len(self))
        return quantiles if np.ndim(q) else quantiles[0]

    def outcome(self, arm: int) -> OutcomeDistribution:
        """Return the distribution of one potential outcome, conditional on x and M but not on y.

        Parameters
        ----------
        arm : {0, 1}
            Control or treated.

        Returns
        -------
        OutcomeDistribution
            With the methods mean, std, pdf, logpdf, cdf and ppf.
        """
        return (self.control, self.treated)[arm].marginalize()

    def prob_benefit_bounds(
        self, threshold: float = 0.0, lower_is_better: bool = False, slack: Array | float = 0.0
    ) -> tuple[Array, Array]:
        """Bound the probability of benefit over all couplings, ignoring `rho`, `classes` and y.

        Parameters
        ----------
        threshold, lower_is_better
            As in `prob_benefit_range`.
        slack : float or ndarray of shape (n_rows,), default=0
            The bounds also hold if the effect is shifted by up to this much, in the outcome's units.

        Returns
        -------
        low, high : ndarray of shape (n_rows,)
        """
        baseline_arm, target_arm = (1, 0) if lower_is_better else (0, 1)
        if not np.any(slack):
            return self._compute_bounds(baseline_arm, target_arm, threshold)
        low, _ = self._compute_bounds(baseline_arm, target_arm, threshold + slack)
        _, high = self._compute_bounds(baseline_arm, target_arm, threshold - slack)
        return low, high

    def correlation(self) -> Array:
        """Compute the correlation of Y(0) and Y(1), conditional on x and M, that the coupling implies.

        Returns
        -------
        ndarray of shape (n_rows,)

        Raises
        ------
        NotIdentifiedError
            If the coupling is not fully specified.
        """
        if self.unspecified_parameters or self.rho is None:
            raise NotIdentifiedError(
                f"The correlation depends on the coupling. Specify {self._describe_unspecified_parameters()}."
            )
        y0 = self.control.marginalize()
        y1 = self.treated.marginalize()
        between_covariance = (y0.means - y0.mean())[:, None] * (y1.means - y1.mean())
        within_covariance = class_pairs.compute_covariance(self.control, self.treated, self.rho)
        class_table = self.assume_independence()._build_class_table()
        covariance = (class_table * (between_covariance + within_covariance)).sum(axis=(0, 1))
        return covariance / (y0.std() * y1.std())

    def drop_outcomes(self) -> Self:
        """Return a copy that does not condition on y and t."""
        return replace(self, y=None, t=None)

    def assume_independence(self) -> Self:
        """Return a copy in which an unspecified rho is 0, and unspecified classes are independent."""
        classes = "independent" if self.classes is None else self.classes
        return replace(self, rho=self.rho or 0.0, classes=classes)

    def _compute_bounds(
        self, baseline_arm: int, target_arm: int, threshold: Array | float
    ) -> tuple[Array, Array]:
        """Return Makarov's bounds on P(Y(target_arm) - Y(baseline_arm) > threshold)."""
        marginals = self.control.marginalize(), self.treated.marginalize()
        return compute_makarov_bounds(marginals[baseline_arm], marginals[target_arm], threshold)

    def _build_class_table(self) -> Array:
        """Return the (n_control, n_treated, n_rows) class probabilities that `classes` specifies."""
        return build_class_table(self.classes, self.control.weights, self.treated.weights)

    def _build_envelope(self) -> "_Envelope":
        """Return the extreme CDFs over the unspecified couplings."""
        if self.y is None or self.t is None:
            effects = class_pairs.compute_unconditional_effects(self.control, self.treated, self.rho)
            likelihood_ratio = np.ones((1, 1, len(self)))
        else:
            effects, likelihood_ratio = class_pairs.compute_conditional_effects(
                self.control, self.treated, self.rho, self.y, self.t
            )
        if self.classes is None:
            return _Envelope(effects, likelihood_ratio, (self.control.weights, self.treated.weights))
        return _Envelope(effects, likelihood_ratio * self._build_class_table(), None)

    @cached_property
    def _point_distribution(self) -> Any:
        """The distribution behind the point summaries, if they are insensitive to the coupling."""
        self._check_benefit_range(0.0, False)
        self._check_envelope_width()
        return self.assume_independence()._build_point_distribution()

    def _build_point_distribution(self) -> Any:
        """Return the single distribution that a fully specified coupling implies."""
        envelope = self._build_envelope()
        assert isinstance(envelope.effects, class_pairs.NormalEffect)
        parameters = (envelope.weights, envelope.effects.mean, envelope.effects.std)
        return NormalMixture(*(np.concatenate(values) for values in parameters))

    def _check_benefit_range(self, threshold: float, lower_is_better: bool) -> None:
        """Raise NotIdentifiedError if the probability of benefit is sensitive to the coupling."""
        if not self.unspecified_parameters:
            return
        low, high = self.prob_benefit_range(threshold, lower_is_better)
        if (width := np.mean(high - low)) >= MAX_MEAN_RANGE:
            raise self._make_coupling_error(f"the probability of benefit has a mean range of {width:.2f}")

    def _check_envelope_width(self) -> None:
        """Raise NotIdentifiedError if the effect's dispersion is sensitive to the coupling.

        It can be even if the probability of benefit is not, as when nearly every unit benefits.
        """
        if not self.unspecified_parameters:
            return
        subsample = self[:: len(self) // MAX_COUPLING_CHECK_ROWS + 1]
        envelope_width = np.ptp(subsample.interval(0.9), axis=0).mean()
        independent_width = np.ptp(subsample.assume_independence().interval(0.9), axis=0).mean()
        if (ratio := envelope_width / max(independent_width, EPSILON)) >= MAX_ENVELOPE_RATIO:
            reason = f"the 90% envelope is {ratio:.2f} times as wide as under independence"
            raise self._make_coupling_error(reason)

    def _make_coupling_error(self, reason: str) -> NotIdentifiedError:
        """Return the error for a point summary that is sensitive to the coupling for this reason."""
        return NotIdentifiedError(
            f"The coupling of the two potential outcomes is not identified, and {reason}. Specify"
            f" {self._describe_unspecified_parameters()}, or use interval() and prob_benefit_range()."
        )

    def _describe_unspecified_parameters(self) -> str:
        """Return the unspecified parameters with their valid values, for an error message."""
        hints = {"rho": "rho= (from -1 to 1)", "classes": "classes= ('independent', 'matched' or a table)"}
        return " and ".join(hints[name] for name in self.unspecified_parameters)


@dataclass(frozen=True)
class _Envelope:
    """The extreme CDFs over the unspecified couplings: side=+1 is the largest, and side=-1 the smallest.

    weights holds each class pair's probability. If the class table is unspecified, marginals holds its
    marginals, and weights the likelihood ratio that multiplies it.
    """

    effects: class_pairs.PairEffects
    weights: Array
    marginals: tuple[Array, Array] | None

    def __getitem__(self, row_index: Array) -> "_Envelope":
        marginals = self.marginals
        if marginals is not None:
            marginals = marginals[0][:, row_index], marginals[1][:, row_index]
        return _Envelope(self.effects[row_index], self.weights[..., row_index], marginals)

    def cdf(self, value: Array | float, side: int) -> Array:
        """Return the (n_rows,) values of one side's CDF at value."""
        pair_cdf = self.effects.cdf(value, side)
        if self.marginals is None:
            probability = (self.weights * pair_cdf).sum(axis=(0, 1))
        elif side > 0:
            probability = maximize_expectation(self.weights * pair_cdf, *self.marginals)
        else:
            probability = 1 - maximize_expectation(self.weights * (1 - pair_cdf), *self.marginals)
        return np.clip(probability, 0, 1)

    def ppf(self, q: float, side: int) -> Array:
        """Return the (n_rows,) quantiles of one side's CDF at probability q."""
        pair_quantiles = np.concatenate(self.effects.ppf(q, side))
        return invert_cdf(lambda value, row_index: self[row_index].cdf(value, side), q, pair_quantiles)
