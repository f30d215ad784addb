# A trial of periodontal therapy in pregnancy, from the R package medicaldata. Needs the `examples` extra.
#   snakemake studies --cores 2 --configfile config/studies/periodontal.yaml
studies:
  periodontal:
    file: results/examples/periodontal.csv
    id: PID
    outcome: V5.PD.avg # mean pocket depth at the last visit, in millimetres
    lower_is_better: true
    cost: 0.3
    treatment: Group
    treated: T
    covariates: [Clinic, Age]
    measurements: [BL.GE, BL..BOP, BL.PD.avg, BL.CAL.avg, BL.Calc.I, BL.Pl.I]
