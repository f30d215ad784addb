"""Selection into treatment on the latent factor, and selection of the number of factors."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit, ndtr

from itemix.arrays import Array
from itemix.errors import InputError
from itemix.metrics import compute_coverage
from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.replication.simulate import make_rng

# These values are part of the designs' definitions.
SAMPLE_SIZE, TRUE_ATE = 1000, 1.0
LOADINGS = np.array([1, 0.8, 0.7, 0.6])
TWO_FACTOR_LOADINGS = np.array([[1, 0.8, 0.7, 0.2, 0, 0], [0, 0.2, 0, 0.9, 0.8, 0.7]])


@dataclass(frozen=True)
class SelectionRecord:
    link: str
    measurement_noise: float
    classes: int
    bias: float
    coverage: bool


def simulate_selection(
    rng: np.random.Generator, mechanism: str, link: str, measurement_std: float, n_components: int
) -> tuple[Array, Array, Array, Array]:
    """Return y, t, x and m, where t depends on the "factor" or on the "measurements", as `mechanism` says.

    A second class has an intercept that is 5 higher in both arms.
    """
    n = SAMPLE_SIZE
    x = rng.standard_normal((n, 2))
    factor = rng.standard_normal(n)
    m = np.outer(factor, LOADINGS) + measurement_std * rng.standard_normal((n, len(LOADINGS)))
    linear_predictor = (1.5 * factor if mechanism == "factor" else 0.35 * m @ LOADINGS) + 0.3 * x[:, 0]
    t = rng.random(n) < (expit(linear_predictor) if link == "logit" else ndtr(0.6 * linear_predictor))
    labels = rng.integers(n_components, size=n)
    y = x @ [1, 0.5] + 2 * factor + TRUE_ATE * t + 5 * labels + rng.standard_normal(n)
    return y, t, x, m


def check_selection(index: int, seed: int) -> list[SelectionRecord]:
    """Return GMLR-UC's ATE error and coverage under selection on the factor, on replication `index`."""
    records = []
    for cell in product(("logit", "probit"), (0.5, 1.2), (1, 2)):
        y, t, x, m = simulate_selection(make_rng(seed, "selection", *cell, index), "factor", *cell)
        model = GMLRUC(cell[2], selection="factor", n_init=3, n_bootstrap=60, tol=1e-6).fit(y, t, x, m)
        try:
            estimate = model.ate(x, m, T=t)
            low, high = model.ate_interval(x, m, T=t)
        except InputError:  # a spurious dependence of the classes on x; counts as non-coverage
            estimate = low = high = np.nan
        records.append(SelectionRecord(*cell, estimate - TRUE_ATE, low <= TRUE_ATE <= high))
    return records


def check_factor_count(index: int, seed: int) -> list[dict]:
    """Return whether BIC selects the true number of factors, and the coverage, on replication `index`."""
    n = 2000
    records = []
    for n_factors, loadings in (
        (1, TWO_FACTOR_LOADINGS.sum(axis=0, keepdims=True)),
        (2, TWO_FACTOR_LOADINGS),
    ):
        rng = make_rng(seed, "factors", n_factors, index)
        x = rng.standard_normal((n, 2))
        factors = rng.standard_normal((n, n_factors))
        t = rng.random(n) < 0.5
        m = factors @ loadings + 0.7 * rng.standard_normal((n, loadings.shape[1]))
        y0 = x[:, 0] + factors @ [1, 1.5][:n_factors] + rng.standard_normal(n)
        y1 = 1 + x.sum(axis=1) + factors @ [2, 0.5][:n_factors] + rng.standard_normal(n)
        y = np.where(t, y1, y0)
        model = GMLRUC(n_factors="auto").fit(y, t, x, m)
        records.append(
            {
                "factors": n_factors,
                "chosen_rightly": model.n_factors_ == n_factors,
                "coverage": compute_coverage(model.effect_distribution(x, m).interval(), y1 - y0),
                "coverage_own": compute_coverage(model.effect_distribution(x, m, y, t).interval(), y1 - y0),
            }
        )
    return records
