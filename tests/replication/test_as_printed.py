import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from itemix import GMLR, GMLRUC, GMR
from itemix.replication.wang.algorithm_2 import run_gaussian_mixture_em, run_gmr_em
from itemix.replication.wang.algorithm_3 import run_gmlr_em
from itemix.replication.wang.algorithm_4 import pre_post_em
from itemix.replication.wang.maximum_likelihood import extract_parameters
from itemix.replication.wang.parameters import GMRParameters, get_true_parameters
from itemix.replication.wang.quantities import align_components


def test_algorithm_1_agrees_with_scikit_learn(simulate_design, config):
    data = np.c_[simulate_design("gmr").x, simulate_design("gmr").outcomes]
    initial = GMRParameters(np.array([0.5, 0.5]), data[:2], np.stack([np.eye(4)] * 2))
    fit, trace, reached_max_iter = run_gaussian_mixture_em(
        data, initial, config.as_printed.model_copy(update={"tol": 1e-9})
    )
    reference = GaussianMixture(
        2,
        tol=1e-13,
        reg_covar=0,
        max_iter=1000,
        weights_init=initial.weights,
        means_init=initial.means,
        precisions_init=initial.covariances,
    ).fit(data)
    assert not reached_max_iter
    assert trace[-1, 1] == pytest.approx(reference.score(data) * 1000)
    np.testing.assert_allclose(fit.means, reference.means_, atol=1e-6)
    np.testing.assert_allclose(fit.covariances, reference.covariances_, atol=1e-6)


@pytest.mark.parametrize(
    ("algorithm", "estimator", "name"), [(run_gmr_em, GMR, "gmr"), (run_gmlr_em, GMLR, "gmlr")]
)
def test_algorithms_2_and_3_converge_to_the_maximum_likelihood(
    simulate_design, config, algorithm, estimator, name
):
    sample, settings = simulate_design(name), config.as_printed.model_copy(update={"tol": 1e-4})
    runs = [algorithm(sample, 2, settings, np.random.default_rng(seed)) for seed in range(4)]
    model = estimator(**dict(getattr(config.models, name))).fit(sample.y, sample.t, sample.x)
    assert all(np.diff(run.trace[:, 1]).min() > -1e-8 for run in runs)
    assert max(run.trace[-1, 1] for run in runs) == pytest.approx(model.log_likelihood_, abs=0.01)


def test_pre_post_collapses_the_error_variance_that_maximum_likelihood_recovers(simulate_design, config):
    sample = simulate_design("gmlr_uc", n=10_000)
    parameters = pre_post_em(sample, 2, config.as_printed, np.random.default_rng(0)).parameters
    assert parameters.measurement_variances[0] < 0.02
    np.testing.assert_allclose(parameters.loadings, [2, 1, 0.5, 0.25], atol=0.08)
    assert GMLRUC().fit(sample.y, sample.t, sample.x, sample.m).measurement_noise_[0] == pytest.approx(
        0.1, abs=0.03
    )


def test_reaching_max_iter_is_reported(simulate_design, config):
    run = run_gmlr_em(
        simulate_design("gmlr"),
        2,
        config.as_printed.model_copy(update={"max_iter": 3}),
        np.random.default_rng(0),
    )
    assert run.reached_max_iter
    assert len(run.trace) == 3


def test_shared_weights_converge_to_the_maximum_likelihood(simulate_design, config):
    sample, settings = simulate_design("gmlr"), config.as_printed.model_copy(update={"tol": 1e-4})
    runs = [
        run_gmlr_em(sample, 2, settings, np.random.default_rng(seed), shared_weights=True)
        for seed in range(6)
    ]
    model = GMLR(**dict(config.models.gmlr) | {"mixing": "shared"}).fit(sample.y, sample.t, sample.x)
    np.testing.assert_allclose(*runs[0].parameters.weights)
    assert max(run.trace[-1, 1] for run in runs) == pytest.approx(model.log_likelihood_, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["gmr", "gmlr", "gmlr_uc"])
def test_aligning_components_preserves_the_likelihood(simulate_design, config, name, seed):
    sample, design = simulate_design(name, seed, n=300), getattr(config.designs, name)
    algorithm, estimator = {
        "gmr": (run_gmr_em, GMR),
        "gmlr": (run_gmlr_em, GMLR),
        "gmlr_uc": (pre_post_em, GMLRUC),
    }[name]
    model = estimator(**dict(getattr(config.models, name))).fit(
        sample.y, sample.t, sample.x, sample.measurements
    )
    fits = [
        extract_parameters(model),
        algorithm(sample, 2, config.as_printed, np.random.default_rng(seed)).parameters,
    ]
    assert compute_log_likelihood(fits[0], sample) == pytest.approx(model.log_likelihood_)
    for fit in fits:
        assert compute_log_likelihood(
            align_components(fit, get_true_parameters(design)), sample
        ) == pytest.approx(compute_log_likelihood(fit, sample))


def compute_log_likelihood(fit, sample):
    """Return the observed-data log-likelihood of the parameters `fit` on `sample`, from SciPy."""
    total = 0
    for arm in (0, 1):
        x, m, y = (array[sample.t == arm] for array in (sample.x, sample.m, sample.y))
        densities = []
        for k in range(2):
            if isinstance(fit, GMRParameters):
                observed = [0, 1, 2 + arm]
                normal = multivariate_normal(
                    fit.means[k, observed], fit.covariances[k][np.ix_(observed, observed)]
                )
                densities.append(fit.weights[k] * normal.pdf(np.c_[x, y]))
                continue
            loadings = np.r_[fit.loadings, fit.factor_effects[arm, k]]
            variances = np.r_[fit.measurement_variances, fit.variances[arm, k]]
            normal = multivariate_normal(cov=np.outer(loadings, loadings) + np.diag(variances))
            densities.append(fit.weights[arm, k] * normal.pdf(np.c_[m, y - x @ fit.slopes[arm, k]]))
        total += np.log(sum(densities)).sum()
    return total
