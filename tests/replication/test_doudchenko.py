"""The hidden-treatment model on the paper's design and on the Colombia lottery."""

import numpy as np
import pytest

from itemix import HiddenTreatment
from itemix.replication.doudchenko.vouchers import load_analysis_arrays
from itemix.replication.further.hidden_recovery import check_false_positives, check_interval_coverage


def test_intervals_cover_and_are_narrow_at_a_large_effect(config):
    design = config.designs.hidden
    results = [result for i in range(12) for result in check_interval_coverage(i, design, [0, 2, 5], 99)]
    assert np.mean([result["coverage"] for result in results]) >= 0.9
    assert np.median([result["median_width"] for result in results[2::3]]) < 0.22
    assert np.mean([result["share_identified"] for result in results[1::3]]) < 0.5


def test_the_specification_check_removes_false_positives():
    results = [result for i in range(3) for result in check_false_positives(i, 99)]
    assert sum(result["claimed"] for result in results) <= 1
    assert sum(result["claimed_unchecked"] for result in results) > 1


def test_colombia_is_not_identified(public_file, config):
    y, treatment, x = load_analysis_arrays(public_file("vouchers.rda"), config.colombia)
    model = HiddenTreatment(treatment.mean()).fit(y, x)
    assert (len(y), treatment.sum()) == (1315, 704)
    assert y[treatment].mean() - y[~treatment].mean() == pytest.approx(0.0602, abs=5e-5)
    assert model.log_likelihood_ == pytest.approx(-562.61, abs=0.01)
    assert model.ate_interval() == pytest.approx((0, 0.43), abs=0.03)
    assert not model.identified_


@pytest.mark.parametrize("covariates", [["SEX", "AGE"], ["AGE"], ["SEX", "MOM_AGE", "DAD_SCH"]], ids=",".join)
@pytest.mark.parametrize("link", ["logit", "probit"])
def test_colombia_is_not_identified_by_a_subset_of_covariates(public_file, config, link, covariates):
    y, _, x = load_analysis_arrays(public_file("vouchers.rda"), config.colombia)
    columns = [config.colombia.covariates.index(name) for name in covariates]
    model = HiddenTreatment(0.535, link=link).fit(y, x[:, columns])
    low, high = model.ate_interval()
    assert model.converged_
    assert model.log_likelihood_ == pytest.approx(model.profile().log_likelihood.max(), abs=1e-3)
    assert low <= model.ate_ <= high
    assert low < 0.06 < high  # the lottery's estimate
    assert not model.identified_
