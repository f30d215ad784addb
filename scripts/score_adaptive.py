from itemix.pipeline.jobs import Job
from itemix.replication.further.accuracy import score_method
from itemix.replication.further.proposed import fit_adaptive_mixture

with Job(snakemake) as job:
    job.save_parquet(job.run_replications(score_method, fit_adaptive_mixture, "adaptive"))
