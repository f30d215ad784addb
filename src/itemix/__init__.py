"""Individual treatment effects from Gaussian mixtures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from itemix.errors import InputError, NotIdentifiedError

if TYPE_CHECKING:
    from itemix.analysis.analysis import analyze
    from itemix.analysis.saved import load
    from itemix.cate.adaptive import AdaptiveMixture
    from itemix.hidden.model import HiddenTreatment
    from itemix.hidden.take_up import compliers_effect
    from itemix.inference.averages import doubly_robust_ate
    from itemix.mixtures.gmlr import GMLR
    from itemix.mixtures.gmlr_uc import GMLRUC
    from itemix.mixtures.gmr import GMR

__all__ = [
    "GMLR",
    "GMLRUC",
    "GMR",
    "AdaptiveMixture",
    "HiddenTreatment",
    "InputError",
    "NotIdentifiedError",
    "analyze",
    "compliers_effect",
    "doubly_robust_ate",
    "load",
]

# Loaded on first use, so that `itemix --help` and the workflow's start-up need no numerical library.
_MODULE_BY_NAME = {
    "AdaptiveMixture": "cate.adaptive",
    "analyze": "analysis.analysis",
    "load": "analysis.saved",
    "GMLR": "mixtures.gmlr",
    "GMLRUC": "mixtures.gmlr_uc",
    "GMR": "mixtures.gmr",
    "HiddenTreatment": "hidden.model",
    "compliers_effect": "hidden.take_up",
    "doubly_robust_ate": "inference.averages",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'itemix' has no attribute {name!r}")
    return getattr(import_module(f"itemix.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
