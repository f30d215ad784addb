from itemix.pipeline.jobs import Job
from itemix.replication.further.open_questions import score_by_dimension

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(score_by_dimension))
