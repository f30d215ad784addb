from itemix.pipeline.jobs import Job
from itemix.pipeline.save_figure import save_figure
from itemix.replication.verdicts.summary import list_reported_verdicts
from itemix.report.figures.overview import plot_overview

with Job(snakemake) as job:
    job.arguments["verdicts"] = job.call_function(list_reported_verdicts)
    save_figure(job, plot_overview)
