from itemix.baselines.classical import fit_kernel_doubly_robust, fit_kernel_ipw, fit_least_squares
from itemix.pipeline.jobs import Job
from itemix.replication.wang.method_comparison import score_baselines

with Job(snakemake) as job:
    methods = [fit_least_squares, fit_kernel_ipw, fit_kernel_doubly_robust]
    method_keys = ["least_squares", "kernel_ipw", "kernel_doubly_robust"]
    job.save_parquet(job.run_replications(score_baselines, methods, method_keys))
