"""R's .rds, .rda and .RData files."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from rdata import conversion, parser
from rdata.parser import RObject, RObjectType

from itemix.io.frames import from_frame
from itemix.io.headers import ColumnRequest

ATOMIC_TYPES = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)

Attributes = Mapping[str, Any]


def read_r_table(
    content: bytes, request: ColumnRequest, sheet: str | None, encoding: str | None
) -> pd.DataFrame:
    """Return the requested columns of a data frame in `content`, with value labels in attrs["labels"]."""
    frames = read_r_frames(content, encoding)
    frame = frames[request.select_table({name: [list(frame)] for name, frame in frames.items()}, sheet)]
    table = from_frame(frame, request)
    indices = request.locate_columns(list(frame))
    table.attrs["labels"] = {name: frame.attrs["labels"][index] for name, index in indices.items()}
    return table


def read_r_frames(content: bytes, encoding: str | None = None) -> dict[str, pd.DataFrame]:
    """Return the data frames in `content` by name. attrs["labels"] lists each column's value labels."""
    with warnings.catch_warnings(action="ignore"):  # rdata warns of each class that has no constructor
        try:
            parsed = parser.parse_data(content)
        except (ValueError, NotImplementedError):
            raise ValueError(
                "it is damaged, or holds an unsupported R object such as a fitted model or a raw vector."
                " Save the data frame alone, with saveRDS()."
            ) from None
        converter = _Converter(parsed, encoding or parsed.extra.encoding or "utf-8")
        return {
            name: converter.convert_frame(node)
            for name, node in converter.list_objects()
            if converter.is_frame(node)
        }


@dataclass(frozen=True)
class _Converter:
    """Converts single nodes of `parsed`, so that an object that is no data frame is never converted."""

    parsed: parser.RData
    encoding: str

    def convert_node(self, node: Any) -> Any:
        """Return `node` as a Python object."""
        return conversion.convert(
            replace(self.parsed, object=node), CONSTRUCTORS, default_encoding=self.encoding
        )

    def iterate_pairs(self, node: RObject | None) -> Iterator[tuple[str, RObject]]:
        """Yield the tag and the value of each element of the pairlist `node`."""
        while node is not None and node.info.type == RObjectType.LIST:
            yield str(self.convert_node(node.tag)), node.value[0]
            node = node.value[1]

    def get_attribute(self, node: RObject, name: str) -> list[str]:
        """Return the character attribute `name` of `node`, which is empty if it is absent."""
        attribute = dict(self.iterate_pairs(node.attributes)).get(name)
        return [] if attribute is None else [str(text) for text in self.convert_node(attribute)]

    def get_value_labels(self, node: RObject) -> dict[Any, str]:
        """Return the label of each code of the vector `node`, as haven stores them."""
        attribute = dict(self.iterate_pairs(node.attributes)).get("labels")
        if attribute is None or attribute.info.type not in ATOMIC_TYPES:
            return {}
        codes = np.ravel(self.convert_node(attribute)).tolist()
        return dict(zip(codes, self.get_attribute(attribute, "names"), strict=False))

    def list_elements(self, node: RObject) -> list[tuple[str, RObject]]:
        """Return the name and the value of each element of the list `node`. Names may repeat."""
        return list(zip(self.get_attribute(node, "names"), node.value, strict=False))

    def list_objects(self) -> list[tuple[str, RObject]]:
        """Return the objects of a workspace, the elements of a list, or else the file's one object."""
        root_node = self.parsed.object
        if root_node.info.type == RObjectType.LIST:
            return list(self.iterate_pairs(root_node))
        if root_node.info.type == RObjectType.VEC and not self.is_frame(root_node):
            return self.list_elements(root_node)
        return [("table", root_node)]

    def is_frame(self, node: RObject) -> bool:
        """Return whether `node` inherits from data.frame."""
        return node.info.type == RObjectType.VEC and "data.frame" in self.get_attribute(node, "class")

    def convert_frame(self, node: RObject) -> pd.DataFrame:
        """Return the data frame `node`, without the columns that are matrices, lists or tables."""
        names, columns, labels = [], [], []
        for name, element in self.list_elements(node):
            if element.info.type not in ATOMIC_TYPES:
                continue
            vector = self.convert_node(element)
            if np.size(vector) == len(vector):
                names.append(name)
                columns.append(_convert_vector(vector))
                labels.append(self.get_value_labels(element))
        frame = pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis="columns")
        frame.attrs["labels"] = labels
        return frame


def _convert_vector(vector: Any) -> pd.Series:
    """Return `vector` as a series, with NaN for R's NA."""
    if isinstance(vector, pd.api.extensions.ExtensionArray):
        return pd.Series(vector)
    if np.ma.is_masked(vector):
        return pd.Series(np.ma.filled(vector.astype(float), np.nan).ravel())
    return pd.Series(np.asarray(vector).ravel())


def _convert_factor(codes: Any, attributes: Attributes) -> pd.Categorical:
    """Return the factor with these `codes`. A level may itself be NA."""
    return pd.Categorical(np.array([None, *attributes["levels"]], object)[np.ma.filled(codes, 0)])


def _convert_integer64(doubles: Any, _: Attributes) -> pd.arrays.IntegerArray:
    """Return the integers that the bit64 package stores in the bytes of `doubles`."""
    values = np.ascontiguousarray(doubles, float).view(np.int64)
    return pd.arrays.IntegerArray(values, values == np.iinfo(np.int64).min)


def _convert_haven_labelled(codes: Any, attributes: Attributes) -> Any:
    """Return `codes` with NaN for the user-defined missing values."""
    values = _convert_vector(codes)
    missing_mask = values.isin(list(np.ravel(attributes.get("na_values", []))))
    if "na_range" in attributes:
        missing_mask |= values.between(*attributes["na_range"])
    return values.mask(missing_mask).to_numpy()


def _convert_times(counts: Any, unit: Any) -> Any:
    """Return the times that lie `counts` of `unit` after 1970."""
    return pd.to_datetime(_convert_vector(counts), unit=unit, errors="coerce").array


CONSTRUCTORS: dict[Any, Any] = {
    "factor": _convert_factor,
    "integer64": _convert_integer64,
    "haven_labelled": _convert_haven_labelled,
    "Date": lambda days, _: _convert_times(days, "D"),
    "POSIXct": lambda seconds, _: _convert_times(seconds, "s"),
}
