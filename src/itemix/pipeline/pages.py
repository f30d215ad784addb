"""Assembles finished tables and figures, with their provenance, into an HTML page and a LaTeX appendix."""

import hashlib
import json
import platform
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from itemix.pipeline.defaults import load_reference_config
from itemix.pipeline.paper_job import format_design_notice
from itemix.pipeline.provenance import RECORDS_DIRECTORY, Record, Step
from itemix.report import latex
from itemix.report.graph import render_rule_graph
from itemix.report.pages import Exhibit, Part, Point, Provenance, Section, render_page

LIBRARIES = ("snakemake", "numpy", "scipy", "pandas", "scikit-learn", "econml", "stochtree", "matplotlib")
PUBLISHED_TITLE = re.compile(r"(Table|Figure) [\d.]+|Colombia table")  # these are listed in the contents
MAX_CHANGES_IN_NOTICE = 6  # keeps the notice to one sentence; the table at the end lists them all


@dataclass(frozen=True)
class RenderedReport:
    """A report in both formats, and the tables that summarise it, by output name."""

    html: str
    latex: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


class ReportBuilder:
    """Builds a report of the exhibits whose records are among `files`, in that order.

    `record` is the provenance of the whole report, and `reference_paths` the files of the reference config.
    """

    def __init__(self, record: Record, files: list[str], reference_paths: list[str]):
        record_paths = [path for path in map(Path, files) if path.parent.name == RECORDS_DIRECTORY]
        self._results_directory = record_paths[0].parents[1]
        self._steps = record.steps
        self._settings = record.settings
        self._records = {path.stem: Record.from_json(path.read_bytes()) for path in record_paths}
        self._figure_names = {path.stem for path in map(Path, files) if path.suffix == ".png"}
        self._reference_config = load_reference_config(reference_paths)
        self._changes = record.find_changes(self._reference_config)

    def render_report(
        self,
        title: str,
        notices: Sequence[str] = (),
        summary: Sequence[str | list[Point]] = (),
        overrides: dict[str, list[Part]] | None = None,
        back_matter: Sequence[Section] = (),
    ) -> RenderedReport:
        """Return the report. `overrides` maps an exhibit's name to the parts that replace it on the page."""
        notices = [*self._format_change_notices(), *notices]
        parts_by_section: dict[str, list[Part]] = {}
        latex_entries = []
        for name, record in self._records.items():
            section = record.caption["section"]
            exhibits = list(self.load_exhibits(name))
            parts = (overrides or {}).get(name, exhibits)
            parts_by_section.setdefault(section, []).extend(parts)
            if any(isinstance(part, Exhibit) for part in parts):
                latex_entries += [_build_latex_entry(exhibit, section) for exhibit in exhibits]
        sections = [Section(heading, parts) for heading, parts in parts_by_section.items()]
        sections += [self._build_provenance_section(), *back_matter]
        html = render_page(title, notices, summary, sections, pin_contents=True)
        paragraphs = [*notices, *(part for part in summary if isinstance(part, str))]
        return RenderedReport(html, latex.render_document(title, paragraphs, latex_entries))

    def load_exhibits(self, name: str) -> Iterator[Exhibit]:
        """Yield the figure `name`, or the table `name` and any version of it in the paper's layout."""
        record = self._records[name]
        caption = record.caption
        published_title = PUBLISHED_TITLE.match(caption["title"])
        short_title = published_title[0] if published_title else ""
        if name in self._figure_names:
            downloads = self._read_files(f"figures/{name}", ("png", "pdf"))
            yield Exhibit(
                caption["title"],
                caption["text"],
                png=downloads[f"{name}.png"],
                phone_png=(self._results_directory / f"figures/phone/{name}.png").read_bytes(),
                alt=caption["alt"],
                anchor=name,
                notice=format_design_notice(record.find_changes(self._reference_config)),
                short_title=short_title,
                provenance=self._build_provenance(name, downloads),
            )
            return
        layouts = [(name, caption["title"], caption["text"])]
        if caption["shape"]:
            layouts.append((f"{name}_paper", f"{caption['title']}, in the paper's shape", caption["shape"]))
        for stem, title, text in layouts:
            downloads = self._read_files(f"tables/{stem}", ("csv", "tex"))
            yield Exhibit(
                title,
                text,
                pd.read_csv(BytesIO(downloads[f"{stem}.csv"]), dtype=str, keep_default_na=False),
                anchor=stem,
                notice=caption.get("notice", ""),
                short_title=short_title if stem == name else "",
                provenance=self._build_provenance(name, downloads),
            )

    def _read_files(self, stem: str, suffixes: Sequence[str]) -> dict[str, bytes]:
        """Return the content of the result `stem` with each of `suffixes`, by file name."""
        paths = [self._results_directory / f"{stem}.{suffix}" for suffix in suffixes]
        return {path.name: path.read_bytes() for path in paths}

    def _build_provenance(self, name: str, downloads: dict[str, bytes]) -> Provenance:
        """Return the provenance of the exhibit `name`, with the checksum of the first of its `downloads`."""
        record = self._records[name]
        changes = record.find_changes(self._reference_config)
        file_name, content = next(iter(downloads.items()))
        facts = {f"Rule {step.rule}": _format_step(step) for step in record.steps} | {
            "Seed": str(record.settings.get("seed", "")),
            "Config keys": ", ".join(sorted({".".join(key.split(".")[:2]) for key in record.settings})),
            "Changed settings": ", ".join(changes),
            f"SHA-256 of {file_name}": hashlib.sha256(content).hexdigest(),
        }
        return Provenance(
            command=self._format_command(name, changes),
            function=", ".join(map(_format_function, record.steps[-1].functions)),
            graph=render_rule_graph({step.rule: step.after for step in record.steps}, set(self._records)),
            facts={label: fact for label, fact in facts.items() if fact},
            downloads=downloads,
        )

    def tabulate_sources(self) -> pd.DataFrame:
        """Return each exhibit's rule and function, and the functions that produced its inputs."""
        sources = []
        for name, record in self._records.items():
            *upstream_steps, last_step = record.steps
            input_functions = [step.functions[0] for step in upstream_steps if step.rule in last_step.after]
            title = record.caption["title"].partition(":")[0]
            sources.append(
                (title, name, _join_functions(last_step.functions), _join_functions(input_functions))
            )
        return pd.DataFrame(sources, columns=["Exhibit", "Rule", "Its function", "Its inputs come from"])

    def _format_command(self, rule: str, changes: dict[str, tuple[Any, Any]]) -> str:
        """Return the shell command that rebuilds `rule` with `changes` to the config."""
        is_named_run = self._results_directory.parent.name == "runs"
        config: dict[str, Any] = {"run": self._results_directory.name} if is_named_run else {}
        for key, (_, value) in changes.items():
            *parent_keys, last_key = key.split(".")
            section = config
            for parent_key in parent_keys:
                section = section.setdefault(parent_key, {})
            section[last_key] = value
        options = [f"{key}={_format_value(value)}" for key, value in config.items()]
        return shlex.join(["snakemake", rule, "--cores", "2", *(["--config", *options] if options else [])])

    def _format_change_notices(self) -> list[str]:
        """Return one notice of the settings that differ from the default, or none."""
        if not self._changes:
            return []
        descriptions = [
            f"{key} is {_format_value(actual)} (default: {_format_value(default)})"
            for key, (default, actual) in self._changes.items()
        ]
        omitted_count = len(descriptions) - MAX_CHANGES_IN_NOTICE
        if omitted_count > 0:
            descriptions[MAX_CHANGES_IN_NOTICE:] = [f"and {omitted_count} more"]
        return [f"This run differs from the default config: {'; '.join(descriptions)}."]

    def _build_provenance_section(self) -> Section:
        """Return the section with the changed settings, the seed, the software and the data's checksums."""
        facts = [("Seed", str(self._settings.get("seed", "not used")))]
        facts += dict.fromkeys(("itemix", f"{step.version}, commit {step.commit}") for step in self._steps)
        facts += [("Python", platform.python_version()), *((name, version(name)) for name in LIBRARIES)]
        facts += [
            (f"SHA-256 of {name}", hashlib.sha256(path.read_bytes()).hexdigest())
            for name in self._reference_config["public_data"]
            if (path := self._results_directory / "data" / name).is_file()
        ]
        caption = (
            "Each data set and start draws from a random stream set by the seed, its study and its index."
            " Below each table and figure are its command, its function and its own graph of rules."
        )
        parts = [Exhibit("Seed, software and data", caption, pd.DataFrame(facts, columns=["Item", "Value"]))]
        if self._changes:
            changes = [(key, *map(_format_value, values)) for key, values in self._changes.items()]
            table = pd.DataFrame(changes, columns=["Key", "Default", "This run"])
            parts.insert(0, Exhibit("Settings that differ from the default", "", table, anchor="settings"))
        return Section("How this was made", parts)


def build_study_page(record: Record, title: str, exhibits: list[str], defaults: list[str]) -> RenderedReport:
    """Return the report of a further study, from the files of its `exhibits`."""
    return ReportBuilder(record, exhibits, defaults).render_report(title)


def _build_latex_entry(exhibit: Exhibit, section: str) -> latex.Entry:
    """Return the appendix entry of `exhibit`, under `section`."""
    is_figure = exhibit.png is not None
    directory = "figures" if is_figure else "tables"
    return latex.Entry(
        f"{directory}/{exhibit.anchor}", section, exhibit.title, exhibit.caption, is_figure, exhibit.notice
    )


def _format_function(name: str) -> str:
    """Return the qualified function `name` as its own name and its file."""
    module, _, function = name.rpartition(".")
    return f"{function} in src/{module.replace('.', '/')}.py"


def _format_step(step: Step) -> str:
    """Return the functions, script and code hash of `step`."""
    return "; ".join(
        [*map(_format_function, step.functions), f"script {step.script}", f"code hash {step.code}"]
    )


def _join_functions(names: list[str]) -> str:
    """Return the distinct `names`, separated by commas and without the package prefix."""
    return ", ".join(dict.fromkeys(names)).replace("itemix.", "")


def _format_value(value: Any) -> str:
    """Return a config `value` as unquoted JSON, or "not set" for None."""
    return "not set" if value is None else json.dumps(value, ensure_ascii=False).strip('"')
