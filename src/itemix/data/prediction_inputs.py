"""The encoded rows for which a fitted model predicts."""

from dataclasses import dataclass

from itemix.arrays import Array


@dataclass(frozen=True)
class PredictionInputs:
    """Encoded covariates, measurements and arms, in the user's units.

    Attributes
    ----------
    x : ndarray of shape (n_rows, n_covariates)
        Covariates.
    m : ndarray of shape (n_rows, n_measurements), optional
        Measurements, with NaN where missing.
    t : ndarray of shape (n_rows,), optional
        Each row's arm. It changes a prediction only under selection on the factor.
    """

    x: Array
    m: Array | None = None
    t: Array | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, row_index: slice | Array) -> "PredictionInputs":
        m, t = (None if values is None else values[row_index] for values in (self.m, self.t))
        return PredictionInputs(self.x[row_index], m, t)
