"""The target populations of an average effect. Each says how it weights the rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from itemix.arrays import Array
from itemix.inference.assignment import AssignmentModel


class Estimand(ABC):
    """An average of tau(x) over a population that is tilted by a function of the propensity."""

    name: str

    @abstractmethod
    def compute_membership(self, t: Array, assignment: AssignmentModel) -> Array:
        """Return each row's weight in the population."""

    @abstractmethod
    def compute_tilt(self, propensity: Array) -> Array:
        """Return the expected membership, given the (rows, arms) propensity."""

    def compute_ipw_weights(self, t: Array, assignment: AssignmentModel) -> Array:
        """Return the weights that let each row's arm stand for the population."""
        observed_propensity = _select_observed_arm(assignment.propensity, t)
        return self.compute_tilt(assignment.propensity) / np.maximum(
            observed_propensity, assignment.floors[t] + 1e-300
        )

    def find_comparable_rows(self, assignment: AssignmentModel) -> Array:
        """Return the rows for which every arm that the estimand must impute occurs."""
        return np.all(assignment.has_arm, axis=1)


class AverageOverAll(Estimand):
    """The average treatment effect (ATE)."""

    name = "all"

    def compute_membership(self, t: Array, assignment: AssignmentModel) -> Array:
        return np.ones(len(t))

    def compute_tilt(self, propensity: Array) -> Array:
        return np.ones(len(propensity))

    def compute_ipw_weights(self, t: Array, assignment: AssignmentModel) -> Array:
        return 1 / np.maximum(_select_observed_arm(assignment.clipped_propensity, t), 1e-300)


@dataclass(frozen=True)
class AverageOverArm(Estimand):
    """The average effect on the treated (ATT), or on the controls."""

    arm: int
    name: str

    def compute_membership(self, t: Array, assignment: AssignmentModel) -> Array:
        return (t == self.arm).astype(float)

    def compute_tilt(self, propensity: Array) -> Array:
        return propensity[:, self.arm]

    def compute_ipw_weights(self, t: Array, assignment: AssignmentModel) -> Array:
        return np.where(t == self.arm, 1, super().compute_ipw_weights(t, assignment))

    def find_comparable_rows(self, assignment: AssignmentModel) -> Array:
        return np.all(np.delete(assignment.has_arm, self.arm, axis=1), axis=1)


class AverageOverOverlap(Estimand):
    """The overlap-weighted average (Li, Morgan and Zaslavsky 2018), whose tilt is e (1 - e)."""

    name = "overlap"

    def compute_membership(self, t: Array, assignment: AssignmentModel) -> Array:
        return self.compute_ipw_weights(t, assignment) ** 2

    def compute_tilt(self, propensity: Array) -> Array:
        return propensity.prod(axis=1)

    def compute_ipw_weights(self, t: Array, assignment: AssignmentModel) -> Array:
        return 1 - _select_observed_arm(assignment.propensity, t)


ALL = AverageOverAll()
TREATED = AverageOverArm(1, "treated")
CONTROL = AverageOverArm(0, "control")
OVERLAP = AverageOverOverlap()
# "common_support" is the ATE over the rows that pass the positivity check, whatever their share.
TARGETS: dict[str, Estimand] = {"all": ALL, "common_support": ALL, "treated": TREATED, "overlap": OVERLAP}


def _select_observed_arm(values: Array, t: Array) -> Array:
    return np.take_along_axis(values, t[:, None], axis=1)[:, 0]
