from itemix.pipeline.jobs import Job
from itemix.replication.further.assignment_mechanisms import compare_assignment_mechanisms

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(compare_assignment_mechanisms))
