"""The thesis's three models in Table 3.4's comparison, with the oracle and the zero predictor."""

import numpy as np

from itemix.arrays import Array
from itemix.errors import InputError
from itemix.mixtures.effects import MixtureEstimator
from itemix.mixtures.gmlr import GMLR
from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.mixtures.gmr import GMR
from itemix.replication.designs import RegressionDesign
from itemix.replication.simulate import make_rng
from itemix.replication.wang.algorithm_4 import pre_post_em
from itemix.replication.wang.method_comparison import CONDITIONING_SETS, ComparisonData, MethodScore
from itemix.replication.wang.parameters import GMLRParameters
from itemix.replication.wang.settings import AsPrintedSettings, ModelSettings


def score_mixtures(
    index: int, design: RegressionDesign, models: ModelSettings, as_printed: AsPrintedSettings, seed: int
) -> list[MethodScore]:
    """Return the errors of the mixtures, the oracle and zero on replication `index` of `design`.

    Conditioning on the observed outcome assumes independence where the coupling is not identified, as
    equation 1.13 does.
    """
    data = ComparisonData.from_design(design, seed, index)
    x, m, y, t = data.sample.x, data.sample.m, data.sample.y, data.sample.t
    scores = data.score_predictions("oracle", list(data.oracle_effects.values()))
    scores += data.score_predictions("zero", [np.zeros_like(y)] * len(CONDITIONING_SETS))

    rng = make_rng(seed, "gmlr_uc", index, "start")
    parameters = pre_post_em(data.sample, models.gmlr_uc.n_components, as_printed, rng).parameters
    assert isinstance(parameters, GMLRParameters)
    effect_slopes = parameters.weights[0] @ (parameters.slopes[1] - parameters.slopes[0])
    scores += data.score_predictions("pre_post", [x @ effect_slopes])

    model = _fit_with_fallback(GMLRUC(**models.gmlr_uc.model_dump(), random_state=seed), y, t, x, m)
    unit_effects = model.effect_distribution(x, m, y, t, classes="independent").mean()
    scores += data.score_predictions("gmlr_uc", [model.effect(x), model.effect(x, m), unit_effects])

    x_m = np.hstack([x, m])
    for method_key, estimator, settings in (("gmlr", GMLR, models.gmlr), ("gmr", GMR, models.gmr)):
        x_model = _fit_with_fallback(estimator(**settings.model_dump(), random_state=seed), y, t, x)
        x_m_model = _fit_with_fallback(estimator(**settings.model_dump(), random_state=seed), y, t, x_m)
        unit_effects = x_m_model.effect_distribution(x_m, Y=y, T=t, rho=0, classes="independent").mean()
        scores += data.score_predictions(method_key, [x_model.effect(x), x_m_model.effect(x_m), unit_effects])
    return scores


def _fit_with_fallback(model: MixtureEstimator, *arrays: Array) -> MixtureEstimator:
    """Return `model` fitted to `arrays`, with n_components selected by BIC if the configured value fails.

    No replication is dropped, so the comparison stays paired.
    """
    try:
        return model.fit(*arrays)
    except InputError:
        return model.set_params(n_components="auto").fit(*arrays)
