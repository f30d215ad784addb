"""The heterogeneity test and the policy tree, compared with EconML's."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from econml.dml import CausalForestDML
from econml.policy import DRPolicyTree
from econml.validate import DRTester
from scipy.special import ndtr
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression

from itemix.analysis.analysis import analyze
from itemix.arrays import Array
from itemix.replication.designs import RegressionDesign
from itemix.replication.further.accuracy_designs import BenchmarkDataset, simulate_design
from itemix.replication.simulate import make_rng

HETEROGENEOUS_DESIGNS = ("design_a", "design_b", "design_d", "targeted_varying", "weak_varying", "thesis")
TEST_SET_COUNT = 4  # independent samples on which a policy's true value is measured
EPSILON = 1e-9  # lets an interval of zero width cover despite rounding


@dataclass(frozen=True)
class DecisionRecord:
    design: str
    power: bool
    power_peer: bool
    gain_coverage: bool
    regret: float
    regret_peer: float


def check_decisions(index: int, thesis: RegressionDesign, seed: int) -> list[DecisionRecord]:
    """Return the test's rejection and the policy's regret, for itemix and EconML, on replication `index`.

    The cost of treatment equals the ATE, so that the optimal policy is not constant.
    """
    records = []
    for name in HETEROGENEOUS_DESIGNS:
        train = simulate_design(name, index, thesis, seed + 1)
        test_sets = [simulate_design(name, index, thesis, seed + 2 + k) for k in range(TEST_SET_COUNT)]
        x_test = np.concatenate([test.x for test in test_sets])
        tau_test = np.concatenate([test.tau for test in test_sets])
        net_outcome = train.y - tau_test.mean() * train.t
        net_effects = tau_test - tau_test.mean()
        covariates = [f"x{j}" for j in range(x_test.shape[1])]
        table = pd.DataFrame(train.x, columns=covariates).assign(y=net_outcome, t=train.t)
        study = analyze(table, outcome="y", treatment="t", covariates=covariates, higher_is_better=True)
        actions = study.predict(pd.DataFrame(x_test, columns=covariates)).treat.fillna(0)
        gain = float(np.mean(net_effects * actions))
        optimal_gain = float(np.maximum(net_effects, 0).mean())
        baseline_seed = int(make_rng(seed, "peers", name, index).integers(2**31))
        with warnings.catch_warnings(action="ignore"):  # scikit-learn warns about EconML's internal calls
            baseline_rejects = _run_econml_test(train, baseline_seed)
            baseline_actions = _fit_econml_policy(net_outcome, train, baseline_seed).predict(x_test)
        policy = study.summary["policy"]
        records.append(
            DecisionRecord(
                design=name,
                power=study.summary["heterogeneity"]["found"],
                power_peer=baseline_rejects,
                gain_coverage=policy["low"] - EPSILON <= gain <= policy["high"] + EPSILON,
                regret=optimal_gain - gain,
                regret_peer=optimal_gain - float(np.mean(net_effects * baseline_actions)),
            )
        )
    return records


def _make_nuisance_models(seed: int) -> tuple[RandomForestRegressor, LogisticRegression]:
    """Return unfitted outcome and propensity models, seeded with `seed`."""
    outcome_model = RandomForestRegressor(50, min_samples_leaf=5, max_features=0.5, random_state=seed)
    return outcome_model, LogisticRegression(max_iter=1000)


def _run_econml_test(dataset: BenchmarkDataset, seed: int) -> bool:
    """Return whether DRTester's best linear predictor rejects at a one-sided 5% on half of `dataset`.

    The CATE model is a causal forest fitted to the other half.
    """
    outcome_model, propensity_model = _make_nuisance_models(seed)
    y, t, x = dataset.y, dataset.t.astype(int), dataset.x
    train, test = slice(len(y) // 2), slice(len(y) // 2, None)
    forest = CausalForestDML(
        model_y=outcome_model, model_t=propensity_model, discrete_treatment=True, n_jobs=1, random_state=seed
    )
    forest.fit(y[train], t[train], X=x[train])
    tester = DRTester(model_regression=outcome_model, model_propensity=propensity_model, cate=forest, cv=3)
    result = tester.fit_nuisance(x[test], t[test], y[test]).evaluate_blp(x[test], x[train])
    return bool(ndtr(-result.params[0] / result.errs[0]) < 0.05)


def _fit_econml_policy(y: Array, dataset: BenchmarkDataset, seed: int) -> DRPolicyTree:
    """Return a depth-2 doubly robust policy tree for the outcome y on `dataset`."""
    outcome_model, propensity_model = _make_nuisance_models(seed)
    tree = DRPolicyTree(
        model_regression=outcome_model,
        model_propensity=propensity_model,
        max_depth=2,
        min_samples_leaf=10,
        min_propensity=0.01,
        honest=False,
        cv=3,
        random_state=seed,
    )
    return tree.fit(y, dataset.t.astype(int), X=dataset.x)
