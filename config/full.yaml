# Counts fit for publication. docs/speed.md gives their time, and docs/workflow.md how to run them on a cluster.
replications:
  mixtures: {count: 5000, per_job: 250}
  hidden: {count: 1000, per_job: 50}
  sample_size: {count: 200, per_job: 20}
  solvers: {count: 1000, per_job: 50}
  starts: {count: 200, per_job: 25}
  trees: {count: 200, per_job: 10}
  calibration: {count: 2000}
  components: {count: 1000}
  couplings: {count: 200}
  averages: {count: 5000}
  dimension: {count: 200}
  contraction: {count: 200}
  accuracy: {count: 100}
  predictions: {count: 300}
  alarms: {count: 600}
  constant_effects: {count: 2000}
  decisions: {count: 400}
  everyday: {count: 2000}
  selection: {count: 2000}
  stories: {count: 100}
  factor_count: {count: 600}
  own_chances: {count: 300}
  false_effects: {count: 1000}
  hidden_coverage: {count: 5000}
  hidden_map: {count: 500}
  take_up: {count: 5000}
colombia: {starts: 500}
