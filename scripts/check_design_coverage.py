from itemix.pipeline.jobs import Job
from itemix.replication.further.standard_designs import check_estimand_coverage

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(check_estimand_coverage))
