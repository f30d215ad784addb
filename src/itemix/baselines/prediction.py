"""The result that every baseline returns."""

from dataclasses import dataclass
from typing import Self

from itemix.arrays import Array


@dataclass(frozen=True)
class Prediction:
    """CATE estimates at a set of evaluation points.

    Attributes
    ----------
    effect : ndarray of shape (n_points,)
        Estimated CATE.
    means : tuple of two ndarrays of shape (n_points,), optional
        Estimated mean outcome under control and under treatment, if the method models them.
    interval : tuple of two ndarrays of shape (n_points,), optional
        Lower and upper limits of the pointwise 95% interval for the CATE, if the method has one.
    """

    effect: Array
    means: tuple[Array, Array] | None = None
    interval: tuple[Array, Array] | None = None

    @classmethod
    def from_means(cls, control: Array, treated: Array) -> Self:
        """Return the prediction whose CATE is the `treated` mean outcome minus the `control` one."""
        return cls(treated - control, (control, treated))
