"""Schemas of the papers' simulation designs. The parameter values are in the config."""

from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from itemix.settings import Correlation, Share, Strict

SampleSize = Annotated[int, Field(ge=100)]
SampleSizes = Annotated[list[SampleSize], Field(min_length=1)]
EffectSizes = Annotated[list[NonNegativeFloat], Field(min_length=1)]  # values of theta_0
ClassName = Annotated[str, Field(pattern=r"^\w[\w -]*$")]


def _check_condition(condition: bool, message: str) -> None:
    """Raise a ValueError with `message` unless `condition` is true."""
    if not condition:
        raise ValueError(message)


def _check_weights(weights: list[float]) -> None:
    """Raise a ValueError unless the mixing proportions `weights` sum to 1."""
    _check_condition(abs(sum(weights) - 1) < 1e-6, f"the weights must sum to 1, not {sum(weights):g}")


class Design(Strict):
    """The sample size and treatment assignment of a mixture design."""

    n: SampleSize
    assignment: list[float] = Field(min_length=1)  # coefficients of x in the logit of the propensity score

    @field_validator("classes", mode="before", check_fields=False)
    @classmethod
    def _index_classes_by_name(cls, classes: Any) -> Any:
        """Return `classes` as a mapping by name.

        Snakemake merges a mapping into the default config but replaces a list, so both are accepted.
        """
        if not isinstance(classes, list):
            return classes
        names = [entry.get("name") if isinstance(entry, dict) else None for entry in classes]
        _check_condition(
            None not in names and len(set(names)) == len(names), "each class needs a unique name"
        )
        return {entry["name"]: {key: entry[key] for key in entry if key != "name"} for entry in classes}


class GaussianComponent(Strict):
    """One class of GMR: a normal distribution of (x, Y(0), Y(1))."""

    weight: Share
    mean: list[float]
    covariance: list[list[float]]


class GMRDesign(Design):
    """The design of GMR."""

    classes: dict[ClassName, GaussianComponent] = Field(min_length=2)

    @model_validator(mode="after")
    def _validate_classes(self) -> Self:
        """Return the design after checking its classes' weights, dimensions and covariances."""
        import numpy as np

        dimension = len(self.assignment) + 2
        _check_weights([component.weight for component in self.classes.values()])
        for name, component in self.classes.items():
            lengths = {len(component.mean), len(component.covariance), *map(len, component.covariance)}
            _check_condition(lengths == {dimension}, f"{name} needs {dimension} columns")
            covariance = np.array(component.covariance)
            is_valid = np.allclose(covariance, covariance.T) and np.linalg.eigvalsh(covariance)[0] > 0
            _check_condition(is_valid, f"{name}.covariance must be symmetric and positive definite")
        return self


class ComponentRegression(Strict):
    """The mixing proportion and linear regression of one class in one arm."""

    weight: Share
    slopes: list[float]
    variance: PositiveFloat
    intercept: float = 0.0
    factor_effect: float = 0.0


class RegressionComponent(Strict):
    """One class of GMLR or GMLR-UC: a regression for each arm."""

    control: ComponentRegression
    treated: ComponentRegression


class RegressionDesign(Design):
    """The design of GMLR or, if it has `loadings`, of GMLR-UC."""

    classes: dict[ClassName, RegressionComponent] = Field(min_length=2)
    persistent_classes: bool  # whether a unit has the same class in both arms, or independent ones
    rho: Correlation
    loadings: list[float] = []
    measurement_noise: list[PositiveFloat] = []

    @property
    def regressions(self) -> list[list[ComponentRegression]]:
        """The component regressions, indexed by arm and then by class."""
        components = self.classes.values()
        return [
            [component.control for component in components],
            [component.treated for component in components],
        ]

    @model_validator(mode="after")
    def _validate_classes(self) -> Self:
        """Return the design after checking its weights and the lengths of its coefficient vectors."""
        weights = [[regression.weight for regression in arm] for arm in self.regressions]
        for arm, arm_weights in zip(self.regressions, weights, strict=True):
            _check_weights(arm_weights)
            slope_counts = {len(regression.slopes) for regression in arm}
            _check_condition(slope_counts == {len(self.assignment)}, "slopes must match assignment")
        if self.persistent_classes:
            _check_condition(weights[0] == weights[1], "persistent classes need equal weights")
        _check_condition(
            len(self.loadings) == len(self.measurement_noise), "loadings must match measurement_noise"
        )
        return self


class HiddenDesign(Strict):
    """Doudchenko's design: a logistic outcome model with an unobserved, randomised treatment."""

    n: SampleSize
    treated_share: Share
    slopes: list[float] = Field(min_length=2)  # the intercept first
    effects: EffectSizes
