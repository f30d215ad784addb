"""The sections of the config that the hidden-treatment studies take. config/README.md explains the keys."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from itemix.replication.designs import EffectSizes, SampleSizes
from itemix.settings import Strict


class Stopping(Strict):
    """EM's stopping rule: `tol` and `max_iter` of HiddenTreatment."""

    tol: PositiveFloat
    max_iter: PositiveInt


class Grid(Strict):
    """The sample sizes and values of theta_0 that a simulation crosses."""

    sizes: SampleSizes
    effects: EffectSizes


class Solvers(Strict):
    """The value of theta_0 and the number of random starts with which the M-step solvers are compared."""

    effect: NonNegativeFloat
    starts_per_sample: int = Field(ge=2)


class Starts(Strict):
    """The small values of theta_0, the number of random starts, and the iterations of a truncated run."""

    effects: EffectSizes
    starts_per_sample: int = Field(ge=2)
    truncated_iterations: PositiveInt


class Experiment(Strict):
    """The columns of a real data set."""

    outcome: str
    lottery: str
    take_up: str
    covariates: list[str] = Field(min_length=1)


class Colombia(Experiment):
    """The voucher data's columns, and the number of random starts of EM and k-means."""

    starts: int = Field(ge=2)
