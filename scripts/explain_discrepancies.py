from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_table
from itemix.replication.verdicts.causes import explain_discrepancies

with PaperJob(snakemake) as job:
    save_table(job, job.call_function(explain_discrepancies))
