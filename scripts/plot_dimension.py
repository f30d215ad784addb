from itemix.pipeline.jobs import Job
from itemix.pipeline.save_figure import save_figure
from itemix.report.figures.further import plot_error_by_dimension

with Job(snakemake) as job:
    save_figure(job, plot_error_by_dimension)
