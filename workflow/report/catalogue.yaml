# The caption of each table and figure, under the name of its rule.
captions:
  overview:
    section: What reproduced
    title: Every published number against its range
    text: 'Each point is one published number. The band is the range of its reruns: the central 95% over Monte
      Carlo replications or, for Colombia''s one data set, the extremes. The misses are numbered as in the next
      table. Table 3.2 appears twice, the second time against only the runs that pair the control and treated
      regressions correctly. The axis is logarithmic beyond ±2.'
    alt: A dot plot with one row for each published table. A shaded band marks the range of the reruns, and
      each number outside it is labelled with its row in the table of misses.
  verdicts:
    section: What reproduced
    title: Verdicts by table
    text: A number is consistent if it lies in its range, and uninformative if that range also spans over half
      of the plausible values. It is not judged if its data are missing or its design was changed. Outside by
      chance is the expected count if all were correct. Identification is a separate matter, as a procedure
      can reproduce a number that the data do not identify. The row for paired runs judges Table 3.2 a second
      time.
  claims:
    section: The papers' claims
    title: Claims in prose
    text: Each claim that the papers make in prose, tested on the results below. The papers state no cut-offs,
      so these are ours. A verdict is borderline if its statistic is within two Monte Carlo standard errors
      of the cut-off. Q is the expected complete-data log-likelihood that each EM step maximises, x the covariates,
      and M the measurements of a latent factor.
  table_2_1:
    section: GMR
    title: 'Table 2.1: GMR''s mixing proportions and means'
    text: The two rebuilt columns fit one seeded data set, with components matched to the nearest true ones.
      The published values come from another data set. Low and high bound the central 95% of the thesis's algorithm's
      results over Monte Carlo replications, and the verdict says whether the published value lies there. Y(0)
      and Y(1) are the potential outcomes; the thesis names its two components parallel and concurrent.
    shape: Rebuilt with the thesis's algorithm on one seeded data set. The means are those of x1, x2, Y(0) and
      Y(1).
  table_2_2:
    section: GMR
    title: 'Table 2.2: GMR''s covariances'
    text: 'The same fits as Table 2.1. No unit has both outcomes observed, so their covariance is not identified:
      the rerun''s value reflects its start, and is not an estimate. Low and high bound the central 95% of the
      thesis''s algorithm''s results over Monte Carlo replications, and the verdict says whether the published
      value lies there.'
    shape: 'Rebuilt with the thesis''s algorithm on one seeded data set. † marks a number that the procedure
      returns but the data do not identify: it is not an estimate.'
  figure_2_1:
    section: GMR
    title: 'Figure 2.1: Algorithm 2 by iteration'
    text: The thesis's figure plots Q, the expected complete-data log-likelihood, over one run of Algorithm
      2, and its text says that Q increases. Ours plots Q over one seeded run, beside the log-likelihood of
      the observed data, which alone must increase.
    alt: 'Two line charts over the iterations of Algorithm 2: the Q function, and the log-likelihood, which
      rises and levels off.'
  monte_carlo_gmr:
    section: GMR
    title: GMR over Monte Carlo replications
    text: Bias, root mean squared error (RMSE) and central 95% range of each identified parameter. A start is
      good if it ends within one log-likelihood unit of the best fit.
  table_2_3:
    section: GMLR
    title: 'Table 2.3: GMLR''s true slopes and variances'
    text: The design's values, as the config sets them.
    shape: The design's values. β holds the slopes and σ² is the variance.
  table_2_4:
    section: GMLR
    title: 'Table 2.4: GMLR''s estimated slopes and variances'
    text: The two rebuilt columns fit one seeded data set, with components matched to the nearest true ones.
      The published values come from another data set. Low and high bound the central 95% of the thesis's algorithm's
      results over Monte Carlo replications, and the verdict says whether the published value lies there.
    shape: Rebuilt with the thesis's algorithm on one seeded data set.
  table_2_5:
    section: GMLR
    title: 'Table 2.5: GMLR''s true mixing proportions'
    text: The design's values, as the config sets them.
    shape: The design's values.
  table_2_6:
    section: GMLR
    title: 'Table 2.6: GMLR''s estimated mixing proportions'
    text: The same fits as Table 2.4. Each arm has its own mixing proportions. Low and high bound the central
      95% of the thesis's algorithm's results over Monte Carlo replications, and the verdict says whether the
      published value lies there.
    shape: Rebuilt with the thesis's algorithm on one seeded data set.
  figure_2_2:
    section: GMLR
    title: 'Figure 2.2: Algorithm 3 by iteration'
    text: The thesis's figure plots Q, the expected complete-data log-likelihood, over one run of Algorithm
      3, and its text says that Q increases. Ours plots Q over one seeded run, beside the log-likelihood of
      the observed data, which alone must increase.
    alt: 'Two line charts over the iterations of Algorithm 3: the Q function, and the log-likelihood, which
      rises and levels off.'
  monte_carlo_gmlr:
    section: GMLR
    title: GMLR over Monte Carlo replications
    text: Bias, root mean squared error (RMSE) and central 95% range of each identified parameter. A start is
      good if it ends within one log-likelihood unit of the best fit.
  table_3_1:
    section: GMLR-UC
    title: 'Table 3.1: GMLR-UC''s true parameters'
    text: The design's values, as the config sets them.
    shape: The design's values. Each component's mixing proportion follows its name; β holds the slopes, α is
      the factor's effect and σ² the error variance.
  table_3_2:
    section: GMLR-UC
    title: 'Table 3.2: GMLR-UC''s estimated parameters'
    text: The two rebuilt columns fit one seeded data set, with components matched to the nearest true ones.
      The published values come from another data set. Low and high bound the central 95% of the thesis's algorithm's
      results over Monte Carlo replications, and the verdict says whether the published value lies there. That
      range mixes correctly paired and mispaired runs, so it would accept swapped regressions; the last three
      columns use the correctly paired runs alone.
    shape: Rebuilt with the thesis's algorithm on one seeded data set. Each component's mixing proportion follows
      its name, and its two regressions are paired as they were fitted.
  table_3_3:
    section: GMLR-UC
    title: 'Table 3.3: the measurement model'
    text: The same fits as Table 3.2. Maximum likelihood integrates the factor out; Pre-Post EM estimates it
      for each unit. Low and high bound the central 95% of the thesis's algorithm's results over Monte Carlo
      replications, and the verdict says whether the published value lies there.
    shape: Rebuilt with the thesis's algorithm on one seeded data set.
  table_3_4:
    section: GMLR-UC
    title: 'Table 3.4: error in individual effects'
    text: 'The precision in estimation of heterogeneous effects (PEHE): the mean squared error against each
      unit''s realised effect, predicting from x. The thesis defines a root, but its figure for GMLR-UC is only
      possible as a mean square, so that scale is used. It gives no settings for BART or the forest, so those
      are ours. Low and high bound a 95% prediction interval for one more replication.'
    shape: Means over Monte Carlo replications. The settings of BART and the forest are ours.
  figure_3_1:
    section: GMLR-UC
    title: 'Figure 3.1: Algorithm 4 by iteration'
    text: The thesis's figure plots Q, the expected complete-data log-likelihood, over one run of Algorithm
      4, and its text says that Q increases. Ours plots Q over one seeded run, beside the log-likelihood with
      each unit's factor as a parameter. That likelihood is unbounded, so the algorithm stops only because its
      steps become small.
    alt: 'Two line charts over the iterations of Algorithm 4: the Q function, and the log-likelihood, which
      keeps rising as the best measurement''s error variance shrinks.'
  monte_carlo_gmlr_uc:
    section: GMLR-UC
    title: GMLR-UC over Monte Carlo replications
    text: Bias, root mean squared error (RMSE) and central 95% range of each identified parameter. A start is
      good if it pairs the regressions correctly.
  moment_errors:
    section: The thesis's claims
    title: Errors in the components' means and variances
    text: The median error of the thesis's algorithms over Monte Carlo replications, relative to the true value,
      or to 1 where that is smaller. GMLR-UC's rows use its correctly paired runs, since the pairing is a separate
      claim. The variance of the effect depends on the unidentified correlation of the outcomes.
  q_decreases:
    section: The thesis's claims
    title: Does Q increase in every run?
    text: 'One point for each run: the most that Q, or the log-likelihood, falls below an earlier value. A run
      in which it only increases lies at zero. The axis is logarithmic above 1.'
    alt: For each of the three algorithms, the largest decrease in each run. Many runs have a decrease in Q,
      while the log-likelihood's points lie at zero.
  correlation:
    section: The thesis's claims
    title: The correlation reported, against its starting value
    text: The correlation of the two outcomes given x, in the first component, with one point for each replication.
      The blue band covers both of GMLR-UC's components.
    alt: Three scatter plots of the reported correlation against its starting value. For GMR and GMLR the points
      follow the diagonal, away from the truth. For GMLR-UC the start hardly
      varies, and the points lie around the truth.
  pre_post_collapse:
    section: The thesis's claims
    title: The error variance of the best measurement
    text: Estimates over Monte Carlo replications, on a logarithmic scale.
    alt: Two histograms of the first measurement's estimated error variance. Maximum likelihood centres on the
      truth, and Pre-Post EM lies far below it, as the published value does.
  effect_distributions:
    section: The thesis's claims
    title: The distribution of effects, fitted against true
    text: The tables' data sets, fitted by maximum likelihood. The band spans every coupling (joint distribution)
      of the two outcomes that the model leaves open.
    alt: For each model, the true distribution function of individual effects runs through the fitted band,
      which is narrowest for GMLR-UC.
  starts:
    section: The thesis's claims
    title: Single starts that fail
    text: A start of Algorithm 2 or 3 fails if it stops over one log-likelihood unit below the best fit, and
      one of Pre-Post EM if it mispairs the regressions. For maximum likelihood, the share of its own starts
      that end at another optimum.
  dependence_on_starts:
    section: The thesis's claims
    title: Dependence on the start
    text: How far Algorithm 2 stops below the maximum, over Monte Carlo replications; and the ATEs at which
      the HVM's EM ends when the effect is small, with one point for each data set and stopping rule. The further
      a point is above the line, the more its starts disagree.
    alt: A curve of the share of GMR's starts that stop short of the best fit by each amount, and a scatter
      plot of the highest against the lowest ATE that the HVM's starts reach on each data set.
  hvm_figure_1:
    section: The hidden treatment
    title: 'Figure 1: the hidden variable model (HVM)'
    text: The paper's figure is a diagram of the model, redrawn here from its text. Covariates and outcome are
      recorded, and the treatment is not.
    alt: A diagram with arrows from the covariates to the hidden treatment and to the outcome, and from the
      treatment to the outcome.
  hvm_figure_2:
    section: The hidden treatment
    title: 'Figure 2: misclassification and ATE by effect size'
    text: The paper's figure plots misclassification and the estimated ATE against the effect, for the HVM and
      an oracle that knows the parameters but not who was treated. Its text says that the two misclassify alike,
      and that the HVM's ATE is far off at small effects and converges to the oracle's. The first two panels
      rebuild it, as means over Monte Carlo replications.
    alt: As the effect grows, misclassification falls from a half to about a quarter for the model and the oracle
      alike, and the estimated ATE, too high at first, joins the truth.
  hvm_simulation:
    section: The hidden treatment
    title: The numbers behind Figure 2
    text: Low and high bound the central 95% of the estimated ATEs.
  hvm_by_sample_size:
    section: The hidden treatment
    title: Does the sample size matter?
    text: The paper reports, without a figure, that larger samples hardly change the results (its footnote 8).
      Tested here by maximum likelihood; the bands hold the central 95%.
    alt: With larger samples, misclassification stays level at each effect, while the estimated ATEs close in
      on the truth.
  hvm_sample_size:
    section: The hidden treatment
    title: The numbers by sample size
    text: Low and high bound the central 95% of the estimated ATEs.
  hvm_solvers:
    section: The hidden treatment
    title: Newton against gradient ascent
    text: Footnote 4. Both solvers get the same data sets, starts and stopping rule.
    alt: The distribution of each solver's error in the ATE, and a scatter plot of the ATE where EM stops against
      that at the maximum, for both solvers.
  hvm_colombia:
    section: The hidden treatment
    title: 'Colombia table: the voucher lottery'
    text: The lottery's result is hidden from k-means and the HVM, then used to score them. A rerun's value
      is its median over starts, and low and high their extremes; half of the k-means starts use standardised
      covariates. For the lottery's own ATE they span three adjustments, and for maximum likelihood they are
      its 95% interval. Where the ATE is not identified, the rerun's value is only what the
      procedure returns, and is not an estimate.
    shape: 'Medians over starts. † marks a number that the procedure returns but the data do not identify: it
      is not an estimate.'
  colombia_profile:
    section: The hidden treatment
    title: Colombia's profile likelihood
    text: The maximum log-likelihood at each size of the effect. The data rule out only effects whose curve
      is below the cutoff.
    alt: The profile log-likelihood against the ATE. It stays above the 95% cutoff over the whole range, so
      every effect in that range is compatible with the data.
  hidden_map:
    section: Where a hidden treatment can be found
    title: Effect size against sample size
    text: The paper's design. Darker is better. The effect counts as identified when its interval spans at most
      half of the possible range, and as recovered when it excludes zero too. A sample with too few rows for its
      covariates gets the whole range.
    alt: Two grids of effect size by rows. The effect is recovered, with a narrow interval, only where the effect
      or the sample is large.
  hidden_recovery:
    section: Where a hidden treatment can be found
    title: The numbers behind the map
    text: Beside each width stands that of least squares with the treatment observed.
  hidden_coverage:
    section: Where a hidden treatment can be found
    title: Coverage of the profile-likelihood interval
    text: The share of 95% intervals that hold the true ATE, on the paper's design.
  colombia_features:
    section: Where a hidden treatment can be found
    title: Colombia with derived features and another link
    text: The paper's proposals, with 95% intervals. Where the effect is not identified, no point is given.
  hidden_take_up:
    section: Where a hidden treatment can be found
    title: Only take-up hidden
    text: The effect on compliers from assignment and the two take-up rates, beside two-stage least squares on each
      person's true take-up, with the same covariates and 95% robust intervals.
  take_up_coverage:
    section: Where a hidden treatment can be found
    title: Hidden take-up under self-selection
    text: Coverage of the 95% interval where those who take the treatment up would have done better anyway.
  calibration:
    section: Does the uncertainty hold up
    title: Intervals on the GMLR-UC design
    text: GMLR-UC with its default settings, so with BIC and shrinkage.
  benefit_calibration:
    section: Does the uncertainty hold up
    title: Probabilities of benefit against outcomes
    text: Each point pools one decile of every sample.
    alt: The share who benefit against the predicted probability, by decile. The points lie along the diagonal.
  benefit_deciles:
    section: Does the uncertainty hold up
    title: The numbers by decile
    text: The mean predicted probability of benefit, and the share who benefit.
  chosen_components:
    section: Does the uncertainty hold up
    title: The number of classes that BIC chooses
    text: Shares of samples from the GMLR-UC design, counting the classes of the arm that has more.
  couplings:
    section: Does the uncertainty hold up
    title: With no coupling stated
    text: Coverage of the envelopes, and the assumption-free bounds on the share who benefit, compared to three
      decimals. GMLR-UC's envelopes assume that the residual correlation is zero, and its bounds do not.
  doubly_robust:
    section: Does the uncertainty hold up
    title: The doubly robust average
    text: Coverage of its 95% interval where a Gaussian linear model is wrong or overlap is poor.
  error_by_dimension:
    section: The thesis's open questions
    title: Error as covariates are added
    text: The GMLR-UC design with further covariates that have no effect. All methods predict from x and M.
    alt: Each method's error rises as covariates with no effect are added.
  dimension:
    section: The thesis's open questions
    title: The numbers by dimension
    text: Root mean squared error against the true mean effect.
  error_by_iteration:
    section: The thesis's open questions
    title: Error by EM iteration and sample size
    text: 'Plain EM for GMLR, started near the truth: the slopes'' median distance over fresh samples.'
    alt: The distance to the truth falls with each iteration to a floor that is lower with more rows, and the distance
      to EM's limit falls geometrically.
  contraction:
    section: The thesis's open questions
    title: Contraction rate and statistical floor
    text: Each iteration multiplies the distance to EM's limit by the rate. The floor is the distance from the truth
      that remains; the last figure is constant if it shrinks with the root of the rows.
  judge:
    section: What reproduced
    title: Every published number
    text: One row for each published number and procedure, with the range of the rebuilt results and the verdict.
  write_report:
    section: What reproduced
    title: The report
    text: What reproduced and what did not, then every table and figure with the command that rebuilds it.
  joint_tests:
    section: What reproduced
    title: Numbers from one run, judged together
    text: Each p is the share of reruns that lie as far from their centre, in Mahalanobis distance, as the published
      numbers do. The cut-off is 0.05, and a p needs at least 20 runs. A good start reaches the maximum likelihood
      or, for the thesis's Algorithm 4 (Pre-Post EM), pairs the regressions correctly. The last column names
      each p that is within two Monte Carlo standard errors of the cut-off.
  causes:
    section: What reproduced
    title: The misses, and their likely causes
    text: Each published number outside its range, from low to high; then, unnumbered, the sets of numbers that
      no typical run gives together. The causes are conjecture, as the papers' code is not public. The evidence
      is computed from this run.
  every_method:
    section: GMLR-UC
    title: Every method, at each level of information
    text: All methods meet the same data sets; compare them only at equal information. The oracle knows the
      parameters. A fitted method can score a slightly lower PEHE, because it is scored on the units that it
      was fitted to, whose observed outcomes are part of their realised effects; none can beat the oracle against
      the true mean effect. GMLR-UC always learns from M, so the fair comparison is the one given x and M. IPW
      is inverse probability weighting.
  pairing:
    section: The thesis's claims
    title: Which control regression goes with which treated regression
    text: A fit is paired correctly if both regressions of each component are nearest to the same true component.
      Each component implies a correlation of the two outcomes; the table gives the medians of the lower and
      the higher one, and their error. A run is accurate if both are within 0.1 of the truth.
  hvm_solver_accuracy:
    section: The hidden treatment
    title: The accuracy of each solver
    text: The error is against the true ATE, and the shortfall against the maximum of the likelihood.
  error_ratios:
    section: Accuracy
    title: AdaptiveMixture's error over each peer's
    text: Geometric means over the designs below; under 1 is better. The designs that were seen guided the building
      of the method. The unseen ones were fixed beforehand and first run when it was finished.
  effect_errors:
    section: Accuracy
    title: Error in each person's mean effect
    text: The root mean squared error against the true mean effect, averaged over samples. Every method gets the
      same rows and columns. Coverage and width are those of the 95% intervals.
  prediction_coverage:
    section: Accuracy
    title: Prediction intervals for a person's own effect
    text: Coverage of AdaptiveMixture's 90% intervals, with the true correlation stated. On the thesis's design
      it is given the measurements instead. The gap is the mean probability of benefit less the share who benefit.
  false_alarms:
    section: Accuracy
    title: Finding what is not there
    text: With the arm shuffled in a real table, the share of 95% intervals for the mean effect that exclude zero.
      On noise with 15 covariates and 80 rows in an arm, the share of fits with a second class. With an effect of
      5 where x is over 1, the share of GMLR's 95% intervals that miss the average.
  false_differences:
    section: Differences and decisions
    title: Differences that are not there
    text: The share of samples, each of 600 rows, in which people are found to differ though the effect is constant.
      The test's level is 5%.
  power_and_regret:
    section: Differences and decisions
    title: Where the effect varies
    text: Power is the share of samples in which differences are found. Regret is the gain for each person that
      a rule of depth two forgoes, when treatment costs what it gains on average. The peers are EconML's DRTester,
      with a causal forest, and its DRPolicyTree.
  design_coverage:
    section: Differences and decisions
    title: Other targets, censoring and missing outcomes
    text: Coverage of the average's 95% interval, in samples of 600 rows. Censoring and missing outcomes depend
      on the covariates and the arm.
  two_stories:
    section: Factors
    title: Two stories of who was treated
    text: Mean estimates of the average effect, with measurement noise of 1.2. Every method is given the measurements.
      Each is right under one story alone, so the story is the user's to state.
  selection_coverage:
    section: Factors
    title: Where treatment follows the factor
    text: 'GMLR-UC with selection on the factor and the true number of classes: coverage of its 95% interval for
      the average effect, from 60 bootstrap replicates, in samples of 1,000 rows.'
  chosen_factors:
    section: Factors
    title: The number of factors
    text: BIC's choice from six measurements and 2,000 rows, and the coverage of the 90% prediction intervals that
      follow.
  own_chances:
    section: Where a hidden treatment can be found
    title: With a known chance of treatment for each row
    text: Each row's chance is drawn evenly from 0.5 ± the spread, so a spread of 0 is the paper's design. An effect
      is recovered if it is identified and its interval excludes zero.
  false_effects:
    section: Where a hidden treatment can be found
    title: Curves that could pass for a treatment
    text: Nobody is treated. The share of samples whose 95% interval excludes zero, with the check against curves
      and without it.
  one_set_of_weights:
    section: GMLR
    title: Algorithm 3 with shared mixing proportions
    text: The algorithm's text gives both arms one set of mixing proportions (weights), while the design and
      Table 2.6 give each arm its own. Both versions fit the same data set from the same start.
  pre_post_contraction:
    section: The thesis's open questions
    title: The same for Pre-Post EM
    text: On the GMLR-UC design. Pre-Post EM fits a factor for each person, so its parameters grow with the rows.
      A last figure that grows with the rows shows a bias that more data do not remove.
  with_the_network:
    section: GMLR-UC
    title: With the counterfactual network
    text: All methods meet the same samples; compare them only at equal information. The network is CATENets' CFRNet,
      with its default layers and early stopping.
