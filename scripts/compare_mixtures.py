from itemix.pipeline.jobs import Job
from itemix.replication.wang.mixture_comparison import score_mixtures

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(score_mixtures))
