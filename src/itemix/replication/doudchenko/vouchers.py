"""The paper's sample of Colombia's voucher lottery."""

import pandas as pd

from itemix.arrays import Array
from itemix.replication.datasets import load_voucher_data
from itemix.replication.doudchenko.settings import Colombia


def load_analysis_sample(vouchers: str, settings: Colombia) -> pd.DataFrame:
    """Return the complete cases on the outcome, the lottery and the covariates.

    Parameters
    ----------
    vouchers : str
        The path of the data file.
    settings : Colombia

    Returns
    -------
    DataFrame
        The ID, those columns and take-up.
    """
    columns = [settings.outcome, settings.lottery, *settings.covariates]
    return load_voucher_data(vouchers, columns)[["ID", *columns, settings.take_up]].convert_dtypes()


def load_analysis_arrays(vouchers: str, settings: Colombia) -> tuple[Array, Array, Array]:
    """Return the paper's sample as arrays.

    Parameters
    ----------
    vouchers : str
        The path of the data file.
    settings : Colombia

    Returns
    -------
    y : ndarray of shape (n_rows,)
    treatment : ndarray of bool, of shape (n_rows,)
        Whether each row won the lottery.
    x : ndarray of shape (n_rows, n_features)
    """
    table = load_analysis_sample(vouchers, settings)
    treatment = table[settings.lottery].to_numpy(float) == 1
    return table[settings.outcome].to_numpy(float), treatment, table[settings.covariates].to_numpy(float)
