"""Public data files: a local copy or a download, verified by checksum either way."""

import shutil
from pathlib import Path

from itemix.errors import InputError
from itemix.io.checksums import compute_file_checksum
from itemix.io.download import download_file, probe_url

PROBE_TIMEOUT = 15  # seconds: enough for a slow host


def find_copy(name: str, sha256: str, directories: list[str]) -> Path | None:
    """Return the first file `name` in `directories` whose checksum is `sha256`, or None."""
    paths = (Path(directory) / name for directory in directories)
    return next((path for path in paths if path.is_file() and compute_file_checksum(path) == sha256), None)


def reachable(url: str) -> bool:
    """Return whether `url` responds within PROBE_TIMEOUT."""
    return probe_url(url, PROBE_TIMEOUT)


def missing_message(name: str, url: str, directories: list[str], offline: bool) -> str:
    """Return why the file `name` is unavailable, and where to save it from `url`."""
    paths = [Path(directory) / name for directory in directories]
    mismatches = ", ".join(str(path) for path in paths if path.is_file())
    local_reason = (
        f"{mismatches} has the wrong checksum" if mismatches else "no directory in data_dirs holds it"
    )
    remote_reason = "offline is set" if offline else "it could not be downloaded"
    location = f"as {paths[0]}" if paths else "in a directory named in data_dirs"
    return (
        f"{name} is missing: {local_reason}, and {remote_reason}. Get it from {url} and save it {location}."
    )


def fetch(name: str, url: str, sha256: str, directories: list[str], offline: bool, target: Path) -> None:
    """Copy the file `name` from `directories` to `target`, or download it from `url` unless `offline`."""
    if local_copy := find_copy(name, sha256, directories):
        shutil.copyfile(local_copy, target)
        return
    if offline:
        raise InputError(missing_message(name, url, directories, offline))
    try:
        download_file(url, sha256, target)
    except (OSError, ValueError) as error:
        raise InputError(f"{missing_message(name, url, directories, offline)} ({error})") from None
