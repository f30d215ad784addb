"""Saved models of format version 1: GMLR, GMLR-UC or a logit in each arm, on columns with spline terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat
from scipy.special import expit, ndtri

from itemix.analysis.individuals import COLUMNS, predict_classes
from itemix.analysis.model_schema import BenefitSchema, LayoutSchema, Probability, Schema
from itemix.analysis.prediction import EXTRAPOLATION_FACTOR, TablePredictor
from itemix.analysis.preparation import parse_measurements
from itemix.analysis.table import log
from itemix.arrays import Array
from itemix.data.encoding import NumericTerm
from itemix.data.prediction_inputs import PredictionInputs
from itemix.io.raw_table import RawTable, normalize_level
from itemix.mixtures.fitted import BootstrapReplicates, FittedMixture
from itemix.mixtures.gmlr import GMLRModel
from itemix.mixtures.gmlr_uc_steps import GMLRUCModel
from itemix.scaling import Scaling


class SplineTerm(Schema):
    """A number, with natural cubic splines that vanish at the end knots and are linear beyond them."""

    name: str
    mean: float
    has_missing_indicator: bool = Field(alias="flagged")
    extent: NonNegativeFloat = Field(alias="reach")
    knots: list[float]

    @property
    def column_count(self) -> int:
        return 1 + self.has_missing_indicator + len(self.knots[2:])

    def encode_columns(self, table: RawTable) -> list[Array]:
        """Return the imputed number, any missing indicator, and the splines."""
        from scipy.interpolate import CubicSpline  # slow to import, and needed nowhere else

        columns = NumericTerm(self.name, self.mean, self.has_missing_indicator).encode_columns(table)
        values = columns[0]
        if (is_extrapolated := np.abs(values - self.mean) > EXTRAPOLATION_FACTOR * self.extent).any():
            problem = "that is far outside the training rows, so its results are an extrapolation."
            log.warning(table.make_cell_error(self.name, is_extrapolated, problem))
        if not self.knots:
            return columns
        boundary = [self.knots[0], self.knots[-1]]
        spline = CubicSpline(self.knots, np.eye(len(self.knots))[:, 1:-1], bc_type="natural")
        clipped = np.clip(values, boundary[0], boundary[1])
        slopes = spline(boundary, 1)[(values > clipped).astype(int)]
        return [*columns, *(spline(clipped) + (values - clipped)[:, None] * slopes).T]


class LevelsTerm(Schema):
    """A category, whose first level is the reference."""

    name: str
    levels: list[str]
    shares: list[Probability]

    @property
    def column_count(self) -> int:
        return len(self.levels) - 1

    def encode_columns(self, table: RawTable) -> list[Array]:
        """Return an indicator for each other level. A missing value gets the levels' shares."""
        codes = table.encode_levels(
            self.name, {normalize_level(level): float(k) for k, level in enumerate(self.levels)}
        )
        return [np.where(np.isnan(codes), self.shares[k], codes == k) for k in range(1, len(self.levels))]


class Format1Schema(Schema):
    """The file, once its header is migrated."""

    layout: LayoutSchema
    benefit: BenefitSchema
    kind: Literal["GMLR", "GMLR-UC", "logit"]
    terms: list[SplineTerm | LevelsTerm]
    is_discrete: bool = Field(alias="tied")
    parameters: dict[str, Any]

    def build(self) -> "Format1Model":
        return Format1Model(
            self.layout.build(),
            self.benefit.build(),
            self.kind,
            self.terms,
            self.is_discrete,
            self.parameters,
        )


@dataclass(frozen=True)
class Format1Model(TablePredictor):
    """It predicts the columns up to `class`."""

    kind: str
    terms: list[SplineTerm | LevelsTerm]
    is_discrete: bool  # then a Gaussian model gives only the outcome's mean
    parameters: dict[str, Any]

    @property
    def covariate_names(self) -> list[str]:
        return [term.name for term in self.terms]

    def check_consistency(self) -> None:
        x = np.zeros((1, sum(term.column_count for term in self.terms)))
        m = np.zeros((1, len(self.layout.measurements)))
        if not np.isfinite(self._predict_columns(x, m, np.zeros(1), np.ones(1, bool)).effect).all():
            raise ValueError("it gives no finite effect")

    def _predict_table(self, table: RawTable, y: Array, t: Array) -> pd.DataFrame:
        columns = [column for term in self.terms for column in term.encode_columns(table)]
        x = np.column_stack([np.empty((len(y), 0)), *columns])
        return self._predict_columns(x, parse_measurements(table, self.layout.measurements), y, t)

    def _predict_columns(self, x: Array, m: Array, y: Array, t: Array) -> pd.DataFrame:
        if self.kind == "logit":
            columns = self._predict_from_logits(x, y, t)
        else:
            columns = self._predict_from_mixture(PredictionInputs(x, m if m.size else None, t), y)
        return pd.DataFrame(columns).reindex(columns=COLUMNS)

    def _predict_from_mixture(self, inputs: PredictionInputs, y: Array) -> dict[str, Array]:
        (fitted, replicates), benefit = self._mixture, self.benefit
        columns = {"effect": fitted.predict_effect(inputs)}
        if replicates is not None:
            columns["effect_low"], columns["effect_high"] = fitted.predict_effect_interval(
                inputs, replicates, 0.05
            )
        if self.is_discrete:
            return columns
        rho = 0.0 if benefit.rho is None and self.layout.measurements else benefit.rho
        distribution = fitted.predict_distribution(inputs, y, rho, benefit.classes)
        columns["bound_low"], columns["bound_high"] = distribution.prob_benefit_bounds(
            benefit.threshold, benefit.lower_is_better
        )
        columns["class"] = predict_classes(distribution, y, inputs.t)
        return columns | benefit.summarize_distribution(distribution, ~np.isnan(y))

    @cached_property
    def _mixture(self) -> tuple[FittedMixture, BootstrapReplicates | None]:
        parameters, measurement_count = self.parameters, len(self.layout.measurements)
        scaling = Scaling(np.array(parameters["centre"], float), np.array(parameters["scale"], float))
        structure = (tuple(parameters["classes"]), parameters["covariates"], 1.0, np.arange(2))
        is_observed = np.ones((2, measurement_count), bool)
        model = GMLRUCModel(*structure, observed=is_observed) if measurement_count else GMLRModel(*structure)
        fitted = FittedMixture(
            model, scaling, model.pack(parameters["fit"]), model.pack(parameters["unshrunk"])
        )
        bootstrap = parameters["bootstrap"]
        return fitted, None if bootstrap is None else BootstrapReplicates(
            model.pack(bootstrap["fits"]), bootstrap["units"]
        )

    def _predict_from_logits(self, x: Array, y: Array, t: Array) -> dict[str, Array]:
        """Each arm's interval is made on the logit scale, and the two are joined as Newcombe (1998) does."""
        centre, scale, coef, covariances = (
            np.array(self.parameters[name], float) for name in ("centre", "scale", "coef", "covariance")
        )
        design = np.c_[np.ones(len(x)), (x - centre) / scale]
        log_odds = coef @ design.T
        margin = ndtri(0.975) * np.sqrt(
            [np.vecdot(design @ covariance, design) for covariance in covariances]
        )
        risks = expit(log_odds)
        lower_margins = risks - expit(log_odds - margin)
        upper_margins = expit(log_odds + margin) - risks
        effect = risks[1] - risks[0]
        # Frechet's bounds on the probability of success if treated and failure if not.
        success, is_success = (1 - risks, y == 0) if self.benefit.lower_is_better else (risks, y == 1)
        bounds = np.array([np.maximum(success[1] - success[0], 0), np.minimum(success[1], 1 - success[0])])
        # Only a treated success or an untreated failure can have benefited.
        observed_probability = np.maximum(np.where(t, success[1], 1 - success[0]), 1e-12)
        conditional = np.where(
            np.isnan(y), bounds, np.minimum(bounds / observed_probability, 1) * (is_success == t)
        )
        return {
            "effect": effect,
            "effect_low": effect - np.hypot(lower_margins[1], upper_margins[0]),
            "effect_high": effect + np.hypot(upper_margins[1], lower_margins[0]),
            "prob_benefit_low": conditional[0],
            "prob_benefit_high": conditional[1],
            "bound_low": bounds[0],
            "bound_high": bounds[1],
        }
