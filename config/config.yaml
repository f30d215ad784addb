# Every design value and seed. config/README.md explains the keys.
seed: 1

# A named run writes to results/runs/NAME, and leaves the main results alone.
run: null

data_dirs: [resources, ../shared/data]
offline: false

designs:
  gmr:
    n: 1000
    assignment: [1, -2]
    classes: # columns: x1, x2, Y(0), Y(1)
      parallel:
        weight: 0.4
        mean: [0, 0, 2, 4]
        covariance:
          - [2.5095, -0.6148, -0.4800, -0.4312]
          - [-0.6148, 2.9363, -1.1977, -0.0233]
          - [-0.4800, -1.1977, 2.5834, -0.1783]
          - [-0.4312, -0.0233, -0.1783, 1.9708]
      concurrent:
        weight: 0.6
        mean: [0, 0, 3, -4]
        covariance:
          - [2.4427, 0.4064, 0.1466, 0.6836]
          - [0.4064, 2.0969, 0.1475, 1.1183]
          - [0.1466, 0.1475, 3.2336, 0.4294]
          - [0.6836, 1.1183, 0.4294, 2.2268]
  gmlr:
    n: 1000
    assignment: [1, -2]
    persistent_classes: false
    rho: 0.5
    classes:
      parallel:
        control: {weight: 0.4, slopes: [0, 2], variance: 2}
        treated: {weight: 0.7, slopes: [2, 4], variance: 1}
      concurrent:
        control: {weight: 0.6, slopes: [4, 1], variance: 1}
        treated: {weight: 0.3, slopes: [1, -1], variance: 3}
  gmlr_uc:
    n: 1000
    assignment: [1, -2]
    persistent_classes: true
    rho: 0
    loadings: [2, 1, 0.5, 0.25]
    measurement_noise: [0.1, 0.2, 0.3, 0.5]
    classes:
      parallel:
        control: {weight: 0.4, slopes: [-2, 0.5], factor_effect: 1, variance: 1}
        treated: {weight: 0.4, slopes: [0.5, 2], factor_effect: 1.5, variance: 0.64}
      concurrent:
        control: {weight: 0.6, slopes: [-1.5, 1], factor_effect: 2, variance: 0.81}
        treated: {weight: 0.6, slopes: [1, 1.5], factor_effect: 1, variance: 1}
  hidden:
    n: 1000
    treated_share: 0.5
    slopes: [0, 1, 1, 1, 1, -1, -1, -1, -1, -1]
    effects: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]

# The papers' own models, whatever the library's defaults are.
models:
  gmr: {n_components: 2, n_init: 10}
  gmlr: {n_components: 2, n_init: 10, fit_intercept: false, shrinkage: 0, mixing: per_arm}
  gmlr_uc:
    {n_components: 2, n_init: 10, fit_intercept: false, shrinkage: 0, mixing: shared, adjust_measurements: false}

as_printed:
  tol: 0.01
  max_iter: 1000
  start_values: [1, 2]
  start_eigenvalues: [1, 3]
  start_factor_effect: 0.5
  start_loading: 1

hidden:
  em: {tol: 1.0e-4, max_iter: 100000}
  sample_size: {sizes: [1000, 10000, 100000], effects: [1, 3, 10]}
  solvers: {effect: 3, starts_per_sample: 2}
  # An effect of 0.5 gives about the ATE of Colombia's lottery.
  starts: {effects: [0.5, 1], starts_per_sample: 8, truncated_iterations: 100}

baselines:
  bart: {trees: 200, burn_in: 100, draws: 500}
  bcf: {trees: 250, burn_in: 100, draws: 400}
  causal_forest: {trees: 500}
  virtual_twins: {trees: 300}
  network: {imbalance: 0.1}

colombia:
  outcome: FINISH8
  lottery: VOUCH0
  take_up: USNGSCH
  covariates: [SEX, AGE, DBOGOTA, DJAMUNDI, D1993, D1995, D1997, PHONE, MOM_AGE, MOM_SCH, DAD_AGE, DAD_SCH]
  starts: 40

# Samples in each Monte Carlo study, and how many of them one job takes.
replications:
  mixtures: {count: 200, per_job: 200}
  hidden: {count: 50, per_job: 50}
  sample_size: {count: 10, per_job: 10}
  solvers: {count: 60, per_job: 60}
  starts: {count: 15, per_job: 15}
  trees: {count: 10, per_job: 5}
  network: {count: 4, per_job: 2}
  calibration: {count: 200, per_job: 50}
  components: {count: 50, per_job: 25}
  couplings: {count: 10, per_job: 5}
  averages: {count: 200, per_job: 50}
  dimension: {count: 10, per_job: 5}
  contraction: {count: 10, per_job: 10}
  accuracy: {count: 10, per_job: 1}
  predictions: {count: 30, per_job: 10}
  alarms: {count: 60, per_job: 20}
  constant_effects: {count: 500, per_job: 125}
  decisions: {count: 40, per_job: 10}
  everyday: {count: 400, per_job: 100}
  selection: {count: 500, per_job: 25}
  stories: {count: 4, per_job: 2}
  factor_count: {count: 60, per_job: 30}
  own_chances: {count: 20, per_job: 10}
  false_effects: {count: 100, per_job: 50}
  hidden_coverage: {count: 500, per_job: 125}
  hidden_map: {count: 20, per_job: 10}
  take_up: {count: 1000, per_job: 1000}

# Target `uncertainty`.
uncertainty:
  level: 0.9
  component_sizes: [1000, 3000]
  rhos: [-0.9, 0, 0.9]
  separated: # two classes 8 apart, and everyone gains 2
    n: 1000
    assignment: [0.5, -1]
    persistent_classes: true
    rho: 0
    classes:
      low:
        control: {weight: 0.5, intercept: 0, slopes: [1, 1], variance: 1}
        treated: {weight: 0.5, intercept: 2, slopes: [1, 1], variance: 1}
      high:
        control: {weight: 0.5, intercept: 8, slopes: [1, 1], variance: 1}
        treated: {weight: 0.5, intercept: 10, slopes: [1, 1], variance: 1}
  averages:
    n: 1000
    assignment: [0.5, -1]
    poor_assignment: [1, -2]
    slopes: [1, 1]
    effect: 1
    effect_slopes: [1, -0.5]
    clusters: 50
    cluster_sd: 1

# Target `accuracy`.
accuracy:
  designs:
    [design_a, design_b, design_c, design_d, targeted_varying, targeted_constant, weak_constant, weak_varying,
     thesis, ihdp, acic, sigmoids, waves, rules]

# Target `open_questions`.
open_questions:
  covariates: [2, 5, 10, 25, 50, 100]
  contraction: {sizes: [1000, 10000, 100000], iterations: 60, start_distance: 1}

# Target `hidden_studies`.
hidden_studies:
  coverage_effects: [0, 2, 5]
  map: {sizes: [300, 1000, 3000, 10000, 30000], effects: [0.5, 1, 2, 3, 5, 10]}
  own_chances: {effect: 1, sizes: [1000, 3000, 10000], spreads: [0, 0.1, 0.25, 0.5]}
  take_up: {n: 1000, rates: [0.1, 0.6], effect: 1, selection: 1}
  jobs:
    outcome: depress2
    lottery: treat
    take_up: comply
    covariates: [depress1, econ_hard, sex, age]

# Your own tables: see config/studies/.
studies: {}

# Monte Carlo studies of any estimators and designs: see docs/experiments.md.
experiments: {}

# One table across the values of a key: see config/sweep.yaml.
sweeps: {}

# Target `benchmarks`. Classes lie `distance` noise standard deviations apart.
benchmarks:
  earlier: null # a commit whose command and workflow are timed too
  tables: # for `itemix analyze`
    - {rows: 1000, covariates: 10, with_earlier: true}
    - {rows: 20000, covariates: 10, levels: 150}
    - {rows: 20000, covariates: 20}
    - {rows: 20000, covariates: 200}
    - {rows: 10000, covariates: 10}
    - {rows: 100000, covariates: 10}
    - {rows: 1000000, covariates: 10, with_earlier: true}
    - {rows: 10000000, covariates: 10}
  random_cells: 50
  starts: 10
  peer_tolerance: 1.0e-6
  cap_seconds: 20
  grid:
    - {rows: 1000, covariates: 2, components: 2, distance: 6}
    - {rows: 1000, covariates: 2, components: 2, distance: 2}
    - {rows: 1000, covariates: 5, components: 3, distance: 2}
    - {rows: 10000, covariates: 2, components: 3, distance: 6}
    - {rows: 10000, covariates: 10, components: 2, distance: 2}
    - {rows: 10000, covariates: 20, components: 4, distance: 6}
    - {rows: 100000, covariates: 2, components: 2, distance: 2}
    - {rows: 100000, covariates: 10, components: 3, distance: 6}
    - {rows: 100000, covariates: 5, components: 5, distance: 2}
    - {rows: 100000, covariates: 50, components: 2, distance: 6}
    - {rows: 1000000, covariates: 2, components: 2, distance: 6}
    - {rows: 1000000, covariates: 10, components: 3, distance: 2}
  factor_grid:
    - {rows: 1000, covariates: 2, components: 1, distance: 0}
    - {rows: 100000, covariates: 10, components: 1, distance: 0}
  scaling:
    - {rows: 10000, covariates: 10, components: 3, distance: 4}
    - {rows: 100000, covariates: 10, components: 3, distance: 4}
    - {rows: 1000000, covariates: 10, components: 3, distance: 4}
    - {rows: 10000000, covariates: 10, components: 3, distance: 4}
  interface_rows: [1000, 1000000]

# Largest differences from results/reference/ that `verify` accepts. Tree ensembles vary most by platform.
verify:
  reference: results/reference
  tolerance: 0.01
  tree_tolerance: 0.1

public_data:
  vouchers.rda:
    url: https://raw.githubusercontent.com/itamarcaspi/experimentdatar/f71a9d072aabadf4da95e71baa757842a2d295c9/data/vouchers.rda
    sha256: e6d32f1c48cde7139d8888cd98cac3d56fb6947c1f027ceadc6136cf8ec5fe84
  ihdp/ihdp_npci_1.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_1.csv
    sha256: 2bdc8b94fdf2f669b1d3d49325fd9359d88418566545003867841312a1653411
  ihdp/ihdp_npci_2.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_2.csv
    sha256: 36db2f3d002250bc95e5214477718c939fbe7dfe8df573c4050d8b246d314042
  ihdp/ihdp_npci_3.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_3.csv
    sha256: bd792ce0642468195b2c3f0cd4c521378d7d52d044f153e844d151a87e067518
  ihdp/ihdp_npci_4.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_4.csv
    sha256: ac04602a2f052af1211347bcaff87f7bab356a4a7f42f8c6a81edede51549006
  ihdp/ihdp_npci_5.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_5.csv
    sha256: 8f9b3ef4b66e8f9dd240c9851233f4fb483c73c25b6d23c6459c666edb9cd691
  ihdp/ihdp_npci_6.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_6.csv
    sha256: e05192794201c8a8fe1e4a88f12d3367d3d6b568eadb46365557661bff00712e
  ihdp/ihdp_npci_7.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_7.csv
    sha256: 246684bfc9e1258e5bdc59c3d1c13c0694a331d1f13026ff79f6c4605e6d3678
  ihdp/ihdp_npci_8.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_8.csv
    sha256: 6e88b890ee4ed6274b8ea4285500dd0865ab71e17010ee505f7e2a2d507c4511
  ihdp/ihdp_npci_9.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_9.csv
    sha256: fe959d86a37be9278ef195fbf139b2b8af1b8246b3518208cd00b295d906a98f
  ihdp/ihdp_npci_10.csv:
    url: https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv/ihdp_npci_10.csv
    sha256: b9bce7e081f245b7689a3c2b5e4ed37162dca8cd596e0998b73ddc0ac92a4919
  acic/x.csv:
    url: https://raw.githubusercontent.com/BiomedSciAI/causallib/803a4d34eaf09980258b498631d6af15017528dc/causallib/datasets/data/acic_challenge_2016/x.csv
    sha256: 0d6387ad45d23e54b11cbf967248fb68ad5e578db80d193208b8b4c98b1ed0c1
  acic/zymu_1.csv:
    url: https://raw.githubusercontent.com/BiomedSciAI/causallib/803a4d34eaf09980258b498631d6af15017528dc/causallib/datasets/data/acic_challenge_2016/zymu_1.csv
    sha256: 002fad96bb55d54edec08a0af46ef4f8ad69e0cfe6294ab48f351f22976a6e76
  acic/zymu_2.csv:
    url: https://raw.githubusercontent.com/BiomedSciAI/causallib/803a4d34eaf09980258b498631d6af15017528dc/causallib/datasets/data/acic_challenge_2016/zymu_2.csv
    sha256: bc3a03bb461bb1629add09c01dfc77053cf36e8faf8e48a7645b35ddb4005d1c
  acic/zymu_3.csv:
    url: https://raw.githubusercontent.com/BiomedSciAI/causallib/803a4d34eaf09980258b498631d6af15017528dc/causallib/datasets/data/acic_challenge_2016/zymu_3.csv
    sha256: 8090562d3fcf5a3b02ff5493592a2880b95b106e1c12e2c3a6e6c28ae8468ff6
  acic/zymu_4.csv:
    url: https://raw.githubusercontent.com/BiomedSciAI/causallib/803a4d34eaf09980258b498631d6af15017528dc/causallib/datasets/data/acic_challenge_2016/zymu_4.csv
    sha256: 61b405c545a451b7e2ce31614150834f94aa4b27069e2755876ed6e11cfee5fd
  acic/zymu_5.csv:
    url: https://raw.githubusercontent.com/BiomedSciAI/causallib/803a4d34eaf09980258b498631d6af15017528dc/causallib/datasets/data/acic_challenge_2016/zymu_5.csv
    sha256: e350ac76d0b8e83f45f7f04a4b76b9a32a0d53098452075617e61ce62ad0463a
