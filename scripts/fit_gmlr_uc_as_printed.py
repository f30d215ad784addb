from itemix.pipeline.jobs import Job
from itemix.replication.wang.algorithm_4 import pre_post_em
from itemix.replication.wang.as_printed import fit_sample

with Job(snakemake) as job:
    fit = job.call_function(fit_sample, pre_post_em, "gmlr_uc")
    job.save_parquet(fit.parameters, "parameters")
    job.save_parquet(fit.trace, "trace")
