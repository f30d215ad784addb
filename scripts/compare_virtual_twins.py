from itemix.baselines.virtual_twins import fit_virtual_twins
from itemix.pipeline.jobs import Job
from itemix.replication.wang.method_comparison import score_baselines

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(score_baselines, [fit_virtual_twins], ["virtual_twins"]))
