"""The rows of a user's table that can be used, and the columns that every analysis takes from them."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from itemix.arrays import Array
from itemix.data.containers import factorize_labels
from itemix.data.dataset import renumber_labels
from itemix.data.encoding import MIN_CELL_SIZE
from itemix.errors import InputError
from itemix.io.headers import ColumnRequest
from itemix.io.missing_codes import NO_CODES, get_missing_codes, reject_missing_codes
from itemix.io.raw_table import ARM_CODES, RawTable
from itemix.io.reader import read_table
from itemix.options import ColumnRoles, TableOptions
from itemix.results import ArmCount, TableSummary

MIN_ARM_SIZE = 10  # people with an outcome; with fewer, an arm's mean would also disclose them
MIN_ORDINAL_SHARE = 0.02  # of the rows; a rarer third value in a text outcome is probably a typing error
log = logging.getLogger("itemix")


@dataclass(frozen=True)
class Outcome:
    values: Array  # NaN where it is missing
    coding: dict[str, float] | None  # for a binary outcome, each level as 0 or 1
    event: str | None = None  # the level that counts as 1, as the table spells it


@dataclass(frozen=True)
class EligibleRows:
    """The rows with a positive weight and with an arm, a cluster and a stratum, where those are named."""

    table: RawTable
    ids: pd.Series
    outcome: Outcome
    t: Array
    arm_coding: dict[str, float]  # each level of the treatment as 0 or 1
    weights: Array | None
    clusters: Array | None
    strata: Array | None
    people: Array | None  # where an id repeats
    summary: TableSummary

    @property
    def has_outcome(self) -> Array:
        return ~np.isnan(self.outcome.values)


def get_source_name(source: Any) -> str | None:
    """Return a file's name without its extension, or None for a frame."""
    return Path(source).stem if isinstance(source, str | os.PathLike) else None


def open_table(
    source: Any,
    options: TableOptions,
    request: ColumnRequest,
    label_columns: Sequence[str | None],
    default_decimal: str | None = None,
) -> RawTable:
    """Read the requested columns. `label_columns` are never parsed as numbers or as missing-value codes."""
    log.info("Reading the table")
    frame = read_table(source, request, options.sheet, options.encoding, options.separator)
    codes = {
        str(name): [code for code in get_missing_codes(str(name), options.missing) if code != NO_CODES]
        for name in frame
        if name not in label_columns
    }
    return RawTable.from_frame(frame, options.decimal, default_decimal, codes, label_columns)


def get_ids(table: RawTable, name: str | None) -> pd.Series:
    """Return the id column or, without one, each row's number among the rows of data."""
    if name is not None and name in table.frame:
        return table.get_texts(name).str.strip().reset_index(drop=True)
    return pd.Series(np.arange(1, len(table) + 1), name="row")


def read_eligible_rows(
    source: Any,
    options: ColumnRoles,
    analysis_name: str,
    treatment: str | None,
    other_columns: Sequence[str] = (),
    strata_name: str | None = None,
) -> EligibleRows:
    """Read the table, drop and count the rows that cannot be used, and parse the outcome and the design."""
    label_columns = [options.id, options.cluster, strata_name]
    names = [*options.list_model_columns(), *label_columns, options.sample_weight, *other_columns]
    request = ColumnRequest(list(dict.fromkeys(name for name in names if name is not None)))
    table = open_table(source, options, request, label_columns)
    ids = get_ids(table, options.id)
    if options.sample_weight is not None:
        has_weight = table.parse_numbers(options.sample_weight) != 0
        if not has_weight.any():
            raise InputError(f"Column {options.sample_weight!r} gives every row a weight of zero.")
        table, ids = table.select_rows(has_weight), ids[has_weight]

    arms, arm_coding = np.zeros(len(table)), dict[str, float]()
    if treatment is not None:
        arms, arm_coding = table.parse_binary(treatment, options.treated, "--treated", options.control)
    people = _identify_people(table, options.id, ~np.isnan(arms))
    clusters = people if options.cluster is None else factorize_labels(table, options.cluster)
    strata = None if strata_name is None else factorize_labels(table, strata_name)
    is_eligible = ~np.isnan(arms)
    for labels in (clusters, strata):
        is_eligible &= True if labels is None else labels >= 0
    is_used = is_eligible & ~table.get_missing_mask(options.outcome)
    arm_counts = _count_arms(arms, is_used, people, treatment is not None, options.control is not None)

    table = table.select_rows(is_eligible)
    t = (arms[is_eligible] == 1).astype(int)
    clusters, strata, people = (
        None if labels is None else renumber_labels(labels[is_eligible])
        for labels in (clusters, strata, people)
    )
    outcome = _parse_outcome(table, options)
    summary = TableSummary(
        analysis=analysis_name,
        itemix_version=version("itemix"),
        source=get_source_name(source),
        options=options,
        n_used=int(is_used.sum()),
        n_dropped=int((~is_used).sum()),
        rows=arm_counts,
        treated=treatment and _get_spelling(table, treatment, int(t.argmax())),
        event=outcome.event,
        clustered_by=None if clusters is None else options.cluster or options.id,
    )
    weights = _parse_weights(table, options.sample_weight)
    ids = ids[is_eligible].reset_index(drop=True)
    return EligibleRows(table, ids, outcome, t, arm_coding, weights, clusters, strata, people, summary)


def _count_arms(
    arms: Array, is_used: Array, people: Array | None, has_treatment: bool, has_other_arms: bool
) -> list[ArmCount]:
    """Count each arm's used and dropped rows. Raise InputError if an arm has too few people."""
    masks = {"Control": arms == 0, "Treated": arms == 1} if has_treatment else {"All": arms == 0}
    for name, row_mask in masks.items():
        size = (row_mask & is_used).sum() if people is None else len(np.unique(people[row_mask & is_used]))
        if size < MIN_ARM_SIZE:
            subject = f"The {name.lower()} arm" if has_treatment else "The table"
            unit_name = "rows" if people is None else "people"
            raise InputError(
                f"{subject} has too few {unit_name} with an outcome: {size}, where at least {MIN_ARM_SIZE}"
                " are needed."
            )
    if has_treatment:
        masks["Another arm, or not recorded" if has_other_arms else "Not recorded"] = np.isnan(arms)
    return [
        ArmCount(name, int((mask & is_used).sum()), int((mask & ~is_used).sum()))
        for name, mask in masks.items()
    ]


def _get_spelling(table: RawTable, name: str, row_index: int) -> str:
    return str(table.select_rows(np.arange(len(table)) == row_index).get_texts(name).iloc[0]).strip()


def _parse_outcome(table: RawTable, options: ColumnRoles) -> Outcome:
    """Return a numeric outcome's values, or a binary outcome's with its coding."""
    name, event = options.outcome, options.event
    if table.has_dates(name):
        raise InputError(
            f"The outcome {name!r} holds dates. Turn them into a number, such as the days that passed."
        )
    if table.is_numeric(name) or (name in table.value_labels and table.frame[name].nunique() > 2):
        values = table.parse_numbers(name)
        reject_missing_codes(table, {name: values}, options.missing)
        minimum, maximum = np.nanmin(values), np.nanmax(values)
        if minimum == maximum:
            raise InputError(f"The outcome {name!r} is constant, so the treatment can have no effect on it.")
        if ((minimum < values) & (values < maximum)).any():
            if event is not None:
                raise InputError(f"--event is for an outcome with two values, and {name!r} has more.")
            return Outcome(values, None)
        is_code = minimum.is_integer() and maximum - minimum == 1  # as 0/1 and 1/2 are, and no person's value
        if (
            not is_code
            and (count := min((values == minimum).sum(), (values == maximum).sum())) < MIN_CELL_SIZE
        ):
            raise InputError(
                f"The outcome {name!r} is the same in all but {count} rows, too few to learn from."
            )
        event = event or _get_spelling(table, name, int(np.nanargmax(values)))
    else:
        _reject_ordinal_text(table, name)
    values, coding = table.parse_binary(name, event, "--event")
    return Outcome(values, coding, _get_spelling(table, name, int(np.nanargmax(values))))


def _reject_ordinal_text(table: RawTable, name: str) -> None:
    """Raise InputError if a text outcome has several common values, whose order only the user knows."""
    shares = pd.Series(table.get_levels(name)).value_counts(normalize=True).drop("", errors="ignore")
    levels = [str(level) for level in shares.index[shares >= MIN_ORDINAL_SHARE]]
    if len(levels) > 2 and not set(levels) <= set(ARM_CODES):
        raise InputError(
            f"The outcome {name!r} holds {', '.join(map(repr, levels[:10]))}, whose order is unknown. Give"
            f" the order by recoding them as the numbers 1 to {len(levels)}, or merge them into two values."
        )


def _parse_weights(table: RawTable, name: str | None) -> Array | None:
    if name is None:
        return None
    weights = table.parse_numbers(name)
    if (is_invalid := ~(weights > 0)).any():
        raise table.make_cell_error(name, is_invalid, "each row needs a weight of zero or more.")
    return weights


def _identify_people(table: RawTable, id_name: str | None, in_arms: Array) -> Array | None:
    """Return each row's person if an id repeats within the arms. A row without an id is a person."""
    if id_name is None:
        return None
    people = pd.factorize(table.get_texts(id_name).str.strip().mask(table.get_missing_mask(id_name)))[0]
    if np.bincount(people[in_arms & (people >= 0)]).max(initial=0) < 2:
        return None
    return np.where(people < 0, people.max() + np.cumsum(people < 0), people)
