"""Compares rebuilt tables with the snapshot in results/reference/."""

import re
from pathlib import Path

import pandas as pd

from itemix.errors import InputError
from itemix.pipeline.config import VerifySettings

NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
# Methods whose results vary more between platforms, and so get `tree_tolerance`.
TREE_METHODS = re.compile("BART|BCF|forest|twins|network", re.IGNORECASE)


def verify_tables(tables: list[str], settings: VerifySettings, project_root: str) -> str:
    """Return a confirmation if all `tables` match the snapshot, and raise InputError otherwise.

    A relative `settings.reference` is resolved against `project_root`.
    """
    snapshot = Path(project_root, settings.reference)
    differences = []
    for path in map(Path, tables):
        differences += find_changed_cells(
            path, snapshot / path.name, settings.tolerance, settings.tree_tolerance
        )
    if differences:
        raise InputError("\n".join(["The rebuild differs from the reference:", *differences]))
    return f"All {len(tables)} tables agree with the reference."


def find_changed_cells(rebuilt: Path, reference: Path, tolerance: float, tree_tolerance: float) -> list[str]:
    """Return a message for each cell of the CSV file `rebuilt` that differs from that of `reference`."""
    if not reference.is_file():
        return [f"{reference} does not exist"]
    actual, expected = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in (rebuilt, reference))
    if actual.shape != expected.shape or list(actual) != list(expected):
        return [
            f"{reference.name}: has {len(actual)} rows of {list(actual)};"
            f" the reference has {len(expected)} of {list(expected)}"
        ]
    differences = []
    for (_, actual_row), (_, expected_row) in zip(actual.iterrows(), expected.iterrows(), strict=True):
        label = _format_row_label(expected_row)
        for column in map(str, expected):
            cell_tolerance = tree_tolerance if TREE_METHODS.search(label + column) else tolerance
            if not _is_close(actual_row[column], expected_row[column], cell_tolerance):
                differences.append(
                    f"{reference.name}, row '{label}', column '{column}': {expected_row[column]!r} became"
                    f" {actual_row[column]!r}"
                )
    return differences


def _format_row_label(row: pd.Series) -> str:
    """Return the first cell of `row`, joined with those of the next two that hold text."""
    first_cell, *next_cells = row.iloc[:3]
    return " / ".join([first_cell, *(cell for cell in next_cells if cell and not NUMBER.fullmatch(cell))])


def _is_close(actual: str, expected: str, tolerance: float) -> bool:
    """Return whether the words match, and each number within `tolerance`: absolute up to 1, then relative."""
    return NUMBER.sub("#", actual) == NUMBER.sub("#", expected) and all(
        abs(float(a) - float(b)) <= tolerance * max(abs(float(b)), 1)
        for a, b in zip(NUMBER.findall(actual), NUMBER.findall(expected), strict=True)
    )
