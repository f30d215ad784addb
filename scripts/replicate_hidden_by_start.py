from itemix.pipeline.jobs import Job
from itemix.replication.doudchenko.starts import compare_starts

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(compare_starts))
