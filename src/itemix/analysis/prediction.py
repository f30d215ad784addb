"""Predicting for the rows of a new table, from a saved model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from itemix.analysis.individuals import BenefitDefinition, predict_individuals
from itemix.analysis.preparation import find_censored_rows, parse_measurements
from itemix.analysis.table import get_ids, log, open_table
from itemix.arrays import Array
from itemix.cate.fitted_model import FittedModel
from itemix.data.encoding import Encoding
from itemix.data.prediction_inputs import PredictionInputs
from itemix.inference.policy_search import PolicyTree
from itemix.io.headers import ColumnRequest
from itemix.io.raw_table import RawTable
from itemix.options import TableOptions
from itemix.settings import validate_options

EXTRAPOLATION_FACTOR = 3.0  # times the training rows' extent; a row beyond that is another kind of case


@dataclass(frozen=True)
class TableLayout:
    """The training table's columns and parse options, so that new rows are read alike."""

    id: str | None
    outcome: str
    outcome_coding: dict[str, float] | None
    treatment: str
    treatment_coding: dict[str, float]
    has_other_arms: bool  # whether two arms were picked from several
    measurements: list[str]
    event_indicator: str | None
    horizon: float | None
    decimal: str | None
    missing_codes: list[str]


@dataclass(frozen=True)
class TablePredictor(ABC):
    """What the saved models of every format version have in common."""

    layout: TableLayout
    benefit: BenefitDefinition

    def predict(self, table: Any, **options: Any) -> pd.DataFrame:
        """Predict the columns of individuals.csv for new rows.

        Parameters
        ----------
        table : DataFrame or path
            It needs the covariates and measurements. A row that also has the outcome and the treatment
            gets results that are conditional on them.
        **options
            `sheet`, `encoding`, `separator`, `decimal` and `missing`, as for the command.

        Returns
        -------
        DataFrame
            One row for each of the table's. It is NaN for a row that is outside common support, far
            outside the training rows, or without any covariate.

        Raises
        ------
        InputError
            If a column is absent, a cell cannot be parsed, or a category is new.
        """
        layout = self.layout
        parsed = validate_options(TableOptions, options)
        parsed = parsed.model_copy(update={"missing": layout.missing_codes + parsed.missing})
        predictor_names = [*self.covariate_names, *layout.measurements]
        outcome_names = [layout.outcome, layout.treatment, *filter(None, [layout.event_indicator])]
        request = ColumnRequest(predictor_names, [*outcome_names, *filter(None, [layout.id])])
        raw_table = open_table(table, parsed, request, [layout.id], layout.decimal)
        y, t = np.full((2, len(raw_table)), np.nan)
        if all(name in raw_table.frame for name in outcome_names):
            y, t = self._parse_observations(raw_table)
        results = self._predict_table(raw_table, np.where(np.isnan(t), np.nan, y), t == 1)
        if predictor_names:
            results[np.all([self._find_empty_cells(raw_table, name) for name in predictor_names], axis=0)] = (
                np.nan
            )
        return insert_ids(get_ids(raw_table, layout.id), results)

    @property
    @abstractmethod
    def covariate_names(self) -> list[str]: ...

    @abstractmethod
    def check_consistency(self) -> None:
        """Predict for one row, which raises an error if the parameters do not fit together."""

    @abstractmethod
    def _predict_table(self, table: RawTable, y: Array, t: Array) -> pd.DataFrame: ...

    def _find_empty_cells(self, table: RawTable, name: str) -> Array:
        return table.get_missing_mask(name)

    def _parse_observations(self, table: RawTable) -> tuple[Array, Array]:
        """Return the outcome and the arm, each NaN where it is unknown."""
        layout = self.layout
        coding = layout.outcome_coding
        y = table.encode_levels(layout.outcome, coding) if coding else table.parse_numbers(layout.outcome)
        t = table.encode_levels(
            layout.treatment, layout.treatment_coding, np.nan if layout.has_other_arms else None
        )
        if layout.event_indicator is not None and layout.horizon is not None:
            is_censored = find_censored_rows(table, layout.outcome, layout.event_indicator, layout.horizon)
            y = np.where(is_censored, np.nan, np.minimum(y, layout.horizon))
        return y, t


@dataclass(frozen=True)
class SavedModel(TablePredictor):
    """All that is needed to predict for new rows, and nothing that rests on a few of the old."""

    encoding: Encoding
    models: list[FittedModel]  # one, or one for each identifying assumption that the data leave open
    column_extents: Array  # of each column of z, rounded up to a power of two
    policy: PolicyTree | None

    @property
    def covariate_names(self) -> list[str]:
        return self.encoding.names

    def predict_inputs(
        self, inputs: PredictionInputs, y: Array, table: RawTable | None = None
    ) -> pd.DataFrame:
        """Return the results of encoded rows. With their `table`, a warning names any extrapolation."""
        results = predict_individuals(self.models, self.benefit, inputs, y)
        features = self.models[0].features
        treat = np.nan if self.policy is None else self.policy.predict(features.impute_features(inputs))
        results["treat"] = np.where(results.effect.isna(), np.nan, treat)
        names = features.standardizer.get_output_names(self.encoding.source_names + self.layout.measurements)
        for name, z, extent in zip(names, features.transform(inputs)[0], self.column_extents, strict=True):
            if (is_extrapolated := np.abs(z) > EXTRAPOLATION_FACTOR * extent).any():
                results[is_extrapolated] = np.nan
                if table is not None:
                    problem = "that is far outside the training rows, so its results are empty."
                    log.warning(table.make_cell_error(name, is_extrapolated, problem))
        return results

    def check_consistency(self) -> None:
        x, m = np.zeros((1, len(self.encoding.labels))), np.zeros((1, len(self.layout.measurements)))
        inputs = PredictionInputs(x, m, np.ones(1, bool))
        self.predict_inputs(inputs, np.zeros(1))
        if not all(np.isfinite(model.predict(inputs).effect).all() for model in self.models):
            raise ValueError("it gives no finite effect")

    def _predict_table(self, table: RawTable, y: Array, t: Array) -> pd.DataFrame:
        inputs = PredictionInputs(
            self.encoding.transform(table), parse_measurements(table, self.layout.measurements), t
        )
        return self.predict_inputs(inputs, y, table)

    def _find_empty_cells(self, table: RawTable, name: str) -> Array:
        """Return the missing cells, but not those that spell a category's level NA."""
        is_missing = table.get_missing_mask(name)
        if any(term.name == name and "NA" in getattr(term, "levels", ()) for term in self.encoding.terms):
            return is_missing & (table.get_texts(name).str.strip() != "NA").to_numpy(bool)
        return is_missing


def insert_ids(ids: pd.Series, results: pd.DataFrame) -> pd.DataFrame:
    """Return the results with the ids as their first column."""
    results.insert(0, f"id_{ids.name}" if ids.name in results else str(ids.name), ids.array)
    return results
