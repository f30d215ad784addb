"""The relative errors of the components' means and variances, which the thesis's tables print."""

import numpy as np
import pandas as pd

from itemix.replication.summaries import compute_quantile_error, get_run_diagnostics

# The keys of an outcome's mean and variance (GMR), or of its slopes and error variance, in one component.
MOMENT_PATTERN = r"/(?:mean|variance)/y[01]$|/(?:control|treated)/(?:slope|variance)"


def compute_moment_errors(model: str, runs: pd.DataFrame) -> pd.DataFrame:
    """Return the median relative error of each component's moments in the `runs` of `model`.

    GMLR-UC's mispaired runs are excluded: their error is in the pairing, which is a separate claim.
    """
    moments = runs[runs.quantity.str.contains(MOMENT_PATTERN)]
    return _summarise_errors(moments[moments.paired_rightly] if model == "gmlr_uc" else moments)


def compute_effect_variance_error(gmlr: pd.DataFrame) -> pd.DataFrame:
    """Return the median relative error of Var(Y(1) - Y(0) | x) in the first component of the `gmlr` runs."""
    variances = gmlr[gmlr.quantity.str.endswith("/variance")].groupby("sample").head(2).groupby("sample")
    runs = get_run_diagnostics(gmlr)
    estimates = pd.DataFrame(
        {
            "value": variances.value.sum() - 2 * runs.final_correlation * np.sqrt(variances.value.prod()),
            "truth": variances.truth.sum() - 2 * runs.true_correlation * np.sqrt(variances.truth.prod()),
        }
    )
    component = gmlr.quantity.iloc[0].partition("/")[0]
    return _summarise_errors(estimates.assign(quantity=f"{component}/effect_variance"))


def tabulate_moment_errors(gmr: pd.DataFrame, gmlr: pd.DataFrame, gmlr_uc: pd.DataFrame) -> pd.DataFrame:
    """Return the errors of each model's runs, indexed by model and quantity."""
    tables = {
        "gmr": compute_moment_errors("gmr", gmr),
        "gmlr": pd.concat([compute_moment_errors("gmlr", gmlr), compute_effect_variance_error(gmlr)]),
        "gmlr_uc": compute_moment_errors("gmlr_uc", gmlr_uc),
    }
    return pd.concat(tables, names=["model"])


def _summarise_errors(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return the median error of `estimates` by quantity, relative to the larger of 1 and the true value."""
    errors = (estimates.value - estimates.truth).abs() / estimates.truth.abs().clip(lower=1)
    return (
        estimates.assign(error=errors)
        .groupby("quantity", sort=False)
        .agg(
            truth=("truth", "first"),
            median_error=("error", "median"),
            standard_error=("error", compute_quantile_error),
            samples=("error", "count"),
        )
    )
