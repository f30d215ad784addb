from itemix.pipeline.jobs import Job
from itemix.replication.further.calibration import check_calibration

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_calibration))
