"""Stata, SAS and SPSS files, whose values may carry labels."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from itemix.io.frames import format_cell, from_frame, has_numeric_dtype
from itemix.io.headers import ColumnRequest
from itemix.io.limits import check_row_count

# Suffix: the reader, and the program whose date formats apply.
READERS: dict[str, tuple[Any, str]] = {
    ".dta": (pyreadstat.read_dta, "stata"),
    ".sas7bdat": (pyreadstat.read_sas7bdat, "sas"),
    ".xpt": (pyreadstat.read_xport, "sas"),
    ".sav": (pyreadstat.read_sav, "spss"),
    ".zsav": (pyreadstat.read_sav, "spss"),
}
EPOCHS = {"stata": "1960-01-01", "sas": "1960-01-01", "spss": "1582-10-14"}
# Program: each display format of a date, with the NumPy unit that its values count.
DATE_UNITS = {
    "stata": {
        "%-?t[cC].*": "ms",
        "%-?t?d.*": "D",
        "%-?tw.*": "W",
        "%-?tm.*": "M",
        "%-?tq.*": "3M",
        "%-?th.*": "6M",
    },
    "sas": {
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC))[\d.]*": "s",
        r"(NLDATM\w*|(E|B|IS)8601D[NTXZ])[\d.]*": "s",
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|YEAR)[\d.]*": "D",
        r"(WORDDAT[EX]|WEEKDAT[EX]|NLDATE\w*|(E|B|IS)8601DA)[\d.]*": "D",
    },
    "spss": {r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*": "s"},
}
WEEKS_PER_YEAR = 52  # Stata's last week takes the remaining days
CATEGORICAL_MEASURES = ("nominal", "ordinal")
MAX_NOMINAL_LEVELS = 23  # SPSS's own cut-off; a column with more has only inherited the default measure
BYTE_ENCODING = "ISO-8859-1"  # maps each byte to one character, so that Python can decode the text later


def read_labelled(content: bytes, suffix: str, request: ColumnRequest, encoding: str | None) -> pd.DataFrame:
    """Return the requested columns of `content` as codes, with their value labels in attrs["labels"]."""
    read, program = READERS[suffix]
    reader_encoding = encoding and BYTE_ENCODING  # ReadStat takes iconv's names, which differ from Python's

    def decode(value: Any) -> Any:
        return value.encode(BYTE_ENCODING).decode(encoding) if encoding and isinstance(value, str) else value

    metadata = read(io.BytesIO(content), metadataonly=True, encoding=reader_encoding)[1]
    check_row_count(metadata.number_rows or 0)
    indices = request.locate_columns([decode(name) for name in metadata.column_names])
    variables = {name: metadata.column_names[index] for name, index in indices.items()}
    frame, metadata = read(io.BytesIO(content), usecols=list({*variables.values()}), encoding=reader_encoding)
    columns, labels = {}, {}
    for name, variable in variables.items():
        column = frame[variable]
        if has_numeric_dtype(column):
            columns[name] = _convert_dates(column, metadata.original_variable_types.get(variable), program)
        else:
            columns[name] = column.map(decode) if encoding else column
        stored_labels = metadata.variable_value_labels.get(variable, {})
        labels[name] = {decode(code): decode(label) for code, label in stored_labels.items()}
        if metadata.variable_measure.get(variable) in CATEGORICAL_MEASURES:
            labels[name] = _label_codes(columns[name]) | labels[name]
    table = from_frame(pd.DataFrame(columns, frame.index), request)
    table.attrs["labels"] = labels
    return table


def _label_codes(column: pd.Series) -> dict[Any, str]:
    """Return each value of `column` as its label, if the values can be the codes of a category."""
    codes = column.dropna().unique()
    if not has_numeric_dtype(column) or len(codes) > MAX_NOMINAL_LEVELS or (codes % 1).any():
        return {}
    return {code: format_cell(code) for code in codes.tolist()}


def _convert_dates(column: pd.Series, display_format: str | None, program: str) -> pd.Series:
    """Return `column` as ISO dates if its `display_format` is a date's. pyreadstat converts only some."""
    units = [
        unit for pattern, unit in DATE_UNITS[program].items() if re.fullmatch(pattern, display_format or "")
    ]
    if not units:
        return column
    counts = column.fillna(0).to_numpy(np.int64)
    if units[0] == "W":
        years, weeks = np.divmod(counts, WEEKS_PER_YEAR)
        dates = (np.array(EPOCHS[program], "datetime64[Y]") + years).astype("datetime64[D]") + 7 * weeks
    else:
        dates = np.array(EPOCHS[program], f"datetime64[{units[0]}]") + counts
    texts = pd.Series(np.datetime_as_string(dates, "s"), column.index)
    return texts.str.removesuffix("T00:00:00").mask(column.isna())
