from itemix.baselines.causal_forests import fit_causal_forest
from itemix.pipeline.jobs import Job
from itemix.replication.wang.method_comparison import score_baselines

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(score_baselines, [fit_causal_forest], ["causal_forest"]))
