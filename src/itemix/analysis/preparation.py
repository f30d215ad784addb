"""From the eligible rows of a table to the Dataset that is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from itemix.analysis.disclosure import top_code
from itemix.analysis.table import EligibleRows, log
from itemix.arrays import Array
from itemix.data.containers import FeatureEncoder
from itemix.data.dataset import Dataset
from itemix.data.encoding import REMEDY, Encoding, list_numeric_columns
from itemix.data.prediction_inputs import PredictionInputs
from itemix.data.validation import check_outcome_varies
from itemix.errors import InputError
from itemix.io.missing_codes import reject_missing_codes
from itemix.io.raw_table import RawTable
from itemix.options import ColumnRoles, StudyOptions


@dataclass(frozen=True)
class PreparedData:
    """The dataset, in which extreme values are top-coded, and the same rows as they were recorded."""

    dataset: Dataset
    inputs: PredictionInputs
    outcomes: Array  # NaN where missing or censored
    top_coded_columns: list[str]


def prepare_dataset(
    eligible: EligibleRows, options: ColumnRoles, measurement_names: Sequence[str] = ()
) -> PreparedData:
    """Encode the covariates and measurements, with disclosure control."""
    table, people = eligible.table, eligible.people
    numeric_names = list_numeric_columns(table, options.covariates, options.categorical)
    recorded = {name: table.parse_numbers(name, REMEDY) for name in numeric_names}
    recorded |= {name: table.parse_numbers(name) for name in measurement_names}
    reject_missing_codes(table, recorded, options.missing)
    changed = {}
    for name, values in () if options.keep_extremes else recorded.items():
        if (capped := _top_code_column(table, name, values, people)) is not None:
            changed[name] = capped
    protected_table = replace(table, frame=table.frame.assign(**changed)) if changed else table

    person_index = np.arange(len(table)) if people is None else people
    counted_people = np.where(eligible.has_outcome, person_index, -1)
    counts_every_row = people is None and eligible.has_outcome.all()
    encoding = Encoding.fit(
        protected_table,
        options.covariates,
        options.categorical,
        people=None if counts_every_row else counted_people,
    )
    m = parse_measurements(protected_table, measurement_names)
    # The capped part of each column is still adjusted for, and never saved.
    excesses = [np.nan_to_num(recorded[name] - capped) for name, capped in changed.items()]
    dataset = Dataset(
        y=eligible.outcome.values,
        t=eligible.t,
        x=encoding.transform(protected_table),
        m=m,
        adjustments=np.column_stack([encoding.encode_rare_levels(protected_table), *excesses]),
        covariates=FeatureEncoder("X", list(options.covariates), encoding),
        measurements=FeatureEncoder("M", list(measurement_names), Encoding.from_matrix(m, measurement_names)),
        weights=eligible.weights,
        clusters=eligible.clusters,
        strata=eligible.strata,
        people=people,
    )
    inputs = PredictionInputs(dataset.x, dataset.m, dataset.t)
    if changed:
        inputs = PredictionInputs(
            encoding.transform(table), parse_measurements(table, measurement_names), dataset.t
        )
    if isinstance(options, StudyOptions):
        dataset = _add_study_design(dataset, eligible, options)
    outcomes = np.where(dataset.is_observed, dataset.y, np.nan)
    check_outcome_varies(dataset.y[dataset.has_outcome])
    # A column that became constant plays no part in any result, so it needs no mention.
    top_coded_columns = [name for name, capped in changed.items() if np.nanmin(capped) < np.nanmax(capped)]
    if eligible.outcome.coding is None and dataset.horizon is None and not options.keep_extremes:
        capped = _top_code_column(table, options.outcome, dataset.y, people)
        if capped is not None:
            dataset = replace(dataset, y=capped)
            top_coded_columns.append(options.outcome)
    return PreparedData(dataset, inputs, outcomes, top_coded_columns)


def parse_measurements(table: RawTable, names: Sequence[str]) -> Array:
    """Return the (rows, measurements) matrix, with NaN where missing."""
    return np.column_stack([np.empty((len(table), 0)), *(table.parse_numbers(name) for name in names)])


def find_censored_rows(table: RawTable, time_name: str, event_name: str, horizon: float) -> Array:
    """Return the rows whose time was right-censored before the horizon."""
    time = table.parse_numbers(time_name)
    if (time < 0).any():
        raise table.make_cell_error(time_name, time < 0, "a time cannot be negative.")
    events = table.parse_numbers(event_name, "It must be 1 or 0.")
    if (is_invalid := ~np.isin(events, (0, 1)) & ~np.isnan(time)).any():
        problem = "it must be 1 where the event was observed, and 0 where the time was censored."
        raise table.make_cell_error(event_name, is_invalid, problem)
    return (events == 0) & (time < horizon)


def _top_code_column(table: RawTable, name: str, values: Array, people: Array | None) -> Array | None:
    """Return the top-coded column, or None if nothing changes. Only the terminal is told the row."""
    if np.isnan(values).all():
        return None
    capped = top_code(values, people)
    if not (is_changed := np.abs(values - capped) > 0).any():
        return None
    if np.nanmin(capped) < np.nanmax(capped):
        log.warning(table.make_cell_error(name, is_changed, "that dominates the column, so it is top-coded."))
    return capped


def _add_study_design(dataset: Dataset, eligible: EligibleRows, options: StudyOptions) -> Dataset:
    """Return the dataset with any known propensity and censoring."""
    table = eligible.table
    if eligible.outcome.coding is not None and (options.threshold or options.horizon):
        raise InputError("--threshold and --horizon do not apply to an outcome with two values.")
    if isinstance(options.propensity, str):
        propensity = table.parse_numbers(options.propensity)
        if (is_invalid := ~((propensity > 0) & (propensity < 1))).any():
            raise table.make_cell_error(
                options.propensity, is_invalid, "a propensity must lie strictly between 0 and 1."
            )
        dataset = replace(dataset, known_propensity=propensity)
    elif options.propensity is not None:
        dataset = replace(dataset, known_propensity=np.full(len(dataset), options.propensity))
    if options.observed is None or options.horizon is None:
        return dataset
    is_censored = find_censored_rows(table, options.outcome, options.observed, options.horizon)
    return replace(
        dataset, y=np.minimum(dataset.y, options.horizon), is_censored=is_censored, horizon=options.horizon
    )
