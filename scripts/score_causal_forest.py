from itemix.baselines.causal_forests import fit_causal_forest
from itemix.pipeline.jobs import Job
from itemix.replication.further.accuracy import score_method

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(score_method, fit_causal_forest, "causal_forest"))
