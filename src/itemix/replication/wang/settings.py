"""Schemas of the config sections for the thesis's fits. config/README.md documents the keys."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from itemix.settings import Strict


class GMRSettings(Strict):
    """Constructor arguments of GMR."""

    n_components: PositiveInt
    n_init: PositiveInt
    tol: PositiveFloat = 1e-8
    max_iter: PositiveInt = 3000


class GMLRSettings(GMRSettings):
    """Constructor arguments of GMLR."""

    fit_intercept: bool
    shrinkage: NonNegativeFloat | Literal["auto"]
    mixing: Literal["per_arm", "shared"]


class GMLRUCSettings(GMLRSettings):
    """Constructor arguments of GMLRUC: GMLR with unobserved covariance structure."""

    adjust_measurements: bool


class ModelSettings(Strict):
    """The settings of the three maximum-likelihood fits."""

    gmr: GMRSettings
    gmlr: GMLRSettings
    gmlr_uc: GMLRUCSettings


class AsPrintedSettings(Strict):
    """The stopping rule and initial values of Algorithms 1 to 4."""

    tol: PositiveFloat
    max_iter: PositiveInt
    start_values: list[float] = Field(min_length=1)
    start_eigenvalues: list[PositiveFloat] = Field(min_length=1)
    start_factor_effect: float
    start_loading: float
