"""Schemas of the config sections for the further studies. config/README.md documents the keys."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from itemix.replication.designs import SampleSize, SampleSizes
from itemix.settings import Share, Strict

Pair = tuple[float, float]
DesignName = Literal[
    "design_a",
    "design_b",
    "design_c",
    "design_d",
    "targeted_varying",
    "targeted_constant",
    "weak_constant",
    "weak_varying",
    "thesis",
    "ihdp",
    "acic",
    "sigmoids",
    "waves",
    "rules",
]


class AteDesign(Strict):
    """The design of the doubly robust ATE's coverage study."""

    n: SampleSize
    assignment: Pair
    poor_assignment: Pair
    slopes: Pair
    effect: float
    effect_slopes: Pair
    clusters: int = Field(ge=10)
    cluster_sd: NonNegativeFloat


class ContractionSettings(Strict):
    """The sample sizes, iteration count and initialisation of the EM convergence study."""

    sizes: SampleSizes
    iterations: int = Field(ge=5)
    start_distance: PositiveFloat


class TakeUpDesign(Strict):
    """The design of a trial with unobserved, confounded take-up."""

    n: SampleSize
    rates: tuple[Share, Share]
    effect: float
    selection: float


class PropensityGrid(Strict):
    """Sample sizes, and half-widths of the uniform distribution of the known propensity scores."""

    effect: PositiveFloat
    sizes: SampleSizes
    spreads: list[Annotated[float, Field(ge=0, le=0.5)]]
