from itemix.pipeline.jobs import Job
from itemix.replication.doudchenko.colombia import analyze_voucher_lottery

with Job(snakemake) as job:
    analysis = job.call_function(analyze_voucher_lottery)
    job.save_parquet(analysis.facts, "facts")
    job.save_parquet(analysis.starts, "starts")
    job.save_parquet(analysis.profile, "profile")
    job.save_parquet(analysis.adjustments, "adjustments")
