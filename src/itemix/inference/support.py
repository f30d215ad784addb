"""The region of common support: the rows about which the data can say something."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from itemix.arrays import Array, map_blocks
from itemix.inference.conditions import Condition, evaluate_conditions
from itemix.learners.canonical import Standardizer
from itemix.learners.propensity import PropensityModel

Cause = Literal["treatment", "response", "follow_up"]


@dataclass(frozen=True)
class BoxRegion:
    """The rows that meet every condition."""

    conditions: list[Condition]

    def contains(self, features: Array) -> Array:
        """Return whether each row of the (rows, columns) features lies in the region."""
        return evaluate_conditions(self.conditions, features)


@dataclass(frozen=True)
class TailRegion:
    """The rows whose modelled probability lies outside the limits."""

    standardizer: Standardizer
    model: PropensityModel
    limits: tuple[float, float]

    def contains(self, features: Array) -> Array:
        """Return whether each row of the (rows, columns) features lies in the region."""
        probability = map_blocks(
            lambda block: self.model.predict(self.standardizer.transform(features[block]).T), len(features)
        )
        return (probability < self.limits[0]) | (probability > self.limits[1])


@dataclass(frozen=True)
class Exclusion:
    """A region that violates positivity.

    For the cause "treatment", `arm` is absent from the region. Otherwise it is the arm whose outcomes
    are never recorded, or never followed to the horizon, there. None means any arm.
    """

    cause: Cause
    arm: int | None
    region: BoxRegion | TailRegion


def find_supported_rows(exclusions: list[Exclusion], features: Array) -> Array:
    """Return whether each row of the (rows, columns) features lies outside every exclusion."""
    is_supported = np.ones(len(features), bool)
    for exclusion in exclusions:
        is_supported &= ~exclusion.region.contains(features)
    return is_supported
