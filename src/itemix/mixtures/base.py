"""The fitting that GMR, GMLR and GMLR-UC share: validation, selection of K, and the bootstrap."""

import warnings
from dataclasses import asdict
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from itemix.arrays import Array, make_seed, manage_threads
from itemix.data.dataset import Dataset
from itemix.em.bootstrap import refit_with_weights
from itemix.em.multistart import EMOptions
from itemix.errors import InputError
from itemix.estimator import EffectEstimator, resolve_argument_order
from itemix.mixtures.em_model import MixtureEMModel, Parameters
from itemix.mixtures.fitted import BootstrapReplicates, FittedMixture
from itemix.mixtures.fitting import finalize_fit, maximize_likelihood
from itemix.mixtures.intervals import draw_replicates
from itemix.mixtures.model_selection import select_components
from itemix.mixtures.pairings import Pairings, fit_pairings
from itemix.mixtures.training_data import TrainingData, group_dataset


class BaseMixture(EffectEstimator):
    """Base class that fits the thesis's mixtures. `GMLR` documents the parameters and attributes."""

    _em_model_class: type[MixtureEMModel]

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        n_init: int = 10,
        max_components: int = 6,
        n_bootstrap: int = 200,
        tol: float = 1e-8,
        max_iter: int = 3000,
        random_state: Any = 0,
    ):
        self.n_components = n_components
        self.n_init = n_init
        self.max_components = max_components
        self.n_bootstrap = n_bootstrap
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    @manage_threads()
    def fit(
        self,
        Y: Any,
        T: Any = None,
        X: Any = None,
        M: Any = None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Self:
        """Estimate the parameters by EM.

        scikit-learn's argument order, `fit(X, np.column_stack([Y, T]))`, also works.

        Parameters
        ----------
        Y : array-like of shape (n_rows,)
            Outcome, with more than two distinct values.
        T : array-like of shape (n_rows,), optional
            Binary treatment. None fits an ordinary one-sample mixture.
        X : array-like of shape (n_rows, n_features), optional
            Covariates.
        M : array-like of shape (n_rows, n_measurements), optional
            Measurements of the factors, with NaN where missing. For GMLRUC only, which requires them.
        sample_weight : array-like of shape (n_rows,), optional
            Non-negative row weights.
        groups : array-like of shape (n_rows,), optional
            Cluster labels. The bootstrap resamples whole clusters.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If a parameter or input is invalid, an arm has too few rows, or every start is degenerate.

        Warns
        -----
        ConvergenceWarning
            If EM reaches `max_iter` before it converges.
        """
        self._check_parameters()
        Y, T, X = resolve_argument_order(Y, T, X)
        min_level_size = 1
        drop_reference = self._em_model_class.models_covariates  # collinear dummies have no density
        dataset = Dataset.from_arrays(Y, T, X, M, sample_weight, groups, min_level_size, drop_reference)
        self._check_measurements(dataset.m.shape[1])
        training = group_dataset(dataset, self._has_intercept())
        self._check_data(dataset, training)

        init_seed, bootstrap_seed = np.random.SeedSequence(make_seed(self.random_state)).spawn(2)
        options = self._get_em_options()
        model_arguments = self._build_model_arguments(training)

        def make_model(arm_components: tuple[int, ...]) -> MixtureEMModel:
            return self._em_model_class(arm_components, **model_arguments)

        if self.n_components == "auto":
            model, result, bic_table = select_components(make_model, training, self.max_components, options)
        else:
            model = make_model((int(self.n_components),) * len(training.arms))
            result = maximize_likelihood(model, training.em_data, options, np.random.default_rng(init_seed))
            bic_table = []
        self._fitted, state = finalize_fit(model, training, result.best, self._tunes_ridge(), options)
        self._training = training
        self._bootstrap_seed = bootstrap_seed
        self._replicates: BootstrapReplicates | None = None
        self.__dict__.pop("_pairings", None)
        self._record_fit(dataset)

        column_weights = training.em_data.moments[:, 0, 0] @ self._get_density_mask(training)
        log_jacobian = column_weights @ np.log(training.scaling.scale)
        self.log_likelihood_ = float(state.log_likelihood.sum() - log_jacobian) * training.weight_scale
        self.converged_ = bool(state.converged[0])
        self.n_iter_ = int(state.n_iter[0])
        self.n_starts_at_best_ = result.n_starts_at_best
        self.n_components_ = model.n_components
        self.arm_components_ = model.arm_components
        self.selection_ = [asdict(record) for record in bic_table]
        if not self.converged_:
            message = f"EM did not converge in max_iter={self.max_iter} steps."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    @manage_threads()
    def get_bootstrap_replicates(self) -> BootstrapReplicates:
        """Return the replicates behind the intervals. They are drawn on first use and then cached.

        Returns
        -------
        BootstrapReplicates
            `n_bootstrap` parameter vectors, in standardised units.

        Raises
        ------
        InputError
            If an arm has too few rows or clusters for an interval.
        """
        check_is_fitted(self)
        if self._replicates is None:
            rng = np.random.default_rng(self._bootstrap_seed)
            self._replicates = draw_replicates(
                self._fitted, self._training, self._tunes_ridge(), self.n_bootstrap, rng
            )
        return self._replicates

    @manage_threads()
    def refit_on_subsets(self, row_masks: Array) -> Array:
        """Refit on subsets of the training rows, starting from the fitted parameters.

        Parameters
        ----------
        row_masks : ndarray of bool of shape (n_subsets, n_rows)
            The training rows in each subset.

        Returns
        -------
        ndarray of shape (n_subsets, theta_length)
            Parameter vectors in standardised units, for the methods of `fitted_`.
        """
        multipliers = [row_masks[:, row_index] for row_index in self._training.row_indices]
        groups = self._training.em_data.groups
        return refit_with_weights(self._fitted.em_model, groups, multipliers, self._fitted.theta)

    @property
    def fitted_(self) -> FittedMixture:
        """The fitted parameters and their predictions, without the training rows."""
        check_is_fitted(self, "_fitted")
        return self._fitted

    @property
    def weights_(self) -> list[Array]:
        """Each arm's (n_components,) mixing proportions."""
        return self._split_by_arm(np.exp(self._fitted.em_model.normalize_log_weights(self._get_parameters())))

    @property
    def coef_(self) -> list[Array]:
        """Each arm's (n_components, n_covariates) slopes, in the units of Y per unit of X."""
        scale, p = self._fitted.scaling.scale, self._fitted.em_model.n_covariates
        return self._split_by_arm(self._get_parameters()["coef"][..., 1 : p + 1] * scale[-1] / scale[:p])

    @property
    def intercept_(self) -> list[Array]:
        """Each arm's (n_components,) intercepts, in the units of Y."""
        centre, scale = self._fitted.scaling.centre, self._fitted.scaling.scale
        centre_means = self._split_by_arm(centre[-1] + scale[-1] * self._get_parameters()["coef"][..., 0])
        return [
            (mean - coef @ centre[: coef.shape[1]]) * self._has_intercept()
            for mean, coef in zip(centre_means, self.coef_, strict=True)
        ]

    @property
    def variances_(self) -> list[Array]:
        """Each arm's (n_components,) error variances, in the squared units of Y."""
        variances = np.exp(self._get_parameters()["log_var"])
        return self._split_by_arm(variances * self._fitted.scaling.scale[-1] ** 2)

    @property
    def pairing_weights_(self) -> Array:
        """The normalised likelihood of each pairing of the arms' components, the fitted one first."""
        return self._pairings.weights

    @cached_property
    @manage_threads()
    def _pairings(self) -> Pairings:
        """The refits under other pairings. They are computed on first use, since they cost a second fit."""
        fitted = self.fitted_
        return fit_pairings(fitted.em_model, self._training.em_data, fitted.theta, self._get_em_options())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._conditions_on_arm()  # otherwise T=None fits one sample
        return tags

    def _get_em_options(self) -> EMOptions:
        """Return n_init, tol and max_iter for the engine."""
        return EMOptions(self.n_init, self.tol, self.max_iter)

    def _get_parameters(self) -> Parameters:
        """Return the fitted parameters in standardised units, without the batch axis."""
        check_is_fitted(self)
        return {name: values[0] for name, values in self._fitted.em_model.unpack(self._fitted.theta).items()}

    def _split_by_arm(self, values: Array) -> list[Array]:
        """Return each arm's entries of (n_arms, K, ...) values, without the padding components."""
        return [arm_values[:count] for arm_values, count in zip(values, self.arm_components_, strict=True)]

    # Subclasses override the methods below.

    def _has_intercept(self) -> bool:
        """Return whether the component regressions have intercepts."""
        return True

    def _tunes_ridge(self) -> bool:
        """Return whether the ridge penalty is selected from the data."""
        return False

    def _build_model_arguments(self, training: TrainingData) -> dict[str, Any]:
        """Return the EM model's arguments for the training data, other than arm_components."""
        return {
            "n_covariates": training.n_covariates,
            "n_rows": training.em_data.total_weight,
            "arm_of_group": training.arm_of_group,
        }

    def _get_density_mask(self, training: TrainingData) -> Array:
        """Return (n_groups, n_columns) indicators of the columns of (x, M, y) that the likelihood models."""
        n_groups = len(training.observed)
        covariate_mask = np.full((n_groups, training.n_covariates), self._em_model_class.models_covariates)
        return np.hstack([covariate_mask, training.observed, np.ones((n_groups, 1))])

    def _check_parameters(self) -> None:
        """Raise InputError if a constructor parameter is invalid."""
        minimums = {"n_init": 1, "max_components": 1, "n_bootstrap": 2, "max_iter": 1}
        if self.n_components != "auto":
            minimums["n_components"] = 1
        for name, minimum in minimums.items():
            if not isinstance(value := getattr(self, name), Integral) or int(value) < minimum:
                raise InputError(f"{name} must be an integer of at least {minimum}, not {value!r}.")
        if not self.tol > 0:
            raise InputError(f"tol must be positive, not {self.tol!r}.")

    def _check_measurements(self, count: int) -> None:
        """Raise InputError if the model cannot use count measurements."""
        if count:
            raise InputError(
                "This model takes no measurements M. Pass them in X, or use GMLRUC or AdaptiveMixture."
            )

    def _check_data(self, dataset: Dataset, training: TrainingData) -> None:
        """Raise InputError if the training data cannot identify the model."""
        K = 1 if self.n_components == "auto" else int(self.n_components)
        is_regularized = K == 1 and getattr(self, "shrinkage", 0) != 0
        arm_size = min(training.arm_sizes)
        min_rows = K * (training.n_covariates + 3)  # slopes, intercept, variance and one degree of freedom
        if not is_regularized and arm_size < min_rows:
            raise InputError(
                f"An arm has {arm_size} rows, and this model needs at least {min_rows}. Use fewer covariates"
                " or components, or GMLR with its default parameters."
            )
