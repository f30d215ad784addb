from itemix.pipeline.jobs import Job
from itemix.pipeline.save_figure import save_figure
from itemix.report.figures.thesis import plot_q_decreases

with Job(snakemake) as job:
    save_figure(job, plot_q_decreases)
