# Colombia's voucher lottery with its result observed (Angrist, Bettinger, Bloom, King and Kremer 2002).
#   snakemake studies --cores 2 --configfile config/studies/colombia.yaml
studies:
  colombia:
    file: results/examples/colombia.csv
    id: ID
    outcome: FINISH8 # finished eighth grade
    higher_is_better: true
    treatment: VOUCH0
    covariates: [SEX, AGE, DBOGOTA, DJAMUNDI, D1993, D1995, D1997, PHONE, MOM_AGE, MOM_SCH, DAD_AGE, DAD_SCH]
