from itemix.pipeline.jobs import Job
from itemix.replication.simulate import simulate_replication

with Job(snakemake) as job:
    job.save_parquet(job.call_function(simulate_replication).to_frame())
