from itemix.pipeline.jobs import Job
from itemix.replication.further.factors import check_factor_count

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_factor_count))
