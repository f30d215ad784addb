from itemix.pipeline.jobs import Job
from itemix.replication.doudchenko.simulation import compare_solvers

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(compare_solvers))
