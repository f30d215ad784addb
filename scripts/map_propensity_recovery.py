from itemix.pipeline.jobs import Job
from itemix.replication.further.hidden_recovery import map_recovery_by_propensity

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(map_recovery_by_propensity))
