"""Probing and downloading URLs. The HTTP libraries are slow to import, so they load on demand."""

import shutil
import tempfile
from pathlib import Path

MAX_RETRIES = 2  # for a host that is briefly overloaded
TRANSIENT_STATUSES = (429, 500, 502, 503, 504)
BACKOFF_FACTOR = 0.5  # seconds: the retries together wait one second


def probe_url(url: str, timeout: float) -> bool:
    """Return whether a HEAD request for `url` succeeds. A silence of `timeout` seconds is a failure."""
    import requests

    retry = requests.adapters.Retry(
        MAX_RETRIES,
        connect=0,
        read=0,
        backoff_factor=BACKOFF_FACTOR,
        status_forcelist=TRANSIENT_STATUSES,
        respect_retry_after_header=False,  # it can ask for hours
    )
    with requests.Session() as session:
        session.mount(url, requests.adapters.HTTPAdapter(max_retries=retry))
        try:
            return session.head(url, timeout=timeout, allow_redirects=True).ok
        except OSError:
            return False


def download_file(url: str, sha256: str, destination: Path) -> None:
    """Download a file and verify its checksum.

    Parameters
    ----------
    url : str
    sha256 : str
        The expected checksum, in hexadecimal.
    destination : Path
        Written only if the checksum matches, with the permissions that the umask gives.

    Raises
    ------
    OSError
        If the transfer fails.
    ValueError
        If the checksum differs.
    """
    import pooch

    name = destination.name
    with tempfile.TemporaryDirectory() as cache_directory:
        downloader = pooch.create(
            cache_directory,
            "",
            registry={name: f"sha256:{sha256}"},
            urls={name: url},
            retry_if_failed=MAX_RETRIES,
        )
        cached_path = downloader.fetch(name)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(cached_path, destination)  # pooch's file has mode 0600
