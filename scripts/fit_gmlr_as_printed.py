from itemix.pipeline.jobs import Job
from itemix.replication.wang.algorithm_3 import run_gmlr_em
from itemix.replication.wang.as_printed import fit_sample

with Job(snakemake) as job:
    fit = job.call_function(fit_sample, run_gmlr_em, "gmlr")
    job.save_parquet(fit.parameters, "parameters")
    job.save_parquet(fit.trace, "trace")
