from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.pipeline.jobs import Job
from itemix.replication.wang.maximum_likelihood import fit_replication

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(fit_replication, GMLRUC, "gmlr_uc"))
