"""Writing model.json, and opening one of any format version."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from itemix.analysis.format_1 import Format1Schema
from itemix.analysis.migrations import FORMAT_1_PARSE_OPTIONS, Document, migrate_format_2, migrate_header
from itemix.analysis.model_schema import ModelSchema
from itemix.analysis.prediction import SavedModel, TablePredictor
from itemix.errors import InputError

FORMAT_VERSION = 3


def serialize_model(model: SavedModel) -> bytes:
    """Return the content of model.json."""
    document = ModelSchema.model_validate(model).model_dump(mode="json")
    header = {"format_version": FORMAT_VERSION, "checksum": _compute_checksum(document)}
    return json.dumps(header | document, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def load(path: Any) -> TablePredictor:
    """Open a saved model.

    Parameters
    ----------
    path : str or path-like
        A model.json of any format version, or the directory that holds one.

    Returns
    -------
    TablePredictor
        Its `predict(table)` gives the columns of individuals.csv.

    Raises
    ------
    InputError
        If the file is unreadable, damaged, or from a later version of itemix.
    """
    try:
        document = json.loads((Path(path) / "model.json" if Path(path).is_dir() else Path(path)).read_bytes())
        format_version = document.pop("format_version")
    except OSError as error:
        raise InputError(f"{path} could not be opened: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path} is not a model.json from `itemix analyze`.") from None
    if format_version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format version {format_version}, and this itemix reads up to {FORMAT_VERSION}."
            " Upgrade itemix."
        )
    try:
        model = _build_model(document, format_version)
        with np.errstate(all="ignore"):
            model.check_consistency()
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{path} is damaged: {'.'.join(map(str, problem['loc']))}: {problem['msg']}."
        ) from None
    except (ValueError, LookupError, TypeError, ArithmeticError, AttributeError, AssertionError) as error:
        raise InputError(f"{path} is damaged: {str(error).partition(chr(10))[0]}") from None
    return model


def _build_model(document: Document, format_version: int) -> TablePredictor:
    """Validate the document against its format's schema, after any migration."""
    if format_version == 1:
        parts = {key: document[key] for key in ("kind", "terms", "tied", "parameters")}
        return Format1Schema.model_validate(migrate_header(document, FORMAT_1_PARSE_OPTIONS) | parts).build()
    if format_version == 2:
        document = migrate_format_2(document)
    elif document.pop("checksum") != _compute_checksum(document):
        raise ValueError("its content does not match its checksum.")
    return ModelSchema.model_validate(document).build()


def _compute_checksum(document: Document) -> str:
    """Return a digest that does not depend on how a JSON tool spaces, orders or spells the content."""
    normalized = json.loads(json.dumps(document), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return hashlib.sha256(json.dumps(normalized, sort_keys=True).encode()).hexdigest()
