from itemix.mixtures.gmlr import GMLR
from itemix.pipeline.jobs import Job
from itemix.replication.wang.maximum_likelihood import fit_sample

with Job(snakemake) as job:
    fit = job.call_function(fit_sample, GMLR, "gmlr")
    job.save_parquet(fit.parameters, "parameters")
    job.save_parquet(fit.effects, "effects")
