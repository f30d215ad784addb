from itemix.pipeline.jobs import Job
from itemix.replication.further.open_questions import trace_em_convergence

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(trace_em_convergence))
