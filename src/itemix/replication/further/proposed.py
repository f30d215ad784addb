"""The proposed estimator, with the baselines' interface."""

from itemix.arrays import Array
from itemix.baselines.prediction import Prediction
from itemix.cate.adaptive import AdaptiveMixture


def fit_adaptive_mixture(y: Array, t: Array, x: Array, *, seed: int = 0) -> Prediction:
    """Return the CATE at x and its interval from a default AdaptiveMixture fitted to y, t and x."""
    model = AdaptiveMixture(random_state=seed).fit(y, t, x)
    return Prediction(model.effect(x), interval=model.effect_interval(x))
