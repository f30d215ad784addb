from itemix.pipeline.jobs import Job
from itemix.pipeline.verify import verify_tables

with Job(snakemake) as job:
    message = job.call_function(verify_tables)
print(message)
