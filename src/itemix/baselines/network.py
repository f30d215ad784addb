"""The counterfactual regression network (1.13, 1.14), from CATENets: pip install 'itemix[network]'."""

import numpy as np

from itemix.arrays import Array
from itemix.baselines.prediction import Prediction
from itemix.errors import InputError
from itemix.scaling import standardize_columns


def fit_counterfactual_network(
    y: Array, t: Array, x: Array, *, seed: int = 0, imbalance: float = 0.1
) -> Prediction:
    """Estimate the CATE by counterfactual regression (Shalit, Johansson and Sontag 2017).

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Observed outcome.
    t : ndarray of bool, shape (n_samples,)
        Treatment indicator.
    x : ndarray of shape (n_samples, n_features)
        Covariates.
    seed : int, default=0
        Seed of the network.
    imbalance : float, default=0.1
        Penalty on the discrepancy between the arms' learned representations.

    Returns
    -------
    Prediction
        The CATE and each arm's mean outcome at `x`.

    Raises
    ------
    InputError
        If CATENets is not installed.
    """
    try:
        from catenets.models.jax import SNet1
    except ImportError:
        raise InputError("The network requires CATENets: pip install 'itemix[network]'.") from None
    standardized = standardize_columns(x)
    model = SNet1(penalty_disc=imbalance, seed=seed)
    model.fit(standardized, (y - y.mean()) / y.std(), t.astype(float))
    _, *standardized_means = model.predict(standardized, return_po=True)
    control, treated = (y.mean() + y.std() * np.ravel(mean) for mean in standardized_means)
    return Prediction.from_means(control, treated)
