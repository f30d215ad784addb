from itemix.pipeline.jobs import Job
from itemix.replication.wang.algorithm_2 import run_gmr_em
from itemix.replication.wang.as_printed import fit_sample

with Job(snakemake) as job:
    fit = job.call_function(fit_sample, run_gmr_em, "gmr")
    job.save_parquet(fit.parameters, "parameters")
    job.save_parquet(fit.trace, "trace")
