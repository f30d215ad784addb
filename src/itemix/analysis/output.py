"""The overwrite policy: only the unmodified output of an earlier run of the same command is replaced."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from itemix.errors import InputError
from itemix.io.checksums import compute_checksum, compute_file_checksum
from itemix.io.surrogates import decode_surrogates
from itemix.io.writers import convert_os_errors, serialize_csv, serialize_json, write_files

SUMMARY_NAME = "summary.json"
STUDY_FILE_NAMES = ["individuals.csv", "model.json", "report.html", SUMMARY_NAME]
SEPARATORS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t"}  # by suffix
MAX_WRITE_INTERVAL = 2  # seconds between the files of one run: the coarsest resolution of a file's mtime
NS_PER_SECOND = 10**9
NS_PER_MICROSECOND = 10**3  # common file systems store microseconds, but not all store nanoseconds


def make_run_key(analysis: str, source: str | None, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a rerun must share with the run that it replaces: `analysis`, `source` and the roles."""
    roles = {
        role: str(options.get(role)).strip().casefold() for role in ("outcome", "treatment", "assignment")
    }
    return {"analysis": analysis, "source": source and decode_surrogates(source), **roles}


def add_checksums(summary: Mapping[str, Any], contents: Mapping[str, bytes]) -> dict[str, Any]:
    """Return `summary` with the checksum of each file in `contents`, and then that of itself."""
    files = {name: compute_checksum(content) for name, content in contents.items()}
    serialized = serialize_json({**summary, "files": files})
    return json.loads(serialized) | {"checksum": compute_checksum(serialized)}


def check_output_directory(directory: Path, run_key: Mapping[str, Any]) -> None:
    """Raise InputError unless each result file in `directory` is unmodified and from a run with `run_key`."""
    with convert_os_errors(directory):
        if not next(path for path in (directory, *directory.absolute().parents) if path.exists()).is_dir():
            raise InputError(f"{directory} cannot be the output directory: a file is in the way.")
        summary = _read_summary(directory)
        is_rerun = summary and run_key == make_run_key(
            summary["analysis"], summary.get("source", run_key["source"]), summary["options"]
        )
        paths = [directory / name for name in STUDY_FILE_NAMES if (directory / name).exists()]
        for path in paths:
            if not is_rerun or not path.is_file():
                raise InputError(
                    f"{path} exists and is not from an earlier run of this analysis."
                    " Choose another directory."
                )
            if _is_modified(path, summary, paths):
                raise InputError(
                    f"{path} has changed since itemix wrote it. Move it, or choose another directory."
                )


def _read_summary(directory: Path) -> dict[str, Any]:
    """Return the summary in `directory`, or an empty dict if there is none from itemix."""
    try:
        summary = json.loads((directory / SUMMARY_NAME).read_bytes())
        serialize_json(summary)  # rejects NaN, which itemix never writes
    except (OSError, ValueError):
        return {}
    is_valid = (
        isinstance(summary, dict)
        and {"analysis", "options", "itemix_version"} <= summary.keys()
        and isinstance(summary["options"], dict)
        and isinstance(summary.get("files", {}), dict)
        and isinstance(summary.get("source"), str | None)
    )
    return summary if is_valid else {}


def _is_modified(path: Path, summary: dict[str, Any], run_paths: list[Path]) -> bool:
    """Return whether `path`, one of `run_paths`, has changed since the run that wrote `summary`."""
    if path.name != SUMMARY_NAME:
        return "files" in summary and compute_file_checksum(path) != summary["files"].get(path.name)
    if path.read_bytes() != serialize_json(summary):
        return True
    if "checksum" in summary:
        payload = {key: value for key, value in summary.items() if key != "checksum"}
        return summary["checksum"] != compute_checksum(serialize_json(payload))
    # Without a checksum, an edit shows only as an mtime later than that of the run's other files.
    other_mtimes = [other.stat().st_mtime for other in run_paths if other != path]
    return bool(other_mtimes) and path.stat().st_mtime > max(other_mtimes) + MAX_WRITE_INTERVAL


def check_predictions_path(path: Path, input_path: str) -> None:
    """Raise InputError unless `path` is absent, empty or an unmodified output of `write_predictions`."""
    if path.suffix.lower() not in SEPARATORS:
        raise InputError(
            f"Predictions are written as text, so name the file .csv or .tsv, not {path.suffix}."
        )
    with convert_os_errors(path):
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            return
        is_input = Path(input_path).exists() and path.samefile(input_path)
        if path.is_file() and not is_input and _has_mtime_signature(path):
            return
    raise InputError(
        f"{path} exists and is not an unmodified output of `itemix predict`. Move it, or choose another name."
    )


def write_predictions(path: Path, predictions: pd.DataFrame) -> None:
    """Write `predictions` to `path`, with a signature of the content as the mtime's fraction of a second.

    A CSV file has no room for a checksum. An edit changes the content or the mtime, which then disagree.
    """
    content = serialize_csv(predictions, SEPARATORS[path.suffix.lower()])
    now_ns = time.time_ns()
    mtime_ns = now_ns - (now_ns - _compute_signature(compute_checksum(content))) % NS_PER_SECOND
    write_files(path.parent, {path.name: content}, mtime_ns)


def _compute_signature(checksum: str) -> int:
    """Return `checksum` reduced to a whole number of microseconds under a second, in nanoseconds."""
    return int(checksum, 16) * NS_PER_MICROSECOND % NS_PER_SECOND


def _has_mtime_signature(path: Path) -> bool:
    """Return whether the mtime of `path` carries the signature of its content."""
    return path.stat().st_mtime_ns % NS_PER_SECOND == _compute_signature(compute_file_checksum(path))
