"""Writes a result table in each of its formats."""

from pathlib import Path

import pandas as pd

from itemix.pipeline.jobs import Job
from itemix.report.labels import apply_labels
from itemix.report.latex import to_latex
from itemix.report.tables import escape_markdown, to_csv, to_markdown


def save_table(job: Job, table: pd.DataFrame, columns: list[str] | None = None) -> None:
    """Write `table` as Parquet, and its `columns` (default: all) as labelled CSV, Markdown and LaTeX."""
    job.save_parquet(table, "summary")
    selection = table if columns is None else table.reset_index(drop=True)[columns]
    caption = job.record.caption
    _write_text_formats(job, apply_labels(selection), "", caption["title"], caption["text"])


def save_paper_layout(job: Job, table: pd.DataFrame) -> None:
    """Write `table`, which is in the paper's layout, to the `paper_` outputs of `job`."""
    caption = job.record.caption
    _write_text_formats(job, table, "paper_", f"{caption['title']}, in the paper's shape", caption["shape"])


def add_notice(job: Job, notice: str) -> None:
    """Add `notice` to the warning shown with the table of `job` on the page, in Markdown and in LaTeX."""
    job.record.caption["notice"] = f"{job.record.caption.get('notice', '')} {notice}".strip()


def _write_text_formats(job: Job, table: pd.DataFrame, prefix: str, title: str, note: str) -> None:
    """Write `table` to the outputs csv, md and tex, whose names start with `prefix`."""
    name = Path(job.output[f"{prefix}tex"]).stem
    job.write_text(to_csv(table), f"{prefix}csv")
    notice = job.record.caption.get("notice", "")
    job.write_text(to_markdown(table) + (f"\n{escape_markdown(notice)}\n" if notice else ""), f"{prefix}md")
    job.write_text(to_latex(table, name, title, note, notice), f"{prefix}tex")
