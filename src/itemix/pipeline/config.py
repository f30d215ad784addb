"""The config's schema, validated before any job runs. config/README.md describes the keys."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from itemix.experiments.grids import GridValues, format_value
from itemix.experiments.settings import ExperimentSettings, Label
from itemix.options import StudyEntry
from itemix.replication.designs import (
    EffectSizes,
    GMRDesign,
    HiddenDesign,
    RegressionDesign,
    SampleSize,
    SampleSizes,
)
from itemix.replication.doudchenko.settings import Colombia, Experiment, Grid, Solvers, Starts, Stopping
from itemix.replication.further.settings import (
    AteDesign,
    ContractionSettings,
    DesignName,
    PropensityGrid,
    TakeUpDesign,
)
from itemix.replication.published import PublishedTable
from itemix.replication.wang.settings import AsPrintedSettings, ModelSettings
from itemix.settings import Correlation, Share, Strict, validate_options

DirectoryName = Annotated[str, Field(pattern=r"^\w[\w-]*$", coerce_numbers_to_str=True)]


class FactorDesign(RegressionDesign):
    loadings: list[float] = Field(min_length=3)


class NoFactorDesign(RegressionDesign):
    loadings: list[float] = Field([], max_length=0)


class DesignSettings(Strict):
    gmr: GMRDesign
    gmlr: NoFactorDesign
    gmlr_uc: FactorDesign
    hidden: HiddenDesign


class HiddenSettings(Strict):
    em: Stopping
    sample_size: Grid
    solvers: Solvers
    starts: Starts


class ForestSettings(Strict):
    trees: int = Field(ge=4)


class BartSettings(ForestSettings):
    burn_in: NonNegativeInt
    draws: int = Field(ge=2)


class NetworkSettings(Strict):
    imbalance: NonNegativeFloat


class BaselineSettings(Strict):
    bart: BartSettings
    bcf: BartSettings
    causal_forest: ForestSettings
    virtual_twins: ForestSettings
    network: NetworkSettings


class ReplicationCounts(Strict):
    count: PositiveInt
    per_job: PositiveInt


class ReplicationSettings(Strict):
    mixtures: ReplicationCounts
    hidden: ReplicationCounts
    sample_size: ReplicationCounts
    solvers: ReplicationCounts
    starts: ReplicationCounts
    trees: ReplicationCounts
    calibration: ReplicationCounts
    components: ReplicationCounts
    couplings: ReplicationCounts
    averages: ReplicationCounts
    network: ReplicationCounts
    dimension: ReplicationCounts
    contraction: ReplicationCounts
    accuracy: ReplicationCounts
    predictions: ReplicationCounts
    alarms: ReplicationCounts
    constant_effects: ReplicationCounts
    decisions: ReplicationCounts
    everyday: ReplicationCounts
    selection: ReplicationCounts
    stories: ReplicationCounts
    factor_count: ReplicationCounts
    own_chances: ReplicationCounts
    false_effects: ReplicationCounts
    hidden_coverage: ReplicationCounts
    hidden_map: ReplicationCounts
    take_up: ReplicationCounts


class UncertaintySettings(Strict):
    level: Share
    component_sizes: SampleSizes
    rhos: list[Correlation]
    separated: NoFactorDesign
    averages: AteDesign


class AccuracySettings(Strict):
    designs: list[DesignName] = Field(min_length=1)


class OpenQuestionSettings(Strict):
    covariates: list[PositiveInt] = Field(min_length=1)
    contraction: ContractionSettings


class HiddenStudySettings(Strict):
    coverage_effects: EffectSizes
    map: Grid
    own_chances: PropensityGrid
    take_up: TakeUpDesign
    jobs: Experiment


class BenchmarkCell(Strict):
    rows: SampleSize
    covariates: PositiveInt
    components: PositiveInt
    distance: NonNegativeFloat


class BenchmarkTable(Strict):
    rows: SampleSize
    covariates: int = Field(ge=3)
    levels: NonNegativeInt = 0  # of an additional categorical covariate
    with_earlier: bool = False


class BenchmarkSettings(Strict):
    earlier: DirectoryName | None
    tables: list[BenchmarkTable]
    random_cells: NonNegativeInt
    starts: PositiveInt
    peer_tolerance: PositiveFloat
    cap_seconds: PositiveFloat
    grid: list[BenchmarkCell]
    factor_grid: list[BenchmarkCell]
    scaling: list[BenchmarkCell]
    interface_rows: SampleSizes


class VerifySettings(Strict):
    reference: str
    tolerance: NonNegativeFloat
    tree_tolerance: NonNegativeFloat


class DataSource(Strict):
    url: str = Field(pattern="^https?://")
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class SweepSettings(Strict):
    key: str | None = None  # with `values`, a grid of one key
    values: GridValues | None = None
    grid: dict[str, GridValues | Annotated[dict[Label, Any], Field(min_length=1)]] = {}
    labels: dict[str, Label] = {}  # by dotted key
    table: str
    column: str | None = None  # the column to plot

    @model_validator(mode="after")
    def _validate_keys(self) -> Self:
        """Return the sweep after checking that it has one form of grid, and a distinct label for each key."""
        if (self.key is None) != (self.values is None) or (self.key is None) == (not self.grid):
            raise ValueError("set either grid, or key and values")
        if unknown_keys := sorted(self.labels.keys() - self.axes.keys()):
            raise ValueError(f"labels: {unknown_keys[0]} is not a key of the sweep")
        if len(set(self.key_labels)) < len(self.axes):
            raise ValueError("labels must be distinct")
        return self

    @property
    def axes(self) -> dict[str, dict[str, Any]]:
        """Each swept key's values, by their labels."""
        grid = self.grid or {str(self.key): self.values or []}
        return {
            key: values if isinstance(values, dict) else {format_value(value): value for value in values}
            for key, values in grid.items()
        }

    @property
    def key_labels(self) -> list[str]:
        """The label of each swept key, which defaults to the key."""
        return [self.labels.get(key, key) for key in self.axes]


class Caption(Strict):
    section: str
    title: str
    text: str
    shape: str = ""  # the note under the table in the paper's layout, if there is one
    alt: str = ""  # a figure's alternative text


class Config(Strict):
    run: DirectoryName | None
    seed: NonNegativeInt
    data_dirs: list[str]
    offline: bool
    designs: DesignSettings
    models: ModelSettings
    as_printed: AsPrintedSettings
    hidden: HiddenSettings
    baselines: BaselineSettings
    colombia: Colombia
    replications: ReplicationSettings
    uncertainty: UncertaintySettings
    accuracy: AccuracySettings
    open_questions: OpenQuestionSettings
    hidden_studies: HiddenStudySettings
    studies: dict[DirectoryName, StudyEntry]
    experiments: dict[DirectoryName, ExperimentSettings]
    sweeps: dict[Annotated[str, Field(pattern=r"^\w+$")], SweepSettings]
    benchmarks: BenchmarkSettings
    verify: VerifySettings
    public_data: dict[str, DataSource]
    published: dict[str, PublishedTable]
    captions: dict[str, Caption]


def validate_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return `config` with its defaults filled in, or raise an InputError that names each invalid key."""
    return validate_options(Config, config).model_dump(mode="json")
