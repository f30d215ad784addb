from itemix.pipeline.jobs import Job
from itemix.replication.datasets import load_study

with Job(snakemake) as job:
    job.call_function(load_study, snakemake.wildcards.name).to_csv(job.output[0], index=False)
