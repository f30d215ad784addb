"""The verdicts on all published values: individually, counted by table, and jointly by run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from itemix.arrays import Array
from itemix.replication.published import PublishedTable
from itemix.replication.summaries import (
    CRITICAL_Z,
    TAIL_PROBABILITY,
    compute_rate_error,
    flag_successful_starts,
)
from itemix.replication.verdicts import numbers
from itemix.replication.verdicts.rules import (
    CONSISTENT,
    NOT_AVAILABLE,
    NOT_COMPARABLE,
    OUTSIDE,
    TESTED_VERDICTS,
    compute_joint_p_value,
)

# The thesis reports one run of each model, across these tables.
TABLES_BY_MODEL = {
    "gmr": ["table_2_1", "table_2_2"],
    "gmlr": ["table_2_4", "table_2_6"],
    "gmlr_uc": ["table_3_2", "table_3_3"],
}
JOINT_TEST_LEVEL = 2 * TAIL_PROBABILITY  # as for a single value
MIN_RUNS_FOR_JOINT_TEST = 20  # with fewer, the p-value cannot be below 5%


@dataclass(frozen=True)
class JointTest:
    """A test that several published values come from one run of the algorithm."""

    item: str
    numbers: int
    runs: int
    p_value: float
    verdict: str
    p_good: float  # against the runs with a successful start
    verdict_good: str
    p_failed: float  # against the other runs
    borderline: str  # the sets of runs whose p-value is within Monte Carlo error of JOINT_TEST_LEVEL


def evaluate_published_numbers(
    published: dict[str, PublishedTable],
    scores: pd.DataFrame,
    hidden: pd.DataFrame,
    colombia_facts: pd.DataFrame | None,
    colombia_starts: pd.DataFrame | None,
    **fits: pd.DataFrame,
) -> pd.DataFrame:
    """Return a verdict on each `published` value. `fits` has the keys MODEL_as_printed and MODEL_best."""
    evaluations = {
        item: numbers.evaluate_parameters(published[item], fits[f"{model}_as_printed"], numbers.AS_PRINTED)
        + numbers.evaluate_parameters(published[item], fits[f"{model}_best"], numbers.MAXIMUM_LIKELIHOOD)
        for model, items in TABLES_BY_MODEL.items()
        for item in items
    }
    evaluations["table_3_2"] += numbers.evaluate_paired_runs(
        published["table_3_2"], fits["gmlr_uc_as_printed"]
    )
    evaluations |= {
        "table_3_4": numbers.evaluate_comparison(published["table_3_4"], scores),
        "hvm_simulation": numbers.evaluate_simulation(published["hvm_simulation"], hidden),
        "hvm_colombia": numbers.evaluate_colombia(published["hvm_colombia"], colombia_facts, colombia_starts),
    }
    tables = {
        item: pd.DataFrame(records).set_index(["quantity", "procedure"])
        for item, records in evaluations.items()
    }
    return pd.concat(tables, names=["item"]).rename(columns={"false_positive_rate": "chance"})


def select_verdicts(verdicts: pd.DataFrame, procedures: list[str]) -> pd.DataFrame:
    """Return the `verdicts` under `procedures`, with the index as columns."""
    table = verdicts.reset_index()
    return table[table.procedure.isin(procedures)]


def list_reported_verdicts(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Return each value's primary verdict, and Table 3.2's against paired runs as a further `group`.

    The column `miss` numbers the values that are outside their range.
    """
    table = select_verdicts(verdicts, [*numbers.PRIMARY_PROCEDURES, numbers.CORRECTLY_PAIRED])
    is_outside = table.verdict == OUTSIDE
    return table.assign(
        group=table["item"].mask(table.procedure == numbers.CORRECTLY_PAIRED, table["item"] + "_paired"),
        miss=is_outside.cumsum().where(is_outside).astype("Int64"),
    )


def count_verdicts(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Return the reported `verdicts` counted by item, with the expected number of false positives."""
    table = list_reported_verdicts(verdicts)
    is_tested = table.verdict.isin(TESTED_VERDICTS)
    indicators = pd.DataFrame(
        {f"{verdict} count".replace(" ", "_"): table.verdict == verdict for verdict in TESTED_VERDICTS}
    ).assign(
        not_judged_count=~is_tested,
        by_chance=table["chance"] * is_tested,
        not_identified_count=~table.identified,
    )
    return indicators.groupby(table.group.rename("item"), sort=False).sum().round(1)


def run_joint_tests(published: dict[str, PublishedTable], **fits: pd.DataFrame) -> pd.DataFrame:
    """Return a joint test against `fits` for each `published` table, and one for all tables of each model."""
    tests = []
    for model, items in TABLES_BY_MODEL.items():
        runs = fits[f"{model}_as_printed"]
        estimates = runs[runs.identified].pivot(index="sample", columns="quantity", values="value").dropna()
        is_successful = (
            flag_successful_starts(runs, fits[f"{model}_best"]).reindex(estimates.index).to_numpy()
        )
        tests += [_run_joint_test(item, [published[item]], estimates, is_successful) for item in items]
        model_tables = [published[item] for item in items]
        tests.append(_run_joint_test(f"{model}_run", model_tables, estimates, is_successful))
    return pd.DataFrame(tests).set_index("item")


def _run_joint_test(
    item: str, tables: list[PublishedTable], estimates: pd.DataFrame, is_successful: Array
) -> JointTest:
    """Return the test of the values in `tables` against `estimates`, overall and by success of the start."""
    values = {
        key: table.values[key]
        for table in tables
        for key in numbers.list_free_quantities(table)
        if key in estimates
    }
    decimals = min(table.decimals for table in tables)
    is_comparable = all(table.comparable for table in tables)

    def compute_p_value(runs: pd.DataFrame) -> float:
        """Return the p-value against `runs`, or NaN if there is too little to test."""
        if len(runs) < MIN_RUNS_FOR_JOINT_TEST or not values or not is_comparable:
            return np.nan
        return compute_joint_p_value(np.array(list(values.values())), runs[list(values)].to_numpy(), decimals)

    p_value, p_good = compute_p_value(estimates), compute_p_value(estimates[is_successful])
    return JointTest(
        item=item,
        numbers=len(values),
        runs=len(estimates),
        p_value=p_value,
        verdict=_assign_joint_verdict(p_value) if is_comparable else NOT_COMPARABLE,
        p_good=p_good,
        verdict_good=_assign_joint_verdict(p_good) if is_comparable else NOT_COMPARABLE,
        p_failed=compute_p_value(estimates[~is_successful]),
        borderline=", ".join(
            label
            for label, p, run_count in (
                ("all runs", p_value, len(estimates)),
                ("good starts", p_good, is_successful.sum()),
            )
            if abs(p - JOINT_TEST_LEVEL) < CRITICAL_Z * compute_rate_error(p, run_count)
        ),
    )


def _assign_joint_verdict(p_value: float) -> str:
    """Return the verdict of a joint test with `p_value`."""
    if np.isnan(p_value):
        return NOT_AVAILABLE
    return OUTSIDE if p_value <= JOINT_TEST_LEVEL else CONSISTENT
