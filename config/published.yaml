# Every estimate printed in the two papers, with the decimals that it is printed to.
# These numbers are only ever compared with.
published:
  table_2_1:
    decimals: 4
    values:
      parallel/weight: 0.3880
      parallel/mean/x1: -0.1458
      parallel/mean/x2: -0.0630
      parallel/mean/y0: 2.0604
      parallel/mean/y1: 4.0118
      concurrent/weight: 0.6120
      concurrent/mean/x1: 0.1425
      concurrent/mean/x2: -0.0138
      concurrent/mean/y0: 2.7797
      concurrent/mean/y1: -4.0417
  table_2_2:
    decimals: 4
    values:
      parallel/variance/x1: 2.7153
      parallel/covariance/x1/x2: -0.8002
      parallel/covariance/x1/y0: -1.2190
      parallel/covariance/x1/y1: -0.5065
      parallel/variance/x2: 3.0615
      parallel/covariance/x2/y0: 0.1278
      parallel/covariance/x2/y1: -0.0513
      parallel/variance/y0: 3.5454
      parallel/covariance/y0/y1: 0.7572
      parallel/variance/y1: 2.3952
      concurrent/variance/x1: 2.1280
      concurrent/covariance/x1/x2: 0.4021
      concurrent/covariance/x1/y0: 0.2534
      concurrent/covariance/x1/y1: 0.6939
      concurrent/variance/x2: 1.9000
      concurrent/covariance/x2/y0: -0.9010
      concurrent/covariance/x2/y1: 0.9892
      concurrent/variance/y0: 3.4972
      concurrent/covariance/y0/y1: -0.5239
      concurrent/variance/y1: 2.0051
  table_2_4:
    decimals: 4
    values:
      parallel/control/slope/x1: -0.0014
      parallel/control/slope/x2: 1.9160
      parallel/control/variance: 2.0060
      parallel/treated/slope/x1: 2.1700
      parallel/treated/slope/x2: 4.3400
      parallel/treated/variance: 0.9366
      concurrent/control/slope/x1: 3.9390
      concurrent/control/slope/x2: 1.0640
      concurrent/control/variance: 1.0320
      concurrent/treated/slope/x1: 1.2700
      concurrent/treated/slope/x2: -1.1870
      concurrent/treated/variance: 2.8000
  table_2_6:
    decimals: 4
    values:
      parallel/control/weight: 0.4068
      parallel/treated/weight: 0.6782
      concurrent/control/weight: 0.5932
      concurrent/treated/weight: 0.3218
  table_3_2:
    decimals: 2
    values:
      parallel/weight: 0.39
      parallel/control/slope/x1: -2.23
      parallel/control/slope/x2: 0.58
      parallel/control/factor_effect: 0.91
      parallel/control/variance: 0.70
      parallel/treated/slope/x1: 0.48
      parallel/treated/slope/x2: 2.03
      parallel/treated/factor_effect: 1.27
      parallel/treated/variance: 0.66
      concurrent/weight: 0.61
      concurrent/control/slope/x1: -1.46
      concurrent/control/slope/x2: 0.90
      concurrent/control/factor_effect: 1.98
      concurrent/control/variance: 0.89
      concurrent/treated/slope/x1: 1.02
      concurrent/treated/slope/x2: 1.42
      concurrent/treated/factor_effect: 1.10
      concurrent/treated/variance: 0.93
  table_3_3:
    decimals: 2
    values:
      m1/loading: 2.04
      m2/loading: 0.99
      m3/loading: 0.52
      m4/loading: 0.29
      m1/noise: 0.01
      m2/noise: 0.22
      m3/noise: 0.30
      m4/noise: 0.50
  table_3_4:
    decimals: 4
    values:
      bart: 9.9918
      causal_forest: 5.0621
      gmlr_uc: 2.7076
  hvm_simulation:
    decimals: 2
    values:
      misclassification/10: 0.25
  hvm_colombia:
    decimals: 3
    values:
      experimental_ate: 0.068
      k_means/misclassification: 0.499
      k_means/ate: 0.353
      hvm/misclassification: 0.465
      hvm/ate: 0.002
      rows: 1315
