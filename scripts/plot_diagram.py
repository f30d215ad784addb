from itemix.pipeline.jobs import Job
from itemix.pipeline.save_figure import save_figure
from itemix.report.figures.hidden import plot_model_diagram

with Job(snakemake) as job:
    save_figure(job, plot_model_diagram)
