from itemix.mixtures.gmlr import GMLR
from itemix.pipeline.jobs import Job
from itemix.replication.wang.maximum_likelihood import fit_replication

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(fit_replication, GMLR, "gmlr"))
