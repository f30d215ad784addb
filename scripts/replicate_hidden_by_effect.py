from itemix.pipeline.jobs import Job
from itemix.replication.doudchenko.simulation import evaluate_by_effect

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(evaluate_by_effect))
