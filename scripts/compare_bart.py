from itemix.baselines.bayesian_trees import fit_bart
from itemix.pipeline.jobs import Job
from itemix.replication.wang.method_comparison import score_baselines

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(score_baselines, [fit_bart], ["bart"]))
