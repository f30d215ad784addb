import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from itemix import GMLR, GMLRUC, NotIdentifiedError
from itemix.distributions.bounds import compute_makarov_bounds
from itemix.distributions.coupling import build_class_table, maximize_expectation
from itemix.distributions.distribution import EffectDistribution
from itemix.distributions.outcomes import ArmMixture
from itemix.metrics import compute_coverage, compute_root_pehe

SEEDS = st.integers(0, 9999)
CLASS_COUNTS = st.integers(1, 3)


def make_random_arm(rng, K, row_count=4):
    return ArmMixture.from_arrays(
        rng.dirichlet(np.ones(K))[:, None],
        rng.normal(0, 2, (K, row_count)),
        rng.normal(0, 1, (K, 1)),
        rng.uniform(0.3, 2, (K, 1)),
    )


def make_true_distribution(design, x, m=None, y=None, t=None):
    """Return the EffectDistribution that a RegressionDesign's parameters imply."""
    factor_mean, factor_variance = 0.0, 1.0
    if m is not None:
        weighted_loadings = np.divide(design.loadings, design.measurement_noise)
        factor_variance = 1 / (1 + weighted_loadings @ design.loadings)
        factor_mean = factor_variance * m @ weighted_loadings
    weights, intercepts, alpha, variances = np.array(
        [design.weights, design.intercepts, design.factor_effects, design.variances]
    )[..., None]
    means = intercepts + design.slopes @ x.T + alpha * factor_mean
    arms = map(ArmMixture.from_arrays, weights, means, alpha * np.sqrt(factor_variance), np.sqrt(variances))
    return EffectDistribution(*arms, design.rho, design.classes, y, t)


@pytest.mark.parametrize("name", ["gmlr", "gmlr_uc"])
@pytest.mark.parametrize("is_observed", [False, True])
def test_true_distribution_matches_simulated_effects(draw, name, is_observed):
    sample = draw(name, n=40_000)
    observations = (sample.y, sample.t) if is_observed else ()
    delta = make_true_distribution(sample.design, sample.x, sample.measurements, *observations)
    levels = [0.1, 0.5, 0.9]
    np.testing.assert_allclose(np.quantile(delta.cdf(sample.effect), levels), levels, atol=0.01)
    assert np.mean((sample.effect - delta.mean()) ** 2) == pytest.approx(np.mean(delta.std() ** 2), rel=0.04)
    probabilities = delta.prob_benefit(1, lower_is_better=True)
    assert probabilities.mean() == pytest.approx(np.mean(sample.effect < -1), abs=0.01)


def test_implied_correlation_matches_simulated_outcomes(draw):
    sample = draw("gmlr_uc", n=100_000, assignment=[0, 0])
    is_near_origin = np.abs(sample.x).max(axis=1) < 0.3
    correlation = make_true_distribution(sample.design, np.zeros((1, 2))).correlation()
    assert correlation[0] == pytest.approx(np.corrcoef(sample.outcomes[is_near_origin].T)[0, 1], abs=0.04)


@given(SEEDS, CLASS_COUNTS, CLASS_COUNTS, st.floats(-1, 1), st.booleans())
def test_every_coupling_lies_inside_the_envelope_and_the_bounds(seed, K0, K1, rho, is_observed):
    rng = np.random.default_rng(seed)
    arms = make_random_arm(rng, K0), make_random_arm(rng, K1)
    observations = (rng.normal(0, 2, 4), rng.integers(2, size=4)) if is_observed else ()
    specified = EffectDistribution(*arms, rho, rng.random((K0, K1)), *observations)
    unspecified = EffectDistribution(*arms, None, None, *observations)
    ranges = [unspecified.prob_benefit_range()]
    if not is_observed:
        ranges.append(unspecified.prob_benefit_bounds())
    for low, high in ranges:
        assert compute_coverage((low - 1e-4, high + 1e-4), specified.prob_benefit()) == 1
    low, high = unspecified.interval(0.8)
    assert compute_coverage((low - 1e-3, high + 1e-3), np.array(specified.interval(0.8))) == 1


@given(SEEDS, CLASS_COUNTS, CLASS_COUNTS)
def test_ppf_inverts_the_cdf_and_pdf_is_its_derivative(seed, K0, K1):
    rng = np.random.default_rng(seed)
    delta = EffectDistribution(make_random_arm(rng, K0), make_random_arm(rng, K1), 0.3, "matched")
    quantile = delta.ppf(0.2)
    derivative = (delta.cdf(quantile + 1e-5) - delta.cdf(quantile)) / 1e-5
    np.testing.assert_allclose(delta.cdf(quantile), 0.2, atol=1e-5)
    np.testing.assert_allclose(derivative, delta.pdf(quantile), atol=1e-4)


@given(SEEDS, CLASS_COUNTS, CLASS_COUNTS)
def test_makarov_bounds_match_a_fine_grid(seed, K0, K1):
    rng = np.random.default_rng(seed)
    control, treated = (make_random_arm(rng, K).marginalize() for K in (K0, K1))
    grid = np.linspace(-20, 20, 8001)[:, None]
    differences = control.cdf(grid - 0.5) - treated.cdf(grid)
    expected = [differences.max(axis=0), 1 + differences.min(axis=0)]
    np.testing.assert_allclose(compute_makarov_bounds(control, treated, 0.5), expected, atol=0.01)


@given(SEEDS, CLASS_COUNTS, CLASS_COUNTS)
def test_maximum_over_class_tables_matches_a_linear_program(seed, K0, K1):
    rng = np.random.default_rng(seed)
    values = rng.random((K0, K1, 1))
    control, treated = (rng.dirichlet(np.ones(K))[:, None] for K in (K0, K1))
    constraints = np.vstack([np.kron(np.eye(K0), np.ones(K1)), np.kron(np.ones(K0), np.eye(K1))])
    marginals = np.r_[control, treated][:, 0]
    expected = -linprog(-values.ravel(), A_eq=constraints, b_eq=marginals).fun
    excess = maximize_expectation(values, control, treated)[0] - expected
    assert -1e-8 < excess < (1e-8 if max(K0, K1) <= 2 else 0.5)
    np.testing.assert_allclose(
        constraints @ build_class_table("matched", control, treated).ravel(), marginals
    )


@pytest.mark.parametrize(
    "changes",
    [{}, {"classes": "independent"}, {"intercepts": ((0, 8), (10, 2))}],
    ids=["matched", "independent", "crossed"],
)
def test_separated_classes_have_valid_intervals_and_no_point_summaries(draw, changes):
    sample = draw("separated", **changes)
    model = GMLR().fit(sample.y, sample.t, sample.x)
    delta = model.effect_distribution(sample.x)
    with pytest.raises(NotIdentifiedError, match="classes="):
        delta.prob_benefit()
    assert compute_coverage(delta.interval(0.9), sample.effect) >= 0.87
    low, high = np.mean(model.prob_benefit_bounds(sample.x), axis=1)
    assert low <= np.mean(sample.effect > 0) <= high


def test_bounds_with_sampling_error_cover_a_probability_on_the_boundary(draw):
    sample = draw("separated", rho=0.9)
    model = GMLR().fit(sample.y, sample.t, sample.x)
    plug_in_low, _ = np.mean(model.prob_benefit_bounds(sample.x, alpha=None), axis=1)
    low, high = np.mean(model.prob_benefit_bounds(sample.x, alpha=0.05), axis=1)
    assert (sample.effect > 0).all()
    assert low < plug_in_low
    assert high > 0.999


def test_specified_coupling_has_point_summaries(draw):
    sample = draw("separated")
    delta = GMLR().fit(sample.y, sample.t, sample.x).effect_distribution(sample.x, rho=0, classes="matched")
    assert np.median(delta.ppf(0.5)) == pytest.approx(2, abs=0.3)
    low, _ = delta.sensitivity([-0.9, 0, 0.9])
    assert (np.diff(low.mean(axis=1)) > 0).all()


@pytest.mark.parametrize(("is_observed", "max_root_pehe"), [(False, 1.7), (True, 1.15)])
def test_predictions_are_calibrated_on_the_thesis_design(draw, is_observed, max_root_pehe):
    coverages, errors, decile_errors = [], [], []
    for replication in range(6):
        sample = draw("gmlr_uc", replication)
        model = GMLRUC().fit(sample.y, sample.t, sample.x, sample.m)
        observations = (sample.y, sample.t) if is_observed else ()
        delta = model.effect_distribution(sample.x, sample.m, *observations)
        coverages.append(compute_coverage(delta.interval(0.9), sample.effect))
        errors.append(compute_root_pehe(delta.mean(), sample.effect))
        assert (delta.std() > 0).all()  # and so no NotIdentifiedError
        probabilities = delta.prob_benefit()
        residuals = (probabilities - (sample.effect > 0))[np.argsort(probabilities)]
        decile_errors.append(residuals.reshape(10, -1).mean(axis=1))
    assert 0.87 < np.mean(coverages) < 0.94
    assert np.mean(errors) < max_root_pehe
    assert np.abs(np.mean(decile_errors, axis=0)).max() < 0.07


def test_shared_mixing_proportions_average_over_pairings(draw):
    sample = draw("gmlr_uc", n=3000)
    model = GMLRUC(2, mixing="shared").fit(sample.y, sample.t, sample.x, sample.m)
    assert model.pairing_weights_.sum() == pytest.approx(1)
    assert len(model.pairing_weights_) == 2
    interval = model.effect_distribution(sample.x, sample.m, classes="matched").interval(0.9)
    assert compute_coverage(interval, sample.effect) == pytest.approx(0.9, abs=0.04)
    model.set_params(n_components=1).fit(sample.y, sample.t, sample.x, sample.m)
    assert model.pairing_weights_.tolist() == [1]
