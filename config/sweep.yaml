# snakemake sweeps --cores 2 --configfile config/sweep.yaml
sweeps:
  sample_size:
    key: designs.gmlr_uc.n
    values: [500, 1000, 2000]
    table: monte_carlo_gmlr_uc
