from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_table
from itemix.replication.doudchenko.tables import tabulate_solvers

with PaperJob(snakemake) as job:
    save_table(job, job.call_function(tabulate_solvers))
