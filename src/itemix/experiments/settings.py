"""The schema of an entry of `experiments` in the config, and of one job's task. See docs/experiments.md."""

from typing import Annotated, Self

from pydantic import Field, JsonValue, PositiveInt, model_validator

from itemix.experiments.grids import GridValues
from itemix.settings import Strict

Label = Annotated[str, Field(pattern=r"^[^\r\n]+$", coerce_numbers_to_str=True)]
RESERVED_COLUMNS = {"design", "method", "measure", "estimate", "mcse"}  # of performance.csv


class DesignSettings(Strict):
    """A `generator` of data sets, or `files` that hold one each, for every cell of `grid`."""

    generator: str | None = None
    files: list[str] = []
    params: dict[str, JsonValue] = {}
    grid: dict[str, GridValues] = {}

    @model_validator(mode="after")
    def _validate_keys(self) -> Self:
        """Return the design after checking that it has one source of data, and unambiguous grid keys."""
        if (self.generator is None) == (not self.files):
            raise ValueError("set either generator or files")
        if keys := sorted(self.grid.keys() & RESERVED_COLUMNS):
            raise ValueError(f"the grid key {keys[0]} is also a column of performance.csv: rename it")
        if keys := sorted(self.grid.keys() & self.params.keys()):
            raise ValueError(f"{keys[0]} is in both params and grid")
        return self


class MethodSettings(Strict):
    """An estimator's import path and constructor arguments."""

    estimator: str
    params: dict[str, JsonValue] = {}
    measurements: bool | None = None  # whether a design's m is passed as M, or else as columns of X


class ExperimentSettings(Strict):
    """Designs by methods by replications."""

    replications: PositiveInt
    designs: dict[Label, DesignSettings] = Field(min_length=1)
    methods: dict[Label, MethodSettings] = Field(min_length=1)
    reference: Label | None = None
    measures: list[str] = []
    figures: list[str] = ["cate_rmse", "cate_rmse_ratio", "cate_coverage", "ate_bias", "ate_coverage"]
    per_job: PositiveInt = 25  # amortises a job's imports, which take a second or two
    mem_mb: PositiveInt = 4000  # as in profiles/slurm
    runtime: PositiveInt = 120  # minutes, as in profiles/slurm

    @model_validator(mode="after")
    def _validate_reference(self) -> Self:
        """Return the experiment after checking that `reference` is one of its methods."""
        if self.reference is not None and self.reference not in self.methods:
            raise ValueError(f"reference must be one of {list(self.methods)}, not {self.reference!r}")
        return self


class Task(Strict):
    """All that determines one method's results on a range of replications of one grid cell."""

    design: str
    generator: str
    params: dict[str, JsonValue]
    cell: dict[str, JsonValue]
    method: str
    estimator: MethodSettings
    measures: list[str]
    replications: dict[int, dict[str, str]]  # by index: the generator's arguments that are file paths
    code_hashes: dict[str, str] = {}  # of the generator, the estimator and the measures
