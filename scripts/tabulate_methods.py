from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_table
from itemix.replication.thesis.tables import every_method

with Job(snakemake) as job:
    save_table(job, job.call(every_method))
