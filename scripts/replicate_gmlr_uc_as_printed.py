from itemix.pipeline.jobs import Job
from itemix.replication.wang.algorithm_4 import pre_post_em
from itemix.replication.wang.as_printed import fit_replication

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(fit_replication, pre_post_em, "gmlr_uc"))
