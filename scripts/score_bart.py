from itemix.baselines.bayesian_trees import fit_bart
from itemix.pipeline.jobs import Job
from itemix.replication.further.accuracy import score_method

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(score_method, fit_bart, "bart"))
