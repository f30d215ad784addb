from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_table
from itemix.replication.further.tables import tabulate_accuracy_ratios

with Job(snakemake) as job:
    save_table(job, job.call_function(tabulate_accuracy_ratios))
