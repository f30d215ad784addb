# The display label of each column and key of the replication's tables.

# Models, methods and procedures
gmr: GMR
gmlr: GMLR
gmlr_uc: GMLR-UC
gmlr_uc_unshrunk: GMLR-UC without shrinkage
pre_post: GMLR-UC by Pre-Post EM
oracle: Oracle
zero: Predicting zero
bart: BART
causal_forest: Causal forest
virtual_twins: Virtual twins
least_squares: Least squares
kernel_ipw: Kernel IPW
kernel_doubly_robust: Kernel doubly robust
as_printed: Paper's algorithm, rerun
our_settings: Our settings (none published)
correctly_paired: Paper's algorithm, correctly paired
good_start: Paper's algorithm, good start
failed_start: Paper's algorithm, failed start
uncentred_forest: Causal forest without centring
maximum_likelihood: Maximum likelihood
hvm_em: HVM by the paper's EM
hvm_best: HVM by maximum likelihood
observed: Treatment observed
newton: Newton
gradient_ascent: Gradient ascent
count: Count
difference: Difference in means
logit: Logit
probit: Probit
linear: Linear
majority: Calling everyone a winner
take_up_hidden: Take-up hidden, rates known
two_stage: Two-stage least squares

# What a method is given
x: x
x_m: x, M
x_m_y: x, M, own outcome
lottery_observed: Lottery observed
lottery_hidden: Lottery hidden
plain: Plain
derived: Squares and interactions

# The published items
table_2_1: Table 2.1
table_2_2: Table 2.2
table_2_4: Table 2.4
table_2_6: Table 2.6
table_3_2: Table 3.2
table_3_2_paired: Table 3.2, paired runs
table_3_3: Table 3.3
table_3_4: Table 3.4
hvm_simulation: HVM simulation
hvm_colombia: Colombia table
gmr_run: Tables 2.1 and 2.2
gmlr_run: Tables 2.4 and 2.6
gmlr_uc_run: Tables 3.2 and 3.3

# Verdicts
by_chance: Outside by chance
claim: Claim
conjecture: Conjecture
consistent_count: Consistent
evidence: Evidence
item: Item
not_judged_count: Not judged
not_identified_count: Of all, not identified
numbers: Numbers
outside_the_range_count: Outside the range
p_failed: p, failed starts
p_good: p, good starts
p_value: p, all runs
runs: Runs
source: Source
uninformative_count: Uninformative
verdict: Verdict
verdict_good: Verdict, good starts
verdict_paired: Verdict, paired runs
low_paired: Low, paired runs
high_paired: High, paired runs
identified: Identified
borderline: Within Monte Carlo error
criteria: Criteria
miss: No.
median_error: Median relative error
accurate_runs: Accurate runs

# Designs and data
heavy_tails: Heavy-tailed noise (t with 3 degrees of freedom)
quadratic: Quadratic outcome
clusters: Randomised clusters
poor_linear: The thesis's assignment, linear outcome
poor_quadratic: The thesis's assignment, quadratic outcome
persistent: Separated classes that persist
independent: Separated, independent classes
crossed: Separated classes that cross
thesis: The thesis's GMLR-UC design
gaussian: Gaussian
skewed: Skewed
colombia: Colombia
jobs: JOBS II

# Columns that tell rows apart
case: Case
covariates: Covariates
data: Data
decile: Decile
design: Design
effect: Effect on the logit scale
features: Covariates
file: File
information: Information
link: Link
measure: Measure
method: Method
model: Model
noise: Noise
procedure: Procedure
quantity: Quantity
rows: Rows
true_correlation: True correlation

# Measures
ate: ATE
ate_coverage: Coverage of the 95% interval for the ATE
bias: Bias
bounds_hold: Bounds hold
capped: Stopped at the cap
compliers_effect: Compliers' effect
coverage: Coverage
coverage_own: Coverage, own outcome
error: Error against the true mean effect
floor: Floor
high: High
low: Low
higher_correlation: Higher correlation
lower_correlation: Lower correlation
pairing: Pairing
share: Share
shortfall: Mean shortfall in log-likelihood
solver: Solver
span: Mean span of the starts' ATEs
lower_bound: Lower bound
mean: Mean
mean_ate: Mean ATE
mean_estimate: Mean estimate
mean_square: Mean square
median: Median
median_steps: Median EM steps
median_width: Median width
median_width_observed: Median width, treatment observed
misclassification: Misclassification
missed: Failed starts
more_classes: More
note: Note
observed_share: Observed
one_class: One class
points_refused: Point values refused
poor_overlap: Overlap flagged as poor
predicted: Predicted
prediction_coverage: Coverage of the prediction interval
published: Published
rate: Contraction rate
reproduced: Rebuilt
rmse: RMSE
root_pehe: Root PEHE
samples: Samples
scaled_floor: Floor times the root of the rows
share_benefit: Share who benefit
share_identified: Share identified
share_recovered: Share recovered
standard_error: Its standard error
tau_coverage: Coverage of the 95% interval for the mean effect
true_ate: True ATE
truth: Truth
two_classes: Two classes
upper_bound: Upper bound

# The studies of accuracy, decisions and factors
adaptive: AdaptiveMixture
bcf: BCF
over_best: Over the best peer
over_bart: Over BART
over_bcf: Over BCF
over_causal_forest: Over the forest
width: Width
width_bcf: Width, BCF
coverage_bcf: Coverage, BCF
width_over_bcf: Width over BCF's
seen_designs: Seen
unseen_designs: Unseen
design_a: Nie and Wager's A
design_b: Nie and Wager's B
design_c: Nie and Wager's C
design_d: Nie and Wager's D
targeted_varying: Targeted selection, varying
targeted_constant: Targeted selection, constant
weak_constant: Weak trial, constant
weak_varying: Weak trial, varying
ihdp: IHDP
acic: ACIC 2016
sigmoids: Sigmoids (unseen)
waves: Waves (unseen)
rules: Rules (unseen)
spread_by_x: Spread that varies with x
benefit_gap: Gap in benefit
shuffled_epilepsy: 'Shuffled: epilepsy, 236 rows'
shuffled_job_training: 'Shuffled: job training, 445 rows'
shuffled_pensions: 'Shuffled: 401(k), 9,275 rows'
second_class_gmr: 'Second class: GMR'
second_class_gmlr: 'Second class: GMLR'
second_class_gmlr_uc: 'Second class: GMLR-UC'
second_class_adaptive: 'Second class: AdaptiveMixture'
threshold_missed: 'Threshold: average missed'
constant_confounded: Continuous and confounded
constant_yes_no: Yes or no, constant risk difference
constant_clustered: Randomised clusters
power: Power
power_peer: Power, EconML
gain_coverage: Coverage of the gain
regret: Regret
regret_peer: Regret, EconML
treated: The treated
overlap: The overlap
censored: Censored times
missing_at_random: Outcomes missing at random
measurement_noise: Measurement noise
classes: Classes
factors: Factors
chosen_rightly: Chosen rightly
story: Treatment follows
on_factor: The factor
on_measurements: The measurements
follows_factor: GMLR-UC, selection on the factor
doubly_robust: Doubly robust
spread: Spread of the chances
claimed: Effect claimed
claimed_unchecked: Without the check
cubic: A cubic
step: A step
interaction: An interaction
counterfactual_network: Counterfactual network
weights_by_arm: Weights for each arm
one_set: One set of weights
