import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge

from itemix.learners.adapters import PerArmRegressor
from itemix.learners.canonical import canonicalize_table
from itemix.learners.cross_fitting import cross_fit, predict_out_of_fold
from itemix.learners.folds import assign_folds
from itemix.learners.glm import GammaMARS, LogisticMARS
from itemix.learners.mars import MARSRegressor
from itemix.learners.propensity import Calibration
from itemix.learners.ridge import RidgeRegressor
from itemix.learners.single_index import SingleIndexRegressor
from itemix.learners.stacking import StackedRegressor, solve_stacking_weights
from itemix.learners.training import TrainingSet


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def compute_rmse(predictions, truth):
    return np.sqrt(np.mean((predictions - truth) ** 2))


def test_ridge_matches_scikit_learn_at_its_tuned_penalty(rng):
    X, weights = rng.standard_normal((80, 6)), rng.uniform(0.5, 1.5, 80)
    y = 0.3 * X.sum(axis=1) + rng.standard_normal(80)
    learner = clone(RidgeRegressor()).fit(X, y, weights)
    peer = Ridge(learner.slope_penalty_).fit(X, y, weights)
    np.testing.assert_allclose(learner.predict(X)[:, 0], peer.predict(X), atol=1e-6)


@pytest.mark.parametrize("learner", [RidgeRegressor(), SingleIndexRegressor(), MARSRegressor(random_state=0)])
def test_each_regressor_predicts_every_one_of_three_arms(rng, learner):
    X, t = rng.standard_normal((1500, 3)), rng.integers(3, size=1500)
    means = np.outer(X[:, 0], [1, 2, -1]) + np.array([0, 1, 3])
    y = means[np.arange(1500), t] + 0.3 * rng.standard_normal(1500)
    assert compute_rmse(learner.fit(X, y, treatment=t).predict(X), means) < 0.05


def test_the_single_index_recovers_a_sparse_exponential(rng):
    X = rng.standard_normal((1000, 8))
    mean = np.exp(0.6 * X[:, 0] - 0.3 * X[:, 1])
    learner = SingleIndexRegressor().fit(X, mean + 0.2 * rng.standard_normal(1000))
    assert compute_rmse(learner.predict(X)[:, 0], mean) < 0.03
    assert np.abs(learner.weights_[2:]).max() < 0.02


def test_mars_selects_a_product_and_nothing_from_noise(rng):
    X, noise = rng.standard_normal((1000, 5)), rng.standard_normal(1000)
    mean = 2 * X[:, 0] * X[:, 1]
    assert compute_rmse(MARSRegressor(random_state=0).fit(X, mean + noise).predict(X)[:, 0], mean) < 0.15
    assert len(MARSRegressor(random_state=0).fit(X, noise).terms_) == 1 + 5


def test_the_logistic_model_matches_scikit_learn_and_finds_a_square(rng):
    X = rng.standard_normal((4000, 2))
    y = (rng.random(4000) < expit(2 * X[:, 0] - X[:, 1])).astype(float)
    peer = LogisticRegression(C=np.inf).fit(X, y).decision_function(X)
    assert compute_rmse(LogisticMARS(nonlinear=False).fit(X, y).predict(X)[:, 0], peer) < 0.02
    probability = expit(X[:, 0] ** 2 - 1)
    learner = LogisticMARS(random_state=0).fit(X, (rng.random(4000) < probability).astype(float))
    assert compute_rmse(expit(learner.predict(X)[:, 0]), probability) < 0.03


def test_the_gamma_model_recovers_a_log_linear_scale(rng):
    X = rng.standard_normal((3000, 2))
    learner = GammaMARS(random_state=0).fit(X, rng.exponential(np.exp(0.5 * X[:, 0])))
    assert compute_rmse(learner.predict(X)[:, 0], 0.5 * X[:, 0]) < 0.06


def test_calibration_corrects_overconfident_log_odds(rng):
    log_odds = rng.standard_normal(5000)
    calibration = Calibration.fit(2 * log_odds, rng.random(5000) < expit(log_odds), np.ones(5000))
    assert compute_rmse(calibration.transform(2 * log_odds), expit(log_odds)) < 0.02


def test_stacking_weights_are_inverse_variances_for_independent_errors(rng):
    residuals = rng.standard_normal((3, 100_000)) * np.sqrt([[1], [2], [4]])
    assert solve_stacking_weights(residuals) == pytest.approx(np.array([4, 2, 1]) / 7, abs=0.01)


def test_the_stack_prefers_the_candidate_that_fits(rng):
    z, t = rng.standard_normal((3, 600)), rng.integers(2, size=600)
    train = TrainingSet(z, z[0] * z[1] + t + 0.3 * rng.standard_normal(600), t, np.ones(600))
    stack = StackedRegressor(0).fit_training_set(train, np.arange(600) % 3, 3)
    assert stack.weights_[-1] > 0.9
    assert compute_rmse(stack.predict(z.T)[:, 0], z[0] * z[1]) < 0.1


def test_a_rows_prediction_does_not_depend_on_its_fold(rng):
    z, t, folds = rng.standard_normal((2, 90)), np.arange(90) % 2, np.arange(90) % 3

    def predict_all(y):
        models = cross_fit(PerArmRegressor(Ridge()), TrainingSet(z, y, t, np.ones(90)), folds, rng.spawn(3))
        return predict_out_of_fold(models, z, folds)

    is_unchanged = (predict_all(z[0]) == predict_all(z[0] + 100 * (folds == 1))).all(axis=1)
    np.testing.assert_array_equal(is_unchanged, folds == 1)


@pytest.mark.parametrize(
    ("is_nested", "varies", "is_split"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_a_cluster_is_split_only_to_keep_a_nested_covariate(rng, is_nested, varies, is_split):
    clusters = np.repeat(np.arange(12), 30)
    z = np.eye(12)[:, clusters] if is_nested else rng.standard_normal((2, 360))
    t = np.arange(360) % 2 if varies else clusters % 2
    folds, _ = assign_folds(
        TrainingSet(z, np.zeros(360), t, np.ones(360), clusters),
        rng.integers(2**63, size=360, dtype=np.uint64),
    )
    assert {len(set(folds[clusters == cluster])) > 1 for cluster in range(12)} == {is_split}


def test_the_canonical_form_ignores_order_units_and_sign(rng):
    x, y, t = rng.standard_normal((50, 3)), rng.standard_normal(50), rng.integers(2, size=50)
    order = rng.permutation(50)
    recoded = (5 + x * [2, -1, 100])[order, ::-1]
    standardizer, keys = canonicalize_table(x, y, t, np.ones(50), 0)
    recoded_standardizer, recoded_keys = canonicalize_table(recoded, y[order], t[order], np.ones(50), 0)
    np.testing.assert_array_equal(recoded_keys, keys[order])
    np.testing.assert_allclose(recoded_standardizer.transform(recoded), standardizer.transform(x)[:, order])
