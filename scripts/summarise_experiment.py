from itemix.pipeline.jobs import Job
from itemix.pipeline.save_experiment import save_experiment

with Job(snakemake) as job:
    job.call_function(save_experiment, job, snakemake.wildcards.name)
