from itemix.pipeline.jobs import Job
from itemix.replication.doudchenko.vouchers import load_analysis_sample

with Job(snakemake) as job:
    job.call_function(load_analysis_sample).to_csv(job.output[0], index=False)
