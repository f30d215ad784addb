from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_table
from itemix.replication.further.real_data import compare_take_up_estimators

with Job(snakemake) as job:
    save_table(job, job.call_function(compare_take_up_estimators))
