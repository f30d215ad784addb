from itemix.pipeline.jobs import Job
from itemix.replication.further.calibration import check_component_selection

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_component_selection))
