from itemix.pipeline.jobs import Job
from itemix.replication.further.robustness import check_prediction_intervals

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_prediction_intervals))
