from itemix.pipeline.jobs import Job
from itemix.replication.further.hidden_recovery import check_interval_coverage

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_interval_coverage))
