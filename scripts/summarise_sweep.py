import pandas as pd

from itemix.pipeline.config import SweepSettings
from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_table
from itemix.pipeline.sweep_table import concat_sweep_tables, select_plot_column
from itemix.report.figures.style import use_style, write_figure
from itemix.report.figures.sweep import plot_sweep

with Job(snakemake) as job, use_style():
    sweep = SweepSettings(**job.arguments["sweep"])
    job.record.caption = {"title": f"{sweep.table} by {' and '.join(sweep.key_labels)}", "text": ""}
    table = concat_sweep_tables([pd.read_parquet(path) for path in snakemake.input.tables], sweep)
    save_table(job, table)
    figure = plot_sweep(select_plot_column(table, sweep), len(sweep.axes))
    write_figure(figure, job.output.png)
    write_figure(figure, job.output.pdf)
