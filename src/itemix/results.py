"""The results of an analysis. `summary.json` and the page are made from these, and none describes one row."""

from dataclasses import dataclass

from itemix.inference.attrition import Attrition
from itemix.inference.heterogeneity import HeterogeneityTest
from itemix.inference.sensitivity import Confounding
from itemix.inference.variance import Estimate
from itemix.options import ColumnRoles, HiddenOptions, StudyOptions


@dataclass(frozen=True)
class Interval:
    """An interval, with no estimate where one number would claim too much."""

    estimate: float | None
    low: float
    high: float
    std_error: float | None = None


@dataclass(frozen=True)
class ArmCount:
    arm: str
    used: int
    dropped: int


@dataclass(frozen=True)
class TableSummary:
    """What every analysis reports about its table. Rows with zero weight are not counted."""

    analysis: str
    itemix_version: str
    source: str | None  # the file's name, without its extension
    options: ColumnRoles
    n_used: int
    n_dropped: int
    rows: list[ArmCount]
    treated: str | None
    event: str | None
    clustered_by: str | None


@dataclass(frozen=True)
class ExcludedGroup:
    """A group that failed the positivity check."""

    cause: str  # "treatment", "response" or "follow_up"
    arm: str | None  # that lacks rows, outcomes or follow-up there; None for any
    description: str
    share: float  # of all the rows


@dataclass(frozen=True)
class Population:
    """Whom an average covers."""

    description: str
    row_count: int  # that have an outcome and enter the average
    excluded_share: float  # of all the rows, which get no effect and no advice
    excluded: list[ExcludedGroup]


@dataclass(frozen=True)
class Subgroup:
    covariate: str
    group: str
    rows: int
    effect: float
    low: float
    high: float


@dataclass(frozen=True)
class EffectModifier:
    covariate: str
    p_value: float
    groups: list[Subgroup]


@dataclass(frozen=True)
class PolicySummary:
    rule: str
    gain: float  # per person, over the better of treating nobody and spending the budget at random
    low: float
    high: float
    share: float  # that the rule treats
    targeted: bool
    curve: list[Estimate]  # the gain over treating nobody, at each tenth of the people


@dataclass(frozen=True)
class BenefitScenario:
    """The share who benefit if rho had this value, over any class coupling that is unspecified."""

    rho: float
    low: float
    high: float


@dataclass(frozen=True)
class BenefitSummary:
    """The share who benefit: over the unspecified couplings, and then over every coupling."""

    estimate: float | None
    low: float
    high: float
    bound_low: float
    bound_high: float
    clearly_gain: float  # the shares whose interval for tau(x) lies on one side of zero
    clearly_lose: float
    scenario: (
        BenefitScenario | None
    )  # the thesis's assumption, where there are factors and rho is unspecified


@dataclass(frozen=True)
class Overlap:
    poor: bool
    extreme_share: float
    unmatched_share: float  # with no counterpart in the other arm
    control: list[float]  # each arm's shares by tenth of the propensity
    treated: list[float]


@dataclass(frozen=True)
class Balance:
    """Standardised mean differences between the arms, and the means in the table and the target."""

    covariate: str
    raw: float
    weighted: float
    mean: float
    target_mean: float
    target_gap: float  # between those two, in standard deviations


@dataclass(frozen=True)
class ModelSummary:
    kind: str
    ate: float | None  # the mean of the individual effects
    learners: dict[str, float]
    noise: str
    components: list[int]
    n_factors: int
    unspecified_parameters: list[str]  # of the coupling


@dataclass(frozen=True)
class Risks:
    control: float
    treated: float
    ratio: Estimate | None


@dataclass(frozen=True)
class SelectionEstimates:
    """The average if treatment depended on the measurements as recorded, or on the factor behind them."""

    measurements: Estimate
    factor: Estimate


@dataclass(frozen=True)
class BaselineScore:
    method: str
    mean_effect: float
    excess_squared_error: float
    low: float
    high: float


@dataclass(frozen=True)
class BaselineComparison:
    rows: int
    held_out: list[BaselineScore]


@dataclass(frozen=True)
class AverageResult(TableSummary):
    """What every analysis with two recorded arms reports."""

    target: str
    population: Population
    attrition: Attrition | None
    top_coded_columns: list[str]  # in which a few extreme values were capped


@dataclass(frozen=True)
class AnalysisResult(AverageResult):
    options: StudyOptions
    ate: Interval
    stories: SelectionEstimates | None
    risks: Risks | None
    censored_share: float | None
    heterogeneity: HeterogeneityTest
    drivers: list[EffectModifier]
    subgroups: list[Subgroup]
    fifths: list[Subgroup]
    policy: PolicySummary | None
    benefit: BenefitSummary
    confounding: Confounding | None
    overlap: Overlap
    balance: list[Balance]
    model: ModelSummary
    baselines: BaselineComparison | None


@dataclass(frozen=True)
class LinkResult:
    """A hidden treatment's effect under one link."""

    low: float
    high: float
    estimate: float | None
    identified: bool
    log_likelihood: float


@dataclass(frozen=True)
class StatusCheck:
    """A comparison with the true treatment status."""

    rows: int
    error: float
    majority_error: float
    observed: Estimate


@dataclass(frozen=True)
class HiddenTreatmentResult(TableSummary):
    options: HiddenOptions
    identified: bool
    ate: Interval
    largest_ate: float
    treated_share: float | None
    too_few_rows: bool
    explained_by_curves: bool
    headline_model: str
    links: dict[str, LinkResult]
    profile: list[tuple[float, float]]  # the average effect, and the profile log-likelihood less its maximum
    check: StatusCheck | None


@dataclass(frozen=True)
class TakeUpResult(AverageResult):
    """The attrition bounds are on the compliers' scale."""

    options: HiddenOptions
    compliers_effect: Estimate
    check: StatusCheck | None
