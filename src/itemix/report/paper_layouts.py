"""The numbered tables in the papers' layouts, filled with the replicated values.

Each public function takes the result table of the same number, indexed by quantity, and returns strings.
"""

import pandas as pd

from itemix.report.labels import ARMS, QUANTITY_LABELS, format_quantity_label, get_label
from itemix.report.tables import UNIDENTIFIED_SYMBOL


def format_means(table: pd.DataFrame) -> pd.DataFrame:
    """Return Table 2.1: each component's true and estimated mixing proportion and mean."""
    return pd.DataFrame(
        {
            "Component": component,
            "True π": _format_cell(table.truth, f"{component}/weight", None),
            "True μ": _format_cell(table.truth, f"{component}/mean", None),
            "Estimated π": _format_cell(table.as_printed, f"{component}/weight", 4),
            "Estimated μ": _format_cell(table.as_printed, f"{component}/mean", 4),
        }
        for component in _list_components(table.truth)
    )


def format_covariances(table: pd.DataFrame) -> pd.DataFrame:
    """Return Table 2.2: each component's true covariance matrix above the estimated one."""
    variables = list(dict.fromkeys(key.split("/")[2] for key in table.index))
    labels = [QUANTITY_LABELS.get(variable, variable) for variable in variables]

    def get_key(component: str, i: int, j: int) -> str:
        """Return the key of entry (i, j), which is stored only for the upper triangle."""
        if i == j:
            return f"{component}/variance/{variables[i]}"
        return f"{component}/covariance/{variables[min(i, j)]}/{variables[max(i, j)]}"

    records = []
    for component in _list_components(table.truth):
        for matrix, values, marks in (
            ("True Σ", table.truth, {}),
            ("Estimated Σ", table.as_printed, _get_marks(table)),
        ):
            for i, label in enumerate(labels):
                heading = [component, matrix] if i == 0 else ["", ""]
                keys = [get_key(component, i, j) for j in range(len(labels))]
                cells = [_format_cell(values, key, 4) + marks.get(key, "") for key in keys]
                records.append([*heading, label, *cells])
    return pd.DataFrame(records, columns=["Component", "Matrix", "Row", *labels])


def format_regressions(table: pd.DataFrame) -> pd.DataFrame:
    """Return Table 2.3, 2.4, 3.1 or 3.2: each component's coefficients and error variance in each arm."""
    values, decimals = _select_values(table)
    has_factor = values.index.str.endswith("factor_effect").any()
    symbols = {"slope": "β"} | ({"factor_effect": "α"} if has_factor else {}) | {"variance": "σ²"}
    records = []
    for component in _list_components(values):
        record = {"Component": component}
        if has_factor:
            record["Component"] += f" ({_format_cell(values, f'{component}/weight', decimals)})"
        for arm in ARMS:
            for parameter, symbol in symbols.items():
                cell = _format_cell(values, f"{component}/{arm}/{parameter}", decimals)
                record[f"{arm.capitalize()} {symbol}"] = cell
        records.append(record)
    return pd.DataFrame(records)


def format_mixing_proportions(table: pd.DataFrame) -> pd.DataFrame:
    """Return Table 2.5 or 2.6: each component's mixing proportion in each arm."""
    values, decimals = _select_values(table)
    records = [
        [component, *(_format_cell(values, f"{component}/{arm}/weight", decimals) for arm in ARMS)]
        for component in _list_components(values)
    ]
    return pd.DataFrame(records, columns=["Component", "Control", "Treated"])


def format_measurement_model(table: pd.DataFrame) -> pd.DataFrame:
    """Return Table 3.3: the true and estimated loadings and measurement error variances."""
    by_parameter = table.rename(lambda key: "/".join(reversed(key.split("/"))))
    versions = (("True", by_parameter.truth, None), ("Estimated", by_parameter.as_printed, 2))
    records = [
        [name, _format_cell(values, "loading", decimals), _format_cell(values, "noise", decimals)]
        for name, values, decimals in versions
    ]
    return pd.DataFrame(records, columns=["Values", "Loadings λ", "Error variances σ²"])


def format_method_comparison(table: pd.DataFrame) -> pd.DataFrame:
    """Return Table 3.4: each method's mean squared error in the individual effects."""
    values = _select_published_procedures(table).reproduced
    cells = {get_label(method): f"{value:.4f}" for method, value in values.items()}
    return pd.DataFrame([{"Measure": "PEHE, as a mean square"} | cells])


def format_colombia(table: pd.DataFrame) -> pd.DataFrame:
    """Return Doudchenko's table: each method's misclassification rate and ATE."""
    table = _select_published_procedures(table)
    values, marks = table.reproduced, _get_marks(table)
    records = [
        [
            format_quantity_label(method),
            _format_cell(values, f"{method}/misclassification", 3),
            _format_cell(values, f"{method}/ate", 3) + marks.get(f"{method}/ate", ""),
        ]
        for method in ("k_means", "hvm")
    ]
    return pd.DataFrame(records, columns=["Model", "Misclassification error", "Average treatment effect"])


def _select_published_procedures(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table` other than those of maximum likelihood, indexed by quantity."""
    return table.drop(index="maximum_likelihood", level="procedure").droplevel("procedure")


def _get_marks(table: pd.DataFrame) -> dict[str, str]:
    """Return the mark of each quantity of `table` that is not identified."""
    return dict.fromkeys(table.index[table.identified.eq(False)], UNIDENTIFIED_SYMBOL)


def format_pairing_notice(procedures: list[str]) -> str:
    """Return the warning for the `procedures` whose fit is mispaired."""
    return " ".join(
        f"The fit shown for “{get_label(procedure)}” is mispaired: each component's control regression is"
        " joined to the other component's treated regression."
        for procedure in procedures
    )


def _list_components(values: pd.Series) -> list[str]:
    """Return the distinct component names that begin the keys of `values`, in order."""
    return list(dict.fromkeys(key.partition("/")[0] for key in values.index))


def _select_values(table: pd.DataFrame) -> tuple[pd.Series, int | None]:
    """Return the estimates in `table` and their decimals, or its unrounded true values if it has none."""
    return (table.as_printed, 2) if "as_printed" in table else (table.truth, None)


def _format_cell(values: pd.Series, prefix: str, decimals: int | None) -> str:
    """Return the scalar whose key is `prefix`, or the vector of `values` whose keys extend it."""
    matches = values[[key == prefix or key.startswith(f"{prefix}/") for key in values.index]]
    format_spec = "g" if decimals is None else f".{decimals}f"
    texts = ["" if pd.isna(value) else format(value, format_spec) for value in matches]
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


FORMATTERS = {  # by the param `part` of a table's rule
    "means": format_means,
    "covariances": format_covariances,
    "lines": format_regressions,
    "weights": format_mixing_proportions,
    "measurements": format_measurement_model,
}
