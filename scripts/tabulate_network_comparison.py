from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_table
from itemix.replication.further.tables import tabulate_shared_replications

with Job(snakemake) as job:
    save_table(job, job.call_function(tabulate_shared_replications))
