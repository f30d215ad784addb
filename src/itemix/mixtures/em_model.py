"""The base class of the EM models: parameter layout, degeneracy checks, and component order and pairing.

All quantities are in standardised units.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from math import prod
from typing import ClassVar, Self

import numpy as np

from itemix.arrays import Array
from itemix.distributions.outcomes import ArmMixture
from itemix.em.multistart import InitialValues
from itemix.em.squarem import EMState, EStep
from itemix.em.sufficient_statistics import EMData

VARIANCE_FLOOR = 1e-10  # relative to the outcome's variance; keeps the likelihood finite
COLLAPSE_FACTOR = 1000  # a component has collapsed if its sum of squares is within this factor of the floor
PADDING_LOG_WEIGHT = -500.0  # of the components that pad the smaller arm; its exponential is still nonzero
MAX_LOG_VARIANCE = 50  # an extrapolated value can be larger, and its exponential would overflow
MIN_LOGLIK_IMPROVEMENT = 0.1  # runs that reach the same optimum differ by less

Parameters = dict[str, Array]


@dataclass(frozen=True)
class StandardizedInputs:
    """The rows to predict for, in standardised units."""

    design: Array  # (q, n_rows): ones, then the covariates
    measurements: Array | None  # (Q, n_rows), NaN where missing
    t: Array | None = None


@dataclass(frozen=True, eq=False)
class MixtureEMModel(ABC):
    """A mixture of Gaussian regressions in each arm. Subclasses supply the EM steps and predictions."""

    arm_components: tuple[int, ...]  # the number of components in each arm
    n_covariates: int
    n_rows: float  # the sum of the row weights
    arm_of_group: Array
    shared: bool = False  # whether both arms have the same mixing proportions
    intercept: bool = True
    slope_ridge: Array | float = 0.0  # broadcasts to (n_arms, K, 1)

    models_covariates: ClassVar[bool] = (
        False  # whether x has a density, so that class membership depends on x
    )
    component_parameter_names: ClassVar[tuple[str, ...]] = ("log_weights", "coef", "log_var")

    @abstractmethod
    def e_step(self, theta: Array) -> EStep:
        """Return each component's log-density at theta as a quadratic form, the penalty and the M-step."""

    @abstractmethod
    def tune_ridge(self, theta: Array, moments: Array) -> Self:
        """Return a copy with each component's ridge penalty selected from its moments at theta."""

    @abstractmethod
    def initialize(self, data: EMData, n_init: int, rng: np.random.Generator) -> InitialValues:
        """Return n_init random initial values for the data."""

    @abstractmethod
    def predict_arms(self, theta: Array, inputs: StandardizedInputs) -> list[ArmMixture]:
        """Return each arm's outcome mixture for the inputs, at a theta with B = 1."""

    @abstractmethod
    def predict_effects(self, theta: Array, inputs: StandardizedInputs) -> Array:
        """Return the (B, n_rows) values of tau(x) for the inputs."""

    @property
    def n_arms(self) -> int:
        return len(self.arm_components)

    @property
    def n_components(self) -> int:
        """K, the number of components in the larger arm."""
        return max(self.arm_components)

    @property
    def n_regressors(self) -> int:
        return self.n_covariates + 1

    @property
    def slope_index(self) -> slice:
        """The position of the covariates among the regressors."""
        return slice(1, self.n_covariates + 1)

    @cached_property
    def component_mask(self) -> Array:
        """An (n_arms, K) mask that is False for the components that pad the smaller arm."""
        return np.arange(self.n_components) < np.array(self.arm_components)[:, None]

    @property
    def n_parameters_per_component(self) -> int:
        """The number of free parameters that one more component adds to one arm."""
        return self.n_regressors + self.intercept + 1

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""
        total_components = sum(self.arm_components)
        weight_constraints = total_components - (self.arm_components[0] - 1) if self.shared else self.n_arms
        return total_components * self.n_parameters_per_component - weight_constraints

    @property
    def min_component_rows(self) -> int:
        """The smallest effective count of a nondegenerate component."""
        return 2 * self.n_regressors + 2

    def get_parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        """Return each parameter's shape without the batch axis, in the order of theta."""
        shape = self.component_mask.shape
        return {"log_weights": shape, "coef": (*shape, self.n_regressors), "log_var": shape}

    @cached_property
    def _layout(self) -> list[tuple[str, slice, tuple[int, ...]]]:
        """Each parameter's name, slice of theta and shape."""
        shapes = self.get_parameter_shapes()
        stops = np.cumsum([prod(shape) for shape in shapes.values()]).tolist()
        return [
            (name, slice(stop - prod(shape), stop), shape)
            for stop, (name, shape) in zip(stops, shapes.items(), strict=True)
        ]

    @cached_property
    def theta_length(self) -> int:
        return self._layout[-1][1].stop

    def unpack(self, theta: Array) -> Parameters:
        """Return named views of the (B, theta_length) theta."""
        return {name: theta[:, index].reshape(len(theta), *shape) for name, index, shape in self._layout}

    def pack(self, parameters: Parameters) -> Array:
        """Return the (B, theta_length) theta. Each parameter is broadcast to its shape."""
        theta = np.empty((len(parameters["coef"]), self.theta_length))
        for name, index, shape in self._layout:
            theta[:, index].reshape(len(theta), *shape)[...] = parameters[name]
        return theta

    def normalize_log_weights(self, parameters: Parameters) -> Array:
        """Return the (B, n_arms, K) logarithms of the mixing proportions."""
        logits = np.where(self.component_mask, parameters["log_weights"], PADDING_LOG_WEIGHT)
        return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)

    def sum_by_arm(self, values: Array) -> Array:
        """Sum values over each arm's groups: (B, n_groups, ...) -> (B, n_arms, ...)."""
        if self.arm_of_group.tolist() == list(range(self.n_arms)):
            return values
        arm_sums = [values[:, self.arm_of_group == arm].sum(axis=1) for arm in range(self.n_arms)]
        return np.stack(arm_sums, axis=1)

    def is_arm_nondegenerate(self, fits: EMState) -> Array:
        """Return a (B, n_arms) mask that is False where a component has collapsed or has too few rows."""
        counts = self.sum_by_arm(fits.effective_counts)
        has_variance = self._exceeds_variance_floor(self.unpack(fits.theta)["log_var"], counts)
        is_valid = (counts >= self.min_component_rows) & has_variance
        return (is_valid | ~self.component_mask).all(axis=-1) | (np.array(self.arm_components) == 1)

    def is_nondegenerate(self, fits: EMState) -> Array:
        """Return a (B,) mask of the fits that are nondegenerate in every arm."""
        return np.all(self.is_arm_nondegenerate(fits), axis=1)

    def _exceeds_variance_floor(self, log_var: Array, counts: Array) -> Array:
        """Return a mask of the variances that have not collapsed, for components with these counts."""
        sum_squares = counts * np.exp(np.minimum(log_var, MAX_LOG_VARIANCE))
        return sum_squares > COLLAPSE_FACTOR * VARIANCE_FLOOR * self.n_rows

    def recombine_fits(self, fits: EMState) -> Array:
        """Return initial thetas: the best fit's other pairings if shared, or else each arm's best fit."""
        if self.shared:
            return self.permute_pairing(fits.theta[:1])
        log_likelihood = self.sum_by_arm(fits.log_likelihood)
        scores = np.where(self.is_arm_nondegenerate(fits), log_likelihood, -np.inf)
        if not (scores.max(axis=0) > scores[0] + MIN_LOGLIK_IMPROVEMENT).any():
            return fits.theta[:0]
        return self.merge_arms([self.unpack(fits.theta[[index]]) for index in scores.argmax(axis=0)])

    def propose_splits(self, moments: Array) -> Array:
        """Return no thetas: regressions intersect, so random starts already separate close components."""
        return np.empty((0, self.theta_length))

    def merge_arms(self, sources: list[Parameters]) -> Array:
        """Return a theta with each arm's components from sources[arm], and all else from sources[0]."""
        parameters = self.unpack(np.zeros((1, self.theta_length)))
        for name, view in parameters.items():
            if name not in self.component_parameter_names:
                view[...] = sources[0][name]
                continue
            for arm, count in enumerate(self.arm_components):
                view[:, arm, :count] = sources[arm][name][:, arm, :count]
        return self.pack(parameters)

    def permute_pairing(self, theta: Array) -> Array:
        """Return theta with the treated components permuted: in every way up to K = 3, else by each swap."""
        K = self.arm_components[0]
        if self.n_arms == 1 or K == 1:
            return theta[:0]
        identity_order = list(range(K))
        if K <= 3:
            orders = [list(order) for order in permutations(identity_order)][1:]
        else:
            orders = [_swap_entries(identity_order, i, j) for i, j in combinations(identity_order, 2)]
        permuted = [self.permute_components(theta, np.array([identity_order, order])) for order in orders]
        parameters = self.unpack(np.concatenate(permuted))
        return self.pack(parameters | {"log_weights": parameters["log_weights"][:, :1]})

    def permute_components(self, theta: Array, order: Array) -> Array:
        """Return theta with its components in the (n_arms, K) order."""
        parameters = self.unpack(theta)
        arm_index = np.arange(len(order))[:, None]
        permuted = {name: parameters[name][:, arm_index, order] for name in self.component_parameter_names}
        return self.pack(parameters | permuted)

    def canonicalize(self, theta: Array, mean_design: Array) -> Array:
        """Return theta with the components sorted by their mean outcome at the (q,) mean_design.

        With shared mixing proportions, both arms take the control arm's order.
        """
        means = self.unpack(theta)["coef"][0, ..., : len(mean_design)] @ mean_design
        order = np.argsort(np.where(self.component_mask, means, np.inf), axis=1)
        if self.shared:
            order[1:] = order[0]
        return self.permute_components(theta, order)


def _swap_entries(order: list[int], i: int, j: int) -> list[int]:
    """Return a copy of order with entries i and j exchanged."""
    swapped = list(order)
    swapped[i], swapped[j] = order[j], order[i]
    return swapped
