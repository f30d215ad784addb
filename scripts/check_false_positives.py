from itemix.pipeline.jobs import Job
from itemix.replication.further.robustness import check_false_positives

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_false_positives))
