# snakemake --profile profiles/slurm
# Fits and replications go to the cluster. Tables and figures are drawn locally.
executor: slurm
jobs: 200
latency-wait: 60
# Add slurm_account and slurm_partition here: --default-resources would replace the whole list.
default-resources:
  mem_mb: 4000
  runtime: 120
