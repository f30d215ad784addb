"""The effect of an unobserved treatment: Doudchenko's hidden variable model."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from itemix.arrays import Array, check_level, make_seed, manage_threads
from itemix.data.containers import FeatureEncoder, check_aligned, convert_to_vector
from itemix.errors import InputError
from itemix.hidden.design import DesignBasis
from itemix.hidden.em import run_em
from itemix.hidden.fit import SignedFit, Specification
from itemix.hidden.likelihood import LINKS, Evaluation, HiddenLikelihood
from itemix.hidden.nonlinear import SIGNIFICANT_CHI_SQUARE, select_nonlinear_terms
from itemix.hidden.profile import Profile

MIN_ROWS_PER_COLUMN = 5  # with fewer, the outcomes are nearly always separated
MIN_EVENTS_PER_COLUMN = 15  # with fewer, a large theta_0 lets the slopes separate the outcomes spuriously
START_SHARES = (0.5, 0.2, 0.8)  # an estimated share can have a local maximum on either side of 0.5
MAX_RELATIVE_WIDTH = 0.5  # of the ATE's range: a wider interval excludes less than it contains
SEPARATION_LOG_LIKELIHOOD = -0.5  # above this, every observed outcome has a probability over 0.6
CHI_SQUARE_PER_TERM = 5.0  # about what the best of many irrelevant terms gains
NEGLIGIBLE_CHI_SQUARE = 2.0  # under this statistic for theta_0 = 0, every interval from 85% up contains 0
IDENTIFICATION_ALPHA = 0.05  # identification is judged on the 95% interval
MIN_PROPENSITY = 1e-12  # keeps the logit of a propensity of 0 or 1 finite


class HiddenTreatment(BaseEstimator):
    """The effect on a binary outcome of an unobserved treatment d: P(y = 1 | d, x) = g(theta_0 d + theta'x).

    With one propensity for all rows, the data do not identify the sign of theta_0, and identify its size
    only through the shape of g. Read `ate_interval` and `identified_` before `ate_`.

    Parameters
    ----------
    treated_share : float, array-like of shape (n_rows,) or "estimate"
        P(d = 1): one known value, each row's known propensity, or one value to be estimated.
    sign : {"positive", "negative"} or None
        The sign of the effect. None means positive, or estimated if the propensities vary.
    link : {"logit", "probit"}
        The link function, whose inverse is g.
    check_curves : bool
        Whether the direct fit is checked for misspecification, against nonlinear terms in x.
    method : {"direct", "em", "em_gradient"}
        A global search by Newton's method, the paper's EM, or that EM with gradient ascent as its M-step.
        EM needs the logit link and one known share.
    tol : float
        The gain in log-likelihood under which EM may stop.
    max_iter : int
        The iteration limit of EM.
    random_state : int, numpy generator or None
        Seeds the starting values of EM.

    Attributes
    ----------
    ate_ : float
        The average treatment effect (ATE) at the fit. It is no estimate unless `identified_`.
    theta_0_ : float
        The treatment's coefficient.
    intercept_ : float
    coef_ : ndarray of shape (n_encoded_features,)
        The coefficients of the linear terms.
    treated_share_ : float
        The mean propensity.
    log_likelihood_ : float
    converged_ : bool
    n_iter_ : int
        The number of iterations. Set by EM only.
    n_curves_ : int
        The number of nonlinear terms in the fit.
    separated_ : bool
        Whether the covariates predict the outcome perfectly.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Set only if the columns of X are named by strings.
    """

    def __init__(
        self,
        treated_share: Any,
        *,
        sign: str | None = None,
        link: str = "logit",
        check_curves: bool = True,
        method: str = "direct",
        tol: float = 1e-6,
        max_iter: int = 100_000,
        random_state: Any = 0,
    ):
        self.treated_share = treated_share
        self.sign = sign
        self.link = link
        self.check_curves = check_curves
        self.method = method
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        """Return the tags. scikit-learn's input is `fit`'s first argument, Y, and its target is X."""
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        tags.input_tags.positive_only = True
        tags.target_tags.multi_output = True
        return tags

    @manage_threads()
    def fit(self, Y: Any, X: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        Y : array-like of shape (n_rows,)
            The outcome, 0 or 1.
        X : array-like or data frame of shape (n_rows, n_features), optional
            The covariates.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If a parameter is invalid, Y is constant or not binary, or X has too few rows for its columns.
        """
        self._validate_parameters()
        check_aligned(Y=Y, X=X, treated_share=self.treated_share)
        signs = _convert_to_signs(Y)
        encoder, x, _ = FeatureEncoder.fit_transform(X, "X", len(signs), 1)
        if not len(signs) or signs.min() == signs.max():
            raise InputError("The outcome Y is constant.")
        if len(x) < (min_row_count := MIN_ROWS_PER_COLUMN * (x.shape[1] + 2)):
            raise InputError(
                f"There are {len(x)} rows, and {x.shape[1]} covariates need at least {min_row_count}."
            )
        self._encoder = encoder
        self._specification = self._specify_linear_model(signs, x)
        self._nonlinear = self._specification  # until the specification check selects terms
        if self.check_curves and self.method == "direct":
            self._check_specification(x)
        signed_fit = self._specification.best_fit
        self.__dict__.pop("n_iter_", None)
        if self.method == "direct":
            self._solution = signed_fit.maximum
        else:
            self._solution = self._run_em(signed_fit.likelihood)
        self._set_attributes(x.shape[1])
        return self

    @manage_threads()
    def profile(self) -> Profile:
        """Compute the profile likelihood over the size of theta_0.

        Returns
        -------
        Profile
            `theta_0`, `log_likelihood` and `ate`, each of shape (n_points,).

        Raises
        ------
        NotFittedError
            Before `fit`.
        """
        check_is_fitted(self)
        return self._specification.best_fit.profile

    @manage_threads()
    def ate_interval(self, alpha: float = 0.05) -> tuple[float, float]:
        """Compute the profile-likelihood interval for the population ATE. It always contains `ate_`.

        It reaches 0 if nonlinear terms explain the effect, and is the whole range with `too_few_rows_`.

        Parameters
        ----------
        alpha : float
            One minus the confidence level.

        Returns
        -------
        low, high : float

        Raises
        ------
        InputError
            Unless 0 < alpha < 1.
        """
        check_is_fitted(self)
        check_level(alpha, "alpha")
        limits = [*self._specification.compute_interval(alpha), self.ate_]  # EM may stop at a local maximum
        if self._is_explained_by_terms(alpha):
            limits += self._nonlinear.compute_interval(alpha)
        if self.too_few_rows_ or self.separated_:
            max_ate = 1.0 if self.separated_ else self.largest_ate_
            limits += [0.0, *(fit.direction * max_ate for fit in self._specification.signed_fits)]
        return min(limits) + 0.0, max(limits) + 0.0  # adding 0.0 turns -0.0 into 0.0

    @property
    def largest_ate_(self) -> float:
        """The largest absolute ATE along the profile, usually its limit as theta_0 grows."""
        check_is_fitted(self)
        return self._specification.best_fit.max_ate

    @property
    def too_few_rows_(self) -> bool:
        """Whether each column has under 15 rows of the rarer outcome, or the fit separates spuriously."""
        check_is_fitted(self)
        likelihood = self._specification.best_fit.likelihood
        event_count = min((likelihood.signs > 0).sum(), (likelihood.signs < 0).sum())
        min_event_count = MIN_EVENTS_PER_COLUMN * (len(likelihood.design) - self.n_curves_)
        return bool(event_count < min_event_count) or self._specification.separates_within_arms

    @property
    def explained_by_curves_(self) -> bool:
        """Whether an effect that is significant in the linear model is not once nonlinear terms are added."""
        check_is_fitted(self)
        cutoff = self._specification.compute_cutoff(IDENTIFICATION_ALPHA)
        is_explained = self._is_explained_by_terms(IDENTIFICATION_ALPHA)
        return is_explained and bool(self._specification.effect_statistic > cutoff)

    @property
    def identified_(self) -> bool:
        """False if the 95% interval spans over half of the ATE's range, or `explained_by_curves_`."""
        low, high = self.ate_interval(IDENTIFICATION_ALPHA)
        return bool(high - low <= MAX_RELATIVE_WIDTH * self.largest_ate_) and not self.explained_by_curves_

    def predict_proba(self, Y: Any, X: Any = None, treated_share: Any = None) -> Array:
        """Compute each row's posterior probabilities of being untreated and treated.

        Parameters
        ----------
        Y : array-like of shape (n_rows,)
        X : array-like or data frame of shape (n_rows, n_features), optional
        treated_share : float or array-like of shape (n_rows,), optional
            These rows' propensities, instead of the fitted ones. New rows need them if the model was fitted
            with one for each row.

        Returns
        -------
        ndarray of shape (n_rows, 2)

        Raises
        ------
        InputError
            If Y is not binary, X lacks the fitted columns, or `treated_share` is needed and missing.
        """
        joint = self._compute_joint_probabilities(Y, X, treated_share)
        return (joint / joint.sum(axis=0)).T

    def predict(self, Y: Any, X: Any = None, treated_share: Any = None) -> Array:
        """Predict whether each row was treated.

        Parameters
        ----------
        Y, X, treated_share
            As in `predict_proba`, which also lists the errors.

        Returns
        -------
        ndarray of bool, of shape (n_rows,)
        """
        return self.predict_proba(Y, X, treated_share)[:, 1] > 0.5

    def score(self, Y: Any, X: Any = None, treated_share: Any = None) -> float:
        """Compute the mean log-likelihood of Y given X.

        Parameters
        ----------
        Y, X, treated_share
            As in `predict_proba`, which also lists the errors.

        Returns
        -------
        float
        """
        return float(np.log(self._compute_joint_probabilities(Y, X, treated_share).sum(axis=0)).mean())

    def _validate_parameters(self) -> None:
        """Raise an InputError if a constructor parameter is invalid."""
        choices = {
            "sign": ("positive", "negative", None),
            "link": tuple(LINKS),
            "method": ("direct", "em", "em_gradient"),
        }
        for name, values in choices.items():
            if getattr(self, name) not in values:
                raise InputError(f"{name} must be one of {values}, not {getattr(self, name)!r}.")
        share = self.treated_share
        is_number = not isinstance(share, str) and np.ndim(share) == 0
        if is_number:
            check_level(share, "treated_share")
        elif isinstance(share, str) and share != "estimate":
            raise InputError(
                f"treated_share must be a number, one for each row, or 'estimate', not {share!r}."
            )
        if self.method != "direct" and (self.link != "logit" or not is_number):
            raise InputError(f"method={self.method!r} needs link='logit' and one number as treated_share.")

    def _specify_linear_model(self, signs: Array, x: Array) -> Specification:
        """Return the model for the outcome `signs` that is linear in `x`."""
        estimates_share = isinstance(self.treated_share, str)
        offsets = _convert_to_offsets(self.treated_share, len(x)) if np.ndim(self.treated_share) else None
        if offsets is None:
            logit_shares = logit(START_SHARES if estimates_share else [self.treated_share])
        else:
            logit_shares = [0.0]
        if self.sign is not None:
            directions = [1 if self.sign == "positive" else -1]
        else:  # only propensities that vary identify the sign
            directions = [1, -1] if offsets is not None and np.ptp(offsets) else [1]
        basis = DesignBasis.from_covariates(x)
        likelihood = HiddenLikelihood(basis.transform(x), signs, LINKS[self.link], estimates_share, offsets)
        fits = [
            SignedFit(direction, replace(likelihood, signs=direction * signs), logit_shares)
            for direction in directions
        ]
        return Specification(basis, fits)

    def _check_specification(self, x: Array) -> None:
        """Refit with nonlinear terms in `x`, and adopt that model if it is significantly better."""
        linear = self._specification
        if linear.effect_statistic <= NEGLIGIBLE_CHI_SQUARE:
            return
        terms = select_nonlinear_terms(linear.best_fit.likelihood, linear.best_fit.null_fit, x)
        if not terms:
            return
        self._nonlinear = linear.add_terms(x, terms)
        statistic = 2 * (self._nonlinear.log_likelihood - linear.log_likelihood)
        if statistic > SIGNIFICANT_CHI_SQUARE + CHI_SQUARE_PER_TERM * len(terms):
            self._specification = self._nonlinear

    def _run_em(self, likelihood: HiddenLikelihood) -> Evaluation:
        """Return the result of EM on `likelihood` from a random start, and set `n_iter_`."""
        rng = np.random.default_rng(make_seed(self.random_state))
        start = rng.standard_normal(len(likelihood.design) + 2)
        start[:2] = abs(start[0]), logit(float(self.treated_share))
        fit, self.n_iter_ = run_em(likelihood, start, self.tol, self.max_iter, self.method == "em_gradient")
        return fit

    def _set_attributes(self, column_count: int) -> None:
        """Set the fitted attributes, for covariates that are encoded in `column_count` columns."""
        basis, signed_fit = self._specification.basis, self._specification.best_fit
        likelihood, direction = signed_fit.likelihood, signed_fit.direction
        parameters = self._solution.parameters

        self.n_features_in_ = len(self._encoder.encoding.terms)
        self.__dict__.pop("feature_names_in_", None)
        if self._encoder.feature_names is not None:
            self.feature_names_in_ = self._encoder.feature_names
        self.n_curves_ = len(basis.terms)

        self.separated_ = bool(signed_fit.null_fit.log_likelihood > SEPARATION_LOG_LIKELIHOOD)

        self.log_likelihood_ = float(self._solution.log_likelihood)
        self.converged_ = self._solution.converged
        self.treated_share_ = float(np.mean(likelihood.compute_propensity(parameters)))
        self.theta_0_ = direction * self._solution.theta_0
        coef = direction * basis.whitening @ parameters[3:]
        self.coef_ = coef[:column_count]
        self.intercept_ = float(direction * parameters[2] - coef @ basis.centre)
        self.ate_ = direction * likelihood.compute_ate(parameters) + 0.0

    def _is_explained_by_terms(self, alpha: float) -> bool:
        """Return whether theta_0 = 0 is accepted at level `alpha` in a model with nonlinear terms."""
        nonlinear = self._nonlinear
        return bool(nonlinear.basis.terms and nonlinear.effect_statistic < nonlinear.compute_cutoff(alpha))

    def _compute_joint_probabilities(self, Y: Any, X: Any, treated_share: Any) -> Array:
        """Return P(arm, Y | X) at the fit, of shape (2, n_rows)."""
        check_is_fitted(self)
        check_aligned(Y=Y, X=X, treated_share=treated_share)
        signed_fit = self._specification.best_fit
        signs = signed_fit.direction * _convert_to_signs(Y)
        design = self._specification.basis.transform(self._encoder.transform(X, len(signs)))
        offsets = signed_fit.likelihood.offsets
        if treated_share is not None:
            shares = treated_share if np.ndim(treated_share) else np.full(len(signs), treated_share)
            offsets = _convert_to_offsets(shares, len(signs)) - self._solution.parameters[1]
        elif offsets is not None and not np.array_equal(design, signed_fit.likelihood.design):
            raise InputError("Pass treated_share: the model was fitted with a propensity for each row.")
        likelihood = replace(signed_fit.likelihood, design=design, signs=signs, offsets=offsets)
        return likelihood.compute_joint_probabilities(self._solution.parameters)


def _convert_to_signs(Y: Any) -> Array:
    """Return +1 where the binary outcome `Y` is 1, and -1 where it is 0."""
    y = convert_to_vector(Y, "Y")
    if not ((y == 0) | (y == 1)).all():
        raise InputError(
            "The outcome must be 0 or 1. With a continuous outcome, a hidden treatment cannot be "
            "distinguished from skewed noise, and the model would report effects where there is no treatment."
        )
    return 2 * y - 1


def _convert_to_offsets(treated_share: Any, row_count: int) -> Array:
    """Return the logits of `row_count` propensities. One of 0 or 1 marks a row whose treatment is known."""
    propensities = convert_to_vector(treated_share, "treated_share", row_count)
    if ((propensities < 0) | (propensities > 1)).any() or not 0 < propensities.mean() < 1:
        raise InputError("Each row's treated_share must lie between 0 and 1, and not all be 0 or all be 1.")
    return logit(np.clip(propensities, MIN_PROPENSITY, 1 - MIN_PROPENSITY))
