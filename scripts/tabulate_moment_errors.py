from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_table
from itemix.replication.verdicts.moments import tabulate_moment_errors

with PaperJob(snakemake) as job:
    save_table(job, job.call_function(tabulate_moment_errors))
