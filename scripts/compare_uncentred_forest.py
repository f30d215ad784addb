from itemix.baselines.causal_forests import uncentred_forest
from itemix.pipeline.jobs import Job
from itemix.replication.thesis.contest import score_baselines

with Job(snakemake) as job:
    job.save(job.replicate(score_baselines, [uncentred_forest], ["uncentred_forest"]))
