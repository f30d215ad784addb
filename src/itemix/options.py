"""What an analyst says about a table. The command line and the workflow's `studies:` both end up here."""

import re
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    model_validator,
)

from itemix.settings import Correlation, Share, Strict


def _reject_invalid_number(value: float | str) -> float | str:
    """Return a probability or a column name. Text that looks like a number is an invalid probability."""
    if isinstance(value, str) and re.fullmatch(r"[-\d.,]+%?", value):
        raise ValueError(f"a probability must lie strictly between 0 and 1, as 0.5 does, not {value}")
    return value


def _wrap_scalar(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


ProbabilityOrColumn = Annotated[
    Share | str, Field(union_mode="left_to_right"), AfterValidator(_reject_invalid_number)
]
Names = Annotated[list[str], BeforeValidator(_wrap_scalar)]
Classes = Literal["independent", "matched"] | list[list[NonNegativeFloat]] | None


class TableOptions(Strict):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: Names = []  # each CODE or COLUMN=CODE


class ColumnRoles(TableOptions):
    outcome: str
    covariates: Names = []
    categorical: Names = []  # covariates to read as categories though they hold numbers
    event: str | None = None  # the level of a two-valued outcome that counts as 1
    treated: str | None = None
    control: str | None = None
    id: str | None = None
    cluster: str | None = None
    sample_weight: str | None = None
    keep_extremes: bool = False  # whether dominant values are used as they are, without top-coding

    def list_model_columns(self) -> list[str]:
        return [self.outcome, *self.covariates]

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        counts = Counter(name.strip().casefold() for name in self.list_model_columns())
        if repeated := [name for name in self.list_model_columns() if counts[name.strip().casefold()] > 1]:
            raise ValueError(f"the column {repeated[0]!r} is named twice, and can have only one role")
        if self.control is not None and self.treated is None:
            raise ValueError("--control goes with --treated")
        if self.id in self.covariates:
            raise ValueError(f"the id {self.id!r} says nothing about a person, so it cannot be a covariate")
        if unlisted := [
            name for name in self.categorical if name.casefold() not in map(str.casefold, self.covariates)
        ]:
            raise ValueError(f"the categorical column {unlisted[0]!r} must be among the covariates")
        return self


class StudyOptions(ColumnRoles):
    treatment: str
    strata: str | None = None
    measurements: Names = []
    target: Literal["all", "common_support", "treated", "overlap"] | None = None
    higher_is_better: bool = False
    lower_is_better: bool = False
    threshold: float = 0.0
    cost: NonNegativeFloat = 0.0
    budget: PositiveFloat = 1.0
    observed: str | None = None
    horizon: PositiveFloat | None = None
    propensity: ProbabilityOrColumn | None = None
    selection: Literal["measurements", "factor"] | None = None
    rho: Correlation | None = None
    classes: Classes = None
    baselines: bool = False
    seed: NonNegativeInt = 0

    @property
    def direction(self) -> int:
        """+1 if higher is better, -1 if lower is, and 0 if neither was stated."""
        return self.higher_is_better - self.lower_is_better

    def list_model_columns(self) -> list[str]:
        return [
            *super().list_model_columns(),
            self.treatment,
            *self.measurements,
            *filter(None, [self.observed]),
        ]

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.higher_is_better and self.lower_is_better:
            raise ValueError("give --higher-is-better or --lower-is-better, not both")
        if self.budget > 1:
            raise ValueError(f"--budget is a share of the people, such as 0.2, not {self.budget:g}")
        if (self.cost or self.budget < 1) and not self.direction:
            raise ValueError("--cost and --budget need --higher-is-better or --lower-is-better")
        if (self.observed is None) != (self.horizon is None):
            raise ValueError("--observed and --horizon go together")
        if self.selection == "factor" and (not self.measurements or self.propensity or self.strata):
            raise ValueError("--selection factor needs --measurements, and no known --propensity or --strata")
        return self


class StudyEntry(StudyOptions):
    """An entry of the workflow's `studies`."""

    file: str


class HiddenOptions(ColumnRoles):
    treated_share: ProbabilityOrColumn | None = None  # a number, a column, or "estimate"
    sign: Literal["positive", "negative"] | None = None
    link: Literal["logit", "probit"] = "logit"
    assignment: str | None = None
    take_up: list[float] | None = None  # among the unassigned, then the assigned
    true_status: str | None = None
    took_up: str | None = None

    def list_model_columns(self) -> list[str]:
        return [*super().list_model_columns(), *filter(None, [self.assignment, self.true_status])]

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        if (self.assignment is None) != (self.take_up is None):
            raise ValueError("--assignment and --take-up go together")
        if self.take_up is not None and len(self.take_up) != 2:
            raise ValueError("--take-up takes two rates, the unassigned's and the assigned's, as in 0,0.62")
        if (self.assignment is None) == (self.treated_share is None):
            raise ValueError(
                "give either --treated-share (the treatment is hidden), or --assignment with --take-up "
                "(only take-up is hidden)"
            )
        if self.assignment is None and (self.cluster or self.sample_weight):
            raise ValueError("the hidden-treatment likelihood takes neither clusters nor weights")
        return self
