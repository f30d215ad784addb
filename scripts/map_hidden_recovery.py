from itemix.pipeline.jobs import Job
from itemix.replication.further.hidden_recovery import map_recovery

with Job(snakemake) as job:
    job.save(job.replicate(map_recovery))
