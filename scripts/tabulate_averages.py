from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_table
from itemix.replication.summaries import average_over_replications

with Job(snakemake) as job:
    save_table(job, job.call_function(average_over_replications))
