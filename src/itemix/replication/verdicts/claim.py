"""A qualitative claim, and the stated criteria that decide its verdict."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from itemix.replication.summaries import CRITICAL_Z, compute_rate_error, compute_standard_error


@dataclass(frozen=True)
class Criterion:
    """The requirement that `value`, which `statistic` describes, is below or above `cutoff`."""

    statistic: str
    value: float
    relation: Literal["below", "above"]
    cutoff: float
    standard_error: float = 0.0  # the Monte Carlo standard error of `value`
    format_spec: str = ".3f"

    @classmethod
    def from_successes(cls, statistic: str, successes: pd.Series, min_rate: float) -> Self:
        """Return the criterion that the proportion of true values in `successes` exceeds `min_rate`."""
        standard_error = compute_rate_error(min_rate, len(successes))
        return cls(statistic, successes.mean(), "above", min_rate, standard_error, ".1%")

    @classmethod
    def from_differences(cls, measure: str, differences: pd.Series) -> Self:
        """Return the criterion that the mean of the paired `differences` is significantly positive."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t_statistic = np.divide(differences.mean(), compute_standard_error(differences))
        return cls(f"the paired t statistic of {measure}", t_statistic, "above", CRITICAL_Z, 1.0, ".1f")

    @property
    def is_met(self) -> bool:
        """Whether `value` is on the required side of `cutoff`."""
        return bool(self.value < self.cutoff if self.relation == "below" else self.value > self.cutoff)

    @property
    def is_borderline(self) -> bool:
        """Whether `value` is within Monte Carlo error of `cutoff`."""
        return bool(abs(self.value - self.cutoff) < CRITICAL_Z * self.standard_error)

    def format_requirement(self) -> str:
        """Return the requirement and the measured value, as a clause."""
        cutoff, value = (format(number, f"z{self.format_spec}") for number in (self.cutoff, self.value))
        return f"{self.statistic} is {self.relation} {cutoff} (measured: {value})"


@dataclass(frozen=True)
class Claim:
    """A statement from a paper, which holds if all its criteria are met, and the evidence."""

    key: str
    source: str
    claim: str
    criteria: list[Criterion]  # empty if the required results are missing
    evidence: str
    exhibit: str  # the table or figure that shows the evidence
    finding: str = ""  # a one-sentence conclusion, for the claims in the report's summary

    @property
    def verdict(self) -> str:
        """The label of the result in the table of claims."""
        if not self.criteria or any(np.isnan(criterion.value) for criterion in self.criteria):
            return "not available"
        return "holds" if all(criterion.is_met for criterion in self.criteria) else "does not hold"

    @property
    def is_borderline(self) -> bool:
        """Whether Monte Carlo error could reverse the verdict."""
        unmet = [criterion for criterion in self.criteria if not criterion.is_met]
        if unmet:
            return all(criterion.is_borderline for criterion in unmet)
        return any(criterion.is_borderline for criterion in self.criteria)

    def format_criteria(self) -> str:
        """Return every cut-off with its measured value, and a warning if the verdict is borderline."""
        if self.verdict == "not available":
            return ""
        requirements = ", and ".join(criterion.format_requirement() for criterion in self.criteria)
        warning = " This is within Monte Carlo error of the cut-off." if self.is_borderline else ""
        return f"It holds if {requirements}.{warning}"
