"""The values that the papers report. They are used for comparison only, never for estimation."""

from pydantic import Field, NonNegativeInt

from itemix.settings import Strict


class PublishedTable(Strict):
    """The values of one published table, and the number of decimals that it prints."""

    decimals: NonNegativeInt
    values: dict[str, float]  # by quantity key
    comparable: bool = Field(True, exclude=True)  # false in a run whose design is not the paper's

    @property
    def rounding_error(self) -> float:
        """The maximum absolute error due to rounding to `decimals`."""
        return 0.5 * 10.0**-self.decimals
