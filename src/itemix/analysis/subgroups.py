"""Average effects in the groups of each effect modifier, and by quintile of the predicted effect."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from itemix.arrays import Array
from itemix.data.encoding import MIN_CELL_SIZE, CategoricalTerm
from itemix.errors import InputError
from itemix.inference.conditions import make_thresholds
from itemix.inference.policy import OutOfFoldEffects
from itemix.inference.scores import Score
from itemix.io.raw_table import RawTable
from itemix.results import EffectModifier, Subgroup

MIN_ROWS_FOR_QUINTILES = 1500  # with fewer, tertiles are as fine as the noise allows
MAX_DISCRETE_VALUES = 6  # a column with so few gets a group for each
MAX_DESCRIBED_MODIFIERS = 8  # the rest are only named
QUINTILE_LABELS = ("lowest", "second", "middle", "fourth", "highest")


def summarize_modifiers(
    p_values: dict[str, float], table: RawTable, score: Score | None
) -> list[EffectModifier]:
    """Return each effect modifier with the average in its groups. Without a score, they are only named."""
    modifiers = []
    for rank, (name, p_value) in enumerate(p_values.items()):
        groups = []
        if score is not None and rank < MAX_DESCRIBED_MODIFIERS:
            groups = _estimate_subgroups(name, _list_groups(table, name, score), score)
        modifiers.append(EffectModifier(name, p_value, groups))
    return modifiers


def estimate_quintiles(score: Score, effects: OutOfFoldEffects) -> list[Subgroup]:
    """Return the average effect in each quintile of the out-of-fold prediction (GATES)."""
    quintiles = np.full(len(score.dataset), -1)
    quintiles[effects.row_index] = effects.compute_ranks() * len(QUINTILE_LABELS)
    groups = ((label, quintiles == index) for index, label in enumerate(QUINTILE_LABELS))
    return _estimate_subgroups("predicted effect", groups, score)


def _estimate_subgroups(name: str, groups: Iterable[tuple[str, Array]], score: Score) -> list[Subgroup]:
    """Return the average in each labelled mask that has MIN_CELL_SIZE observed people in each arm."""
    dataset, train = score.dataset, score.nuisance.plan.train
    subgroups = []
    for label, row_mask in groups:
        is_counted = row_mask & (score.design.arm_weights > 0)
        if all(
            train.count_people(is_counted & (dataset.arms == arm)) >= MIN_CELL_SIZE
            for arm in range(dataset.arm_count)
        ):
            with suppress(InputError):  # too few clusters, or too uneven weights, for an interval
                average = score.estimate_average(row_mask)
                row_count = int(np.count_nonzero(row_mask & dataset.has_outcome & (score.ipw_weights > 0)))
                subgroups.append(
                    Subgroup(name, label, row_count, average.estimate, average.low, average.high)
                )
    return subgroups


def _list_groups(table: RawTable, name: str, score: Score) -> Iterator[tuple[str, Array]]:
    """Yield a label and a mask for each level, each of a few values, or each quantile group of the target."""
    term = next((term for term in score.dataset.covariates.encoding.terms if term.name == name), None)
    if isinstance(term, CategoricalTerm):
        codes = term.encode_levels(table)
        yield from ((level or "missing", codes == term.levels.index(level)) for level in sorted(term.levels))
        return
    values = table.parse_numbers(name)
    target_values = values[~np.isnan(values) & (score.target_weights > 0) & score.nuisance.is_supported]
    if len(distinct := np.unique(target_values)) <= MAX_DISCRETE_VALUES:
        yield from ((f"{value:g}", values == value) for value in distinct)
    else:
        cuts = make_thresholds(target_values, 5 if len(target_values) >= MIN_ROWS_FOR_QUINTILES else 3)
        yield f"up to {cuts[0]:,.12g}", values <= cuts[0]
        for low, high in pairwise(cuts):
            yield f"{low:,.12g} to {high:,.12g}", (low < values) & (values <= high)
        yield f"over {cuts[-1]:,.12g}", values > cuts[-1]
    yield "missing", np.isnan(values)
