from itemix.pipeline.jobs import Job
from itemix.replication.further.averages import check_averages

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_averages))
