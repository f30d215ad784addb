"""A finished analysis: its result, report, individual effects and model."""

import html
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from itemix.analysis.output import SUMMARY_NAME, add_checksums, check_output_directory, make_run_key
from itemix.analysis.prediction import SavedModel
from itemix.analysis.saved import serialize_model
from itemix.errors import InputError
from itemix.io.writers import serialize_csv, serialize_json, serialize_text, write_files
from itemix.report.pages import Page
from itemix.results import TableSummary


@dataclass(frozen=True, repr=False)
class Study:
    """What `analyze` and `hidden` return. It prints as text, and displays as the report in a notebook.

    Attributes
    ----------
    result : dataclass
        The estimates, and the options that produced them.
    page : Page
        The report.
    individuals : pandas.DataFrame or None
        The content of individuals.csv.
    model : SavedModel or None
        The model that scores new rows.
    """

    result: TableSummary
    page: Page
    individuals: pd.DataFrame | None = None
    model: SavedModel | None = None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        prose = {"answer": self.page.headline, "cautions": self.page.notices}
        fields = asdict(self.result) | {"options": self.result.options.model_dump(mode="json")}
        return add_checksums(prose | fields, self._file_contents)

    def predict(self, table: Any, **options: Any) -> pd.DataFrame:
        """Score new rows.

        Parameters
        ----------
        table : path or data frame
            Holds the model's covariates and measurements.
        **options
            sheet, encoding, separator, decimal and missing, as for `analyze`.

        Returns
        -------
        pandas.DataFrame
            The columns of individuals.csv, with one row for each row of `table`.

        Raises
        ------
        InputError
            If the analysis has no model, or `table` cannot be read.
        """
        if self.model is None:
            raise InputError("This analysis has no model for new rows.")
        return self.model.predict(table, **options)

    def save(self, folder: Any) -> None:
        """Write all the result files, or none.

        Parameters
        ----------
        folder : path
            The output directory, which is created if necessary.

        Raises
        ------
        InputError
            If that would replace anything but the unmodified results of the same analysis.
        """
        directory = Path(folder)
        run_key = make_run_key(self.result.analysis, self.result.source, dict(self.result.options))
        check_output_directory(directory, run_key)
        write_files(directory, self._file_contents | {SUMMARY_NAME: serialize_json(self.summary)})

    @cached_property
    def _file_contents(self) -> dict[str, bytes]:
        """The content of each result file except summary.json, by name."""
        contents = {"report.html": serialize_text(self.page.html())}
        if self.individuals is not None:
            contents["individuals.csv"] = serialize_csv(self.individuals)
        if self.model is not None:
            contents["model.json"] = serialize_model(self.model)
        return contents

    def __repr__(self) -> str:
        return self.page.text()

    def _repr_html_(self) -> str:
        """Return the report in an iframe, which isolates its styles from the notebook's."""
        return (
            '<iframe title="itemix" style="width:100%;height:44rem;border:0"'
            f' srcdoc="{html.escape(self.page.html())}"></iframe>'
        )
