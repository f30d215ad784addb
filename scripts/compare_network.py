from itemix.baselines.network import fit_counterfactual_network
from itemix.pipeline.jobs import Job
from itemix.replication.wang.method_comparison import score_baselines

with Job(snakemake) as job:
    job.save_parquet(
        job.run_replications(score_baselines, [fit_counterfactual_network], ["counterfactual_network"])
    )
