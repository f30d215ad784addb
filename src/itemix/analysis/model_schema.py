"""Format 3 of model.json, field by field. A change here is a new format version, and needs a migration.

Each schema is filled from the attributes of the object in memory, and `build` makes that object again.
Arrays are nested lists. Means, coefficients and columns are in standard units.
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
)

from itemix.analysis.individuals import BenefitDefinition
from itemix.analysis.prediction import SavedModel, TableLayout
from itemix.cate.effect_model import ExpansionCateModel
from itemix.cate.features import FeatureTransformer
from itemix.cate.fitted_model import FittedModel
from itemix.cate.measurement import MeasurementModel
from itemix.cate.residuals import ResidualClasses, ResidualModel, ScaleModel
from itemix.data.encoding import CategoricalTerm, Encoding, NumericTerm
from itemix.distributions.quantile_transform import QuantileTransform
from itemix.inference.conditions import Condition
from itemix.inference.policy_search import PolicyLeaf, PolicyTree
from itemix.inference.support import BoxRegion, Exclusion, TailRegion
from itemix.learners.basis import BasisExpansion, BasisFunction, Shape
from itemix.learners.canonical import Standardizer
from itemix.learners.propensity import Calibration, PropensityModel
from itemix.options import Classes
from itemix.scaling import Scaling
from itemix.settings import Correlation

SHAPES = {
    "linear": Shape.LINEAR,
    "quadratic": Shape.QUADRATIC,
    "step_up": Shape.STEP_UP,
    "step_down": Shape.STEP_DOWN,
    "hinge_up": Shape.HINGE_UP,
    "hinge_down": Shape.HINGE_DOWN,
    "exponential": Shape.EXPONENTIAL,
    "exponential_slope": Shape.EXPONENTIAL_SLOPE,
}
SHAPE_NAMES = {shape: name for name, shape in SHAPES.items()}


def _convert_array(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _convert_shape(value: Any) -> Any:
    return SHAPE_NAMES[value] if isinstance(value, Shape) else value


Vector = Annotated[list[float], BeforeValidator(_convert_array)]
PositiveVector = Annotated[list[PositiveFloat], BeforeValidator(_convert_array)]
Matrix = Annotated[list[list[float]], BeforeValidator(_convert_array)]
Indexes = Annotated[list[NonNegativeInt], BeforeValidator(_convert_array)]
Probability = Annotated[float, Field(ge=0, le=1)]
Coding = dict[str, Probability]


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True, allow_inf_nan=False, defer_build=True)


class LayoutSchema(Schema):
    id: str | None
    outcome: str
    outcome_coding: Coding | None
    treatment: str
    treatment_coding: Coding
    has_other_arms: bool
    measurements: list[str]
    event_indicator: str | None
    horizon: PositiveFloat | None
    decimal: Literal[".", ","] | None
    missing_codes: list[str]

    def build(self) -> TableLayout:
        return TableLayout(**dict(self))


class BenefitSchema(Schema):
    lower_is_better: bool
    threshold: float
    rho: Correlation | None
    classes: Classes
    is_point_without_outcome: bool
    is_point_with_outcome: bool

    def build(self) -> BenefitDefinition:
        return BenefitDefinition(**dict(self))


class NumericTermSchema(Schema):
    name: str
    mean: float
    has_missing_indicator: bool

    def build(self) -> NumericTerm:
        return NumericTerm(self.name, self.mean, self.has_missing_indicator)


class CategoricalTermSchema(Schema):
    name: str
    levels: list[str]
    shares: list[Probability]
    has_rare_levels: bool

    def build(self) -> CategoricalTerm:
        return CategoricalTerm(self.name, self.levels, self.shares, self.has_rare_levels)


class EncodingSchema(Schema):
    terms: list[NumericTermSchema | CategoricalTermSchema]

    def build(self) -> Encoding:
        return Encoding([term.build() for term in self.terms])


class ScalingSchema(Schema):
    centre: Vector
    scale: Vector

    def build(self) -> Scaling:
        return Scaling(np.array(self.centre), np.array(self.scale))


class StandardizerSchema(Schema):
    columns: Indexes
    scaling: ScalingSchema

    def build(self) -> Standardizer:
        return Standardizer(np.array(self.columns, int), self.scaling.build())


class ExpansionSchema(Schema):
    index_weights: Matrix
    products: list[list[tuple[NonNegativeInt, Annotated[str, BeforeValidator(_convert_shape)], float]]]
    coef: Matrix

    def build(self) -> BasisExpansion:
        products = [
            tuple(BasisFunction(column, SHAPES[shape], parameter) for column, shape, parameter in product)
            for product in self.products
        ]
        return BasisExpansion(np.array(self.index_weights), products, np.array(self.coef))


class MeasurementSchema(Schema):
    covariate_index: Indexes
    measurement_index: Indexes
    coef: Matrix
    loadings: Matrix
    noise_variances: PositiveVector

    def build(self) -> MeasurementModel:
        indexes = np.array(self.covariate_index, int), np.array(self.measurement_index, int)
        return MeasurementModel(
            *indexes, np.array(self.coef), np.array(self.loadings), np.array(self.noise_variances)
        )


class FeaturesSchema(Schema):
    standardizer: StandardizerSchema
    measurement_count: NonNegativeInt
    measurement_model: MeasurementSchema | None

    def build(self) -> FeatureTransformer:
        measurement_model = self.measurement_model.build() if self.measurement_model else None
        return FeatureTransformer(self.standardizer.build(), self.measurement_count, measurement_model)


class CateSchema(Schema):
    expansion: ExpansionSchema
    covariance_factor: Matrix
    shared_variance: NonNegativeFloat
    selection_variance: NonNegativeFloat
    degrees_of_freedom: PositiveFloat
    max_effect: PositiveFloat | None

    def build(self) -> ExpansionCateModel:
        arrays: dict[str, Any] = {
            "expansion": self.expansion.build(),
            "covariance_factor": np.array(self.covariance_factor),
        }
        return ExpansionCateModel(**dict(self) | arrays)


class ScaleSchema(Schema):
    expansion: ExpansionSchema | None
    limits: tuple[float, float]

    def build(self) -> ScaleModel:
        return ScaleModel(self.expansion.build() if self.expansion else None, self.limits)


class ClassesSchema(Schema):
    weights: PositiveVector
    offsets: Matrix
    stds: PositiveVector
    factor_effects: Matrix

    def build(self) -> ResidualClasses:
        return ResidualClasses(**{name: np.array(values) for name, values in self})


class TransformSchema(Schema):
    knots: Vector
    values: Vector

    def build(self) -> QuantileTransform:
        return QuantileTransform(np.array(self.knots), np.array(self.values))


class ResidualSchema(Schema):
    scale: ScaleSchema
    classes: list[ClassesSchema]
    transforms: list[TransformSchema] | None
    lower_limit: float | None
    upper_limit: float | None
    is_integer: bool

    def build(self) -> ResidualModel:
        classes = [arm.build() for arm in self.classes]
        transforms = None if self.transforms is None else [arm.build() for arm in self.transforms]
        return ResidualModel(
            self.scale.build(), classes, transforms, self.lower_limit, self.upper_limit, self.is_integer
        )


class ConditionSchema(Schema):
    column: NonNegativeInt  # of the encoded covariates and the measurements
    threshold: float  # in the user's units
    is_greater: bool

    def build(self) -> Condition:
        return Condition(self.column, self.threshold, self.is_greater)


class BoxSchema(Schema):
    conditions: list[ConditionSchema]

    def build(self) -> BoxRegion:
        return BoxRegion([condition.build() for condition in self.conditions])


class CalibrationSchema(Schema):
    centre: float
    slope: NonNegativeFloat
    lower_margin: Probability
    upper_margin: Probability


class PropensitySchema(Schema):
    log_odds: ExpansionSchema
    calibration: CalibrationSchema

    def build(self) -> PropensityModel:
        return PropensityModel(self.log_odds.build(), Calibration(**dict(self.calibration)))


class TailSchema(Schema):
    standardizer: StandardizerSchema
    model: PropensitySchema
    limits: tuple[Probability, Probability]

    def build(self) -> TailRegion:
        return TailRegion(self.standardizer.build(), self.model.build(), self.limits)


class ExclusionSchema(Schema):
    cause: Literal["treatment", "response", "follow_up"]
    arm: NonNegativeInt | None
    region: BoxSchema | TailSchema

    def build(self) -> Exclusion:
        return Exclusion(self.cause, self.arm, self.region.build())


class FittedSchema(Schema):
    features: FeaturesSchema
    outcome_scaling: ScalingSchema
    cate_model: CateSchema
    residual_model: ResidualSchema
    exclusions: list[ExclusionSchema]
    arm_sizes: Annotated[list[PositiveFloat], Field(min_length=2)]

    def build(self) -> FittedModel:
        return FittedModel(
            self.features.build(),
            self.outcome_scaling.build(),
            self.cate_model.build(),
            self.residual_model.build(),
            [exclusion.build() for exclusion in self.exclusions],
            self.arm_sizes,
        )


class LeafSchema(Schema):
    conditions: list[ConditionSchema]
    probability: Probability

    def build(self) -> PolicyLeaf:
        return PolicyLeaf([condition.build() for condition in self.conditions], self.probability)


class PolicySchema(Schema):
    leaves: list[LeafSchema]


class ModelSchema(Schema):
    """The file, apart from its `format_version` and `checksum`."""

    layout: LayoutSchema
    benefit: BenefitSchema
    encoding: EncodingSchema
    models: list[FittedSchema]
    column_extents: PositiveVector
    policy: PolicySchema | None

    def build(self) -> SavedModel:
        return SavedModel(
            self.layout.build(),
            self.benefit.build(),
            self.encoding.build(),
            [model.build() for model in self.models],
            np.array(self.column_extents),
            PolicyTree([leaf.build() for leaf in self.policy.leaves]) if self.policy else None,
        )
