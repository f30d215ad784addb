from itemix.pipeline.jobs import Job
from itemix.replication.further.reach import false_effects

with Job(snakemake) as job:
    job.save(job.replicate(false_effects))
