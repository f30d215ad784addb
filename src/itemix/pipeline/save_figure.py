"""Writes a figure in each of its formats."""

from collections.abc import Callable

from matplotlib.figure import Figure

from itemix.pipeline.jobs import Job
from itemix.report.figures.style import use_style, write_figure


def save_figure(job: Job, plot_function: Callable[..., Figure]) -> None:
    """Write the figure that `plot_function` draws from the inputs of `job`: PNG, PDF and a PNG for phones."""
    with use_style():
        figure = job.call_function(plot_function)
        write_figure(figure, job.output.png)
        write_figure(figure, job.output.pdf)
    with use_style(for_phone=True):
        write_figure(job.call_function(plot_function), job.output.phone)
