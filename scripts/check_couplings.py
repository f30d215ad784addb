from itemix.pipeline.jobs import Job
from itemix.replication.further.couplings import check_couplings

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_couplings))
