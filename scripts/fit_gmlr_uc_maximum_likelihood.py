from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.pipeline.jobs import Job
from itemix.replication.wang.maximum_likelihood import fit_sample

with Job(snakemake) as job:
    fit = job.call_function(fit_sample, GMLRUC, "gmlr_uc")
    job.save_parquet(fit.parameters, "parameters")
    job.save_parquet(fit.effects, "effects")
