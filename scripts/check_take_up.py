from itemix.pipeline.jobs import Job
from itemix.replication.further.reach import take_up_coverage

with Job(snakemake) as job:
    job.save(job.replicate(take_up_coverage))
