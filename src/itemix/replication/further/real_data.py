"""Doudchenko's proposals on real data, compared with the estimates that observe the hidden column."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import PolynomialFeatures

from itemix.hidden.model import HiddenTreatment
from itemix.hidden.take_up import compliers_effect
from itemix.inference.variance import estimate_treatment_coefficient
from itemix.replication.datasets import load_voucher_data
from itemix.replication.doudchenko.settings import Colombia, Experiment
from itemix.replication.doudchenko.vouchers import load_analysis_arrays
from itemix.scaling import standardize_columns


def compare_colombia_features(vouchers: str, settings: Colombia) -> pd.DataFrame:
    """Return the ATE in the file `vouchers` by link, with the raw and with quadratic features."""
    y, lottery, x = load_analysis_arrays(vouchers, settings)
    quadratic_x = PolynomialFeatures(2, include_bias=False).fit_transform(standardize_columns(x))
    observed = compliers_effect(y, lottery, x, take_up=(0, 1))
    records = [("lottery_observed", "plain", "linear", observed.low, observed.high, observed.estimate, "")]
    for label, features in (("plain", x), ("derived", quadratic_x)):
        for link in ("logit", "probit"):
            model = HiddenTreatment(lottery.mean(), link=link).fit(y, features)
            warning = "not identified" + ("; too few rows for so many columns" if model.too_few_rows_ else "")
            ate, note = (model.ate_, "") if model.identified_ else (np.nan, warning)
            records.append(("lottery_hidden", label, link, *model.ate_interval(), ate, note))
    keys = ["information", "features", "link"]
    return pd.DataFrame(records, columns=[*keys, "low", "high", "ate", "note"]).set_index(keys)


def compare_take_up_estimators(
    vouchers: str, jobs: str, lottery: Colombia, training: Experiment
) -> pd.DataFrame:
    """Return the complier effect in the files `vouchers` and `jobs`, with take-up hidden and by 2SLS."""
    records = []
    for name, table, roles in (
        ("colombia", load_voucher_data(vouchers, []), lottery),
        ("jobs", pd.read_csv(jobs), training),
    ):
        columns = [roles.outcome, roles.lottery, roles.take_up, *roles.covariates]
        complete_cases = table[columns].dropna().to_numpy(float)
        y = complete_cases[:, 0]
        assigned = complete_cases[:, 1] == 1
        treated = complete_cases[:, 2]
        x = complete_cases[:, 3:]
        rates = float(treated[~assigned].mean()), float(treated[assigned].mean())
        for method, late in (
            ("take_up_hidden", compliers_effect(y, assigned, x, take_up=rates)),
            ("two_stage", estimate_treatment_coefficient(y, treated, x, instrument=assigned)),
        ):
            records.append((name, len(y), method, late.estimate, late.low, late.high))
    keys = ["data", "rows", "method"]
    return pd.DataFrame(records, columns=[*keys, "compliers_effect", "low", "high"]).set_index(keys)
