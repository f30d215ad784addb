"""Whatever order, labels or null values a container carries are honoured, or else rejected."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from itemix import (
    GMLR,
    GMLRUC,
    GMR,
    AdaptiveMixture,
    HiddenTreatment,
    InputError,
    analyze,
    compliers_effect,
    doubly_robust_ate,
)

COVARIATES, MEASUREMENTS = ["a", "b", "site"], ["m1", "m2", "m3"]


def make_sample(seed=0, n=400):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.standard_normal((n, 2)).round(1), columns=["a", "b"])
    table["site"], table["t"], factor = (
        rng.choice(["x", "y", "z"], n),
        rng.random(n) < 0.5,
        rng.standard_normal(n),
    )
    table[MEASUREMENTS] = factor[:, None] + rng.standard_normal((n, 3))
    return table.assign(
        y=table.b + (table.site == "x") + table.t * (1 + table.a) + factor + rng.standard_normal(n)
    )


def make_effect_function(estimator):
    return lambda table, x: np.sort(estimator().fit(table.y, table.t, x).effect(x))


ESTIMATORS = {
    "gmr": make_effect_function(GMR),
    "gmlr": make_effect_function(GMLR),
    "adaptive": make_effect_function(AdaptiveMixture),
    "gmlr_uc": lambda table, x: np.sort(GMLRUC().fit(table.y, table.t, x, table[MEASUREMENTS]).effect(x)),
    "average": lambda table, x: doubly_robust_ate(table.y, table.t, x).estimate,
    "compliers": lambda table, x: compliers_effect(table.y, table.t, x, take_up=(0, 0.5)).estimate,
    "hidden": lambda table, x: HiddenTreatment(0.5).fit(table.y > 0.5, x).log_likelihood_,
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_order_labels_and_container_change_no_estimate(name, seed):
    table, estimate = make_sample(seed), ESTIMATORS[name]
    shuffled, x = table.sample(frac=1, random_state=seed), table[COVARIATES]
    variants = {
        "rows": (shuffled, shuffled[COVARIATES]),
        "columns": (table, x[COVARIATES[::-1]]),
        "labels": (table, x.assign(site=x.site.map({"x": "q", "y": "B", "z": "a"}))),
        "polars": (table, pl.from_pandas(x)),
        "arrow": (table, pa.Table.from_pandas(x)),
        "numpy": (table, x.to_numpy()),
    }
    expected = estimate(table, x)
    for variant, arguments in variants.items():
        np.testing.assert_allclose(estimate(*arguments), expected, atol=1e-3, err_msg=variant)


def test_analyze_takes_any_container_in_any_order():
    table, roles = make_sample(), {"outcome": "y", "treatment": "t"}
    expected = analyze(table, covariates=COVARIATES, **roles).summary["ate"]
    for container in (table.iloc[::-1], pl.from_pandas(table), pa.Table.from_pandas(table)):
        assert analyze(container, covariates=COVARIATES[::-1], **roles).summary["ate"] == pytest.approx(
            expected
        )


@pytest.mark.parametrize("estimator", [GMLR, AdaptiveMixture])
class TestContainers:
    def test_indexes_that_disagree_are_rejected(self, estimator):
        table = make_sample()
        with pytest.raises(InputError, match="indexes"):
            estimator().fit(table.y, table.t, table[["a"]].sort_values("a"))

    def test_a_numbered_category_is_not_a_number(self, estimator):
        level, t = np.arange(900) % 3 + 1, np.arange(900) % 2
        y = 3 * t * (level == 2) + np.random.default_rng(0).normal(0, 0.3, 900)
        x = pd.DataFrame({"level": pd.Categorical(level)})
        np.testing.assert_allclose(estimator().fit(y, t, x).effect(x[:3]), [0, 3, 0], atol=0.2)

    def test_columns_are_matched_by_any_name_and_a_failed_refit_changes_nothing(self, estimator):
        table = make_sample()
        x = table[["a", "b"]].set_axis(["a", 7], axis=1)
        model = estimator().fit(table.y, table.t, x)
        expected = model.effect(x)
        with pytest.raises(InputError):
            model.fit(0 * table.y, table.t, x[[7, "a"]])
        np.testing.assert_allclose(model.effect(x[[7, "a"]]), expected)
        np.testing.assert_allclose(model.effect(x.iloc[3]), expected[3])

    def test_sparse_and_missing_values_and_any_seed_are_accepted(self, estimator):
        table = make_sample()
        x = table[["a", "b"]].to_numpy()
        dense = estimator().fit(table.y, table.t, x).effect(x)
        np.testing.assert_allclose(estimator().fit(table.y, table.t, sparse.csr_array(x)).effect(x), dense)
        incomplete_x = np.where(np.arange(400)[:, None] % 20 == 0, np.nan, x)
        model = estimator(random_state=np.random.RandomState(1)).fit(table.y, table.t, incomplete_x)
        assert np.corrcoef(model.effect(incomplete_x), dense)[0, 1] > 0.9

    def test_a_weighted_fit_needs_weights_to_average_and_clusters_need_labels(self, estimator):
        table = make_sample()
        x = table[["a", "b"]]
        model = estimator().fit(table.y, table.t, x, sample_weight=np.exp(table.a / 2))
        with pytest.raises(InputError, match="sample_weight=1"):
            model.ate(x.iloc[::-1])
        with pytest.raises(InputError, match="missing"):
            estimator().fit(table.y, table.t, x, groups=[None, *map(str, range(399))])
