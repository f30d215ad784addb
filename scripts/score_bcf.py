from itemix.baselines.bayesian_trees import bcf
from itemix.pipeline.jobs import Job
from itemix.replication.further.accuracy import score

with Job(snakemake) as job:
    job.save(job.replicate(score, bcf, "bcf"))
