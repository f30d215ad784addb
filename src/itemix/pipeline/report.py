"""The report on the two papers. Every number in its prose comes from the results."""

from dataclasses import replace

import pandas as pd

from itemix.pipeline.pages import RenderedReport, ReportBuilder
from itemix.pipeline.provenance import Record
from itemix.replication.verdicts.numbers import PRIMARY_PROCEDURES
from itemix.replication.verdicts.rules import MIN_RUNS_FOR_QUANTILES, OUTSIDE, TESTED_VERDICTS
from itemix.replication.verdicts.summary import TABLES_BY_MODEL, select_verdicts
from itemix.report.labels import LABELS
from itemix.report.pages import Part, Point, Section
from itemix.report.papers import INTRODUCTION, REFERENCES, TITLE

PARAMETER_TABLES = [item for items in TABLES_BY_MODEL.values() for item in items]
TABLES_WITH_LINKS = ("causes", "verdicts", "joint_tests")  # each row names a published item


def build_replication_report(
    record: Record,
    exhibits: list[str],
    defaults: list[str],
    verdicts: pd.DataFrame,
    claims: pd.DataFrame,
    joint_tests: pd.DataFrame,
    missing_data_notice: str,
) -> RenderedReport:
    """Return the report of `exhibits`, which opens with the `verdicts` and the main findings."""
    builder = ReportBuilder(record, exhibits, defaults)
    notices = [missing_data_notice] if missing_data_notice else []
    replication_count = record.settings["replications.mixtures.count"]
    primary_verdicts = select_verdicts(verdicts, PRIMARY_PROCEDURES)
    findings = []
    overrides: dict[str, list[Part]]
    if replication_count < MIN_RUNS_FOR_QUANTILES:
        headline = "This run shows only that the workflow runs."
        notices.append(
            f"This run is too small for verdicts: replications.mixtures.count is {replication_count}, and"
            f" a range needs {MIN_RUNS_FOR_QUANTILES}."
        )
        overrides = {name: [] for name in TABLES_WITH_LINKS}
        overrides["overview"] = overrides["claims"] = [notices[-1]]
    else:
        headline = _format_headline(primary_verdicts)
        findings = [
            *_summarise_estimates(primary_verdicts),
            *_summarise_joint_tests(joint_tests),
            *_list_findings(claims),
        ]
        links = {LABELS[item]: item for item in primary_verdicts["item"]}
        links[LABELS["table_3_2_paired"]] = "table_3_2"
        overrides = {
            name: [replace(exhibit, links=links) for exhibit in builder.load_exhibits(name)]
            for name in TABLES_WITH_LINKS
        }
        overrides["verdicts"].insert(0, findings)
        (claims_exhibit,) = builder.load_exhibits("claims")
        overrides["claims"] = [replace(claims_exhibit, table=None), _list_claims(claims)]
    references = Section("References", [[Point(*reference) for reference in REFERENCES]])
    report = builder.render_report(TITLE, notices, [headline, INTRODUCTION], overrides, [references])
    findings_table = pd.DataFrame(
        [(finding.statement, finding.detail) for finding in findings], columns=["Finding", "Evidence"]
    )
    return replace(report, tables={"findings": findings_table, "exhibits": builder.tabulate_sources()})


def _list_findings(claims: pd.DataFrame) -> list[Point]:
    """Return a list item for each of `claims` that has a headline finding."""
    return [
        Point(claim["finding"], claim["evidence"], link=claim["exhibit"])
        for claim in claims.to_dict("records")
        if claim["finding"]
    ]


def _list_claims(claims: pd.DataFrame) -> list[Point]:
    """Return a list item for each of `claims`, tagged with its verdict."""
    return [
        Point(
            claim["claim"],
            f"({claim['source']}.) {claim['evidence']}",
            claim["verdict"] + (", borderline" if claim["borderline"] else ""),
            claim["exhibit"],
            claim["criteria"],
        )
        for claim in claims.to_dict("records")
    ]


def _format_headline(verdicts: pd.DataFrame) -> str:
    """Return the counts of the `verdicts`, and of the unidentified values among them."""
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.verdict.value_counts().items())
    return (
        f"The verdicts on the {len(verdicts)} numbers of the two papers are: {counts}. Reproduced or not,"
        f" {(~verdicts.identified).sum()} of them are not identified."
    )


def _summarise_estimates(verdicts: pd.DataFrame) -> list[Point]:
    """Return a list item that counts the misses among the thesis's estimates in `verdicts`, if any."""
    estimates = verdicts[verdicts.verdict.isin(TESTED_VERDICTS) & verdicts["item"].isin(PARAMETER_TABLES)]
    statement = (
        f"Of the thesis's {len(estimates)} parameter estimates, {(estimates.verdict == OUTSIDE).sum()} lie"
        f" outside the range of its own algorithms, where chance would put {estimates['chance'].sum():.1f}."
    )
    return [Point(statement, _format_headline(verdicts), link="verdicts")] if len(estimates) else []


def _summarise_joint_tests(joint_tests: pd.DataFrame) -> list[Point]:
    """Return a list item that names the tables which fail their `joint_tests`, if any is tested."""
    tests = joint_tests[joint_tests.index.isin(PARAMETER_TABLES) & joint_tests.verdict.isin(TESTED_VERDICTS)]
    p_values = tests.p_value[tests.verdict == OUTSIDE]
    statement = f"Tested as a whole, {len(p_values)} of the thesis's {len(tests)} tables of estimates fail."
    detail = " ".join(f"{LABELS[str(item)]} has p = {p_value:.3f}." for item, p_value in p_values.items())
    return [Point(statement, detail, link="joint_tests")] if len(tests) else []
