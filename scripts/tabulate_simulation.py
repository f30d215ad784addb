from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_table
from itemix.replication.doudchenko.tables import tabulate_simulation

with Job(snakemake) as job:
    save_table(job, job.call_function(tabulate_simulation))
