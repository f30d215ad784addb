from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_table
from itemix.replication.further.real_data import compare_colombia_features

with Job(snakemake) as job:
    save_table(job, job.call_function(compare_colombia_features))
