from itemix.pipeline.jobs import Job
from itemix.replication.further.decisions import check_decisions

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_decisions))
