import numpy as np
import pytest
from scipy.special import expit

from itemix import AdaptiveMixture, InputError, NotIdentifiedError, doubly_robust_ate

REGIONS = {
    "small group": lambda x: x[:, 2] == 1,
    "tail": lambda x: x[:, 0] > 1.5,
    "band": lambda x: np.abs(x[:, 0]) < 0.15,
    "corner": lambda x: (x[:, 0] > 0.5) & (x[:, 1] < -0.3),
    "oblique": lambda x: x[:, 0] + x[:, 1] > 1.6,
    "integer code": lambda x: x[:, 3] == 7,
}


def simulate_covariates(rng, row_count=3000):
    return np.c_[
        rng.standard_normal((row_count, 2)), rng.random(row_count) < 0.015, rng.integers(25, size=row_count)
    ]


@pytest.mark.parametrize("absent_arm", [0, 1])
@pytest.mark.parametrize("name", REGIONS)
def test_a_region_without_an_arm_is_excluded_whatever_its_share_and_shape(name, absent_arm):
    rng = np.random.default_rng(0)
    x = simulate_covariates(rng)
    in_region = REGIONS[name](x)
    t = np.where(in_region, 1 - absent_arm, rng.integers(2, size=len(x)))
    y = x[:, 0] + t + rng.standard_normal(len(x))
    average = doubly_robust_ate(y, t, x, target="common_support")
    assert average.has_counterpart[in_region].mean() < (0.25 if name == "oblique" else 0.05)
    assert average.has_counterpart[~in_region].mean() > 0.98
    assert average.estimate == pytest.approx(1, abs=0.12)
    assert average.target == "common_support"


def test_the_library_refuses_an_average_over_an_untreated_group():
    rng = np.random.default_rng(0)
    x = simulate_covariates(rng)
    t = rng.integers(2, size=len(x)) * (x[:, 2] == 0)
    y = t + rng.standard_normal(len(x))
    with pytest.raises(NotIdentifiedError, match="'treated' or 'common_support'"):
        doubly_robust_ate(y, t, x)
    model = AdaptiveMixture().fit(y, t, x)
    with pytest.raises(NotIdentifiedError, match="has_counterpart"):
        model.ate(x)
    assert model.ate(x, subset=model.has_counterpart(x)) == pytest.approx(model.average_.estimate)


@pytest.mark.parametrize("seed", range(4))
def test_a_few_extreme_propensities_in_a_smooth_tail_exclude_nobody(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((1500, 2))
    t = rng.random(1500) < expit(x @ [1, -2])
    average = doubly_robust_ate(x[:, 0] + t + rng.standard_normal(1500), t, x)
    assert average.propensity.min() < 0.05
    assert average.has_counterpart.all()


def test_a_treatment_that_the_covariates_determine_is_refused():
    x = np.random.default_rng(0).standard_normal((500, 2))
    with pytest.raises(InputError, match="Positivity violation"):
        doubly_robust_ate(x.sum(axis=1) ** 3 + np.sin(50 * x[:, 0]), x[:, 0] > 0, x)
