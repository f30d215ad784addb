# The whole workflow in under a minute, to check that it runs. Too few samples for verdicts to mean much.
run: quick
designs:
  gmr: {n: 400}
  gmlr: {n: 400}
  gmlr_uc: {n: 400}
  hidden: {n: 400, effects: [0, 2, 5, 10]}
hidden:
  sample_size: {sizes: [400, 4000], effects: [3]}
baselines:
  bart: {trees: 20, burn_in: 20, draws: 50}
  bcf: {trees: 20, burn_in: 20, draws: 50}
  causal_forest: {trees: 40}
  virtual_twins: {trees: 40}
colombia: {starts: 3}
replications:
  mixtures: {count: 4}
  hidden: {count: 3}
  sample_size: {count: 3}
  solvers: {count: 2}
  starts: {count: 1}
  trees: {count: 2}
  network: {count: 1}
  calibration: {count: 2}
  components: {count: 1}
  couplings: {count: 1}
  averages: {count: 2}
  dimension: {count: 1}
  contraction: {count: 2}
  accuracy: {count: 1}
  predictions: {count: 1}
  alarms: {count: 1}
  constant_effects: {count: 1}
  decisions: {count: 1}
  everyday: {count: 1}
  selection: {count: 1}
  stories: {count: 1}
  factor_count: {count: 1}
  own_chances: {count: 1}
  false_effects: {count: 1}
  hidden_coverage: {count: 3}
  hidden_map: {count: 2}
  take_up: {count: 5}
uncertainty: {component_sizes: [400], rhos: [0]}
accuracy: {designs: [targeted_varying, ihdp, waves]}
open_questions:
  covariates: [2, 10]
  contraction: {sizes: [400, 4000], iterations: 20}
hidden_studies:
  map: {sizes: [300, 1000], effects: [1, 5]}
  own_chances: {sizes: [1000], spreads: [0, 0.5]}
