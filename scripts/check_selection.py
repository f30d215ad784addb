from itemix.pipeline.jobs import Job
from itemix.replication.further.factors import check_selection

with Job(snakemake) as job:
    job.save(job.replicate(check_selection))
