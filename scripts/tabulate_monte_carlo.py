from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_table
from itemix.replication.wang.tables import tabulate_monte_carlo

with PaperJob(snakemake) as job:
    save_table(job, job.call_function(tabulate_monte_carlo))
