"""The verdicts detect errors in the published tables that would change their meaning."""

from functools import cache

import pandas as pd
import pytest

from itemix.replication.verdicts import numbers
from itemix.replication.verdicts.rules import CONSISTENT, NOT_COMPARABLE, OUTSIDE
from itemix.replication.wang.algorithm_2 import run_gmr_em
from itemix.replication.wang.algorithm_3 import run_gmlr_em
from itemix.replication.wang.algorithm_4 import pre_post_em
from itemix.replication.wang.as_printed import fit_replication

ALGORITHMS = {"gmr": run_gmr_em, "gmlr": run_gmlr_em, "gmlr_uc": pre_post_em}
RUN_COUNT = 40  # the fewest whose range comes from quantiles, as in the report
OTHER_COMPONENT = {"parallel": "concurrent", "concurrent": "parallel"}


@pytest.fixture(scope="module")
def get_runs(config):
    @cache
    def fit_replications(model):
        """Return the estimates of the thesis's algorithm for `model` on RUN_COUNT replications."""
        design = getattr(config.designs, model)
        return pd.concat(
            fit_replication(ALGORITHMS[model], model, index, design, 2, config.as_printed, 99).assign(
                sample=index
            )
            for index in range(RUN_COUNT)
        ).reset_index(drop=True)

    return fit_replications


def replace_values(table, values):
    """Return the published `table` with `values` in place of its own."""
    return table.model_copy(update={"values": table.values | values})


def swap_components(table, keys):
    """Return the published `table` with each of `keys` taken from the other component."""
    other_keys = {key: f"{OTHER_COMPONENT[key.partition('/')[0]]}/{key.partition('/')[2]}" for key in keys}
    return replace_values(table, {key: table.values[other_key] for key, other_key in other_keys.items()})


def get_verdicts(evaluations):
    """Return the verdict of each of `evaluations`, by quantity."""
    return {evaluation.quantity: evaluation.verdict for evaluation in evaluations}


def evaluate_as_printed(table, runs):
    """Return the verdicts on the published `table` against all the `runs`, by quantity."""
    return get_verdicts(numbers.evaluate_parameters(table, runs, numbers.AS_PRINTED))


def test_table_2_2_fails_with_its_components_swapped(config, get_runs):
    table = config.published["table_2_2"]
    before = evaluate_as_printed(table, get_runs("gmr"))
    after = evaluate_as_printed(swap_components(table, table.values), get_runs("gmr"))
    for component in OTHER_COMPONENT:
        key = f"{component}/covariance/x1/x2"
        assert (before[key], after[key]) == (CONSISTENT, OUTSIDE)


def test_table_2_4_fails_with_a_slope_off_by_a_third(config, get_runs):
    table, key = config.published["table_2_4"], "parallel/control/slope/x2"
    before = evaluate_as_printed(table, get_runs("gmlr"))
    after = evaluate_as_printed(replace_values(table, {key: table.values[key] * 4 / 3}), get_runs("gmlr"))
    assert before[key] == CONSISTENT
    assert after == before | {key: OUTSIDE}


def test_table_3_2_fails_with_its_treated_regressions_swapped(config, get_runs):
    table = config.published["table_3_2"]
    swapped = swap_components(table, [key for key in table.values if "/treated/" in key])
    before, after = (
        get_verdicts(numbers.evaluate_paired_runs(version, get_runs("gmlr_uc")))
        for version in (table, swapped)
    )
    slopes = [key for key in table.values if "/treated/slope/" in key]
    assert [(before[key], after[key]) for key in slopes] == [(CONSISTENT, OUTSIDE)] * 4


def test_an_unidentified_value_is_judged_only_against_the_papers_procedure(config, get_runs):
    as_printed, mle = (
        pd.DataFrame(numbers.evaluate_parameters(config.published["table_2_2"], get_runs("gmr"), procedure))
        .set_index("quantity")
        .loc["parallel/covariance/y0/y1"]
        for procedure in (numbers.AS_PRINTED, numbers.MAXIMUM_LIKELIHOOD)
    )
    assert not as_printed.identified
    assert as_printed.low < as_printed.published < as_printed.high
    assert mle.verdict == "not identified"
    assert pd.isna(mle.reproduced)


def test_a_table_is_not_judged_against_another_design(config, get_runs):
    table = config.published["table_2_4"].model_copy(update={"comparable": False})
    assert set(evaluate_as_printed(table, get_runs("gmlr")).values()) == {NOT_COMPARABLE}
