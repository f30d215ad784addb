"""Writes an experiment's performance measures in each of their formats."""

from pathlib import Path

import pandas as pd

from itemix.errors import InputError
from itemix.experiments.grids import format_value, make_slug
from itemix.experiments.performance import RATIOS, summarise_performance
from itemix.experiments.settings import ExperimentSettings
from itemix.pipeline.jobs import Job
from itemix.report.experiment import MCSE_NOTE, build_experiment_page, format_performance, get_measure_label
from itemix.report.figures.experiment import plot_measure
from itemix.report.figures.style import use_style, write_figure
from itemix.report.latex import to_latex
from itemix.report.tables import to_csv, to_markdown


def save_experiment(job: Job, name: str, results: pd.DataFrame, settings: ExperimentSettings) -> None:
    """Write the outputs of `job` from the `results` of every replication of the experiment `name`."""
    performance = summarise_performance(results, settings.reference)
    table = format_performance(performance)
    job.write_text(to_csv(table), "csv")
    job.write_text(to_markdown(table), "md")
    job.write_text(to_latex(table, name, f"Experiment {name}", MCSE_NOTE), "tex")
    job.save_parquet(results, "replications")
    figures = _write_figures(performance, settings.figures, Path(job.output.figures))
    page = build_experiment_page(name, performance, results, figures, _list_settings(job), settings.reference)
    job.write_text(page.html(), "page")


def _write_figures(performance: pd.DataFrame, measures: list[str], directory: Path) -> dict[str, bytes]:
    """Write a figure of each of `measures` that has an estimate to `directory`, and return the PNGs."""
    known_measures = list(dict.fromkeys([*performance.measure, *RATIOS]))
    if unknown_measures := [measure for measure in measures if measure not in known_measures]:
        raise InputError(f"figures: {unknown_measures[0]} is not one of {', '.join(known_measures)}.")
    directory.mkdir(exist_ok=True)
    images = {}
    for measure in measures:
        estimates = performance[performance.measure == measure]
        if estimates.estimate.notna().any():
            png_path, pdf_path = (directory / f"{make_slug(measure)}.{suffix}" for suffix in ("png", "pdf"))
            with use_style():
                figure = plot_measure(estimates, get_measure_label(measure))
                write_figure(figure, png_path)
                write_figure(figure, pdf_path)
            images[measure] = png_path.read_bytes()
    return images


def _list_settings(job: Job) -> dict[str, str]:
    """Return the version, the commit and each non-empty setting behind the inputs of `job`."""
    step = job.record.steps[-1]
    settings = {"itemix version": step.version, "commit": step.commit} | job.record.settings
    return {key: format_value(value) for key, value in settings.items() if value not in (None, [])}
