from itemix.pipeline.jobs import Job
from itemix.replication.wang.algorithm_2 import run_gmr_em
from itemix.replication.wang.as_printed import fit_replication

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(fit_replication, run_gmr_em, "gmr"))
