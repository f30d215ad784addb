from itemix.pipeline.jobs import Job
from itemix.replication.further.standard_designs import check_constant_effects

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_constant_effects))
