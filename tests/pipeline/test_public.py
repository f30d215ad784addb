"""Public files are copied or downloaded, from a loopback server, and verified."""

import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from itemix import InputError
from itemix.io import download
from itemix.pipeline import public

CONTENT = b"expected content"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """/overloaded fails every other request, and /stalled never responds."""

    def do_HEAD(self):
        self.server.request_count += 1
        if self.path == "/stalled":
            self.server.stopped.wait()
            return
        is_overloaded = self.path == "/overloaded" and self.server.request_count % 2
        self.send_response(503 if is_overloaded else 404 if self.path == "/absent" else 200)
        self.send_header("Retry-After", "36000")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"other content" if self.path == "/corrupt" else CONTENT)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.request_count = 0
        server.stopped = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.stopped.set()
        server.shutdown()


@pytest.fixture
def sleep_durations(monkeypatch):
    durations = []
    monkeypatch.setattr("time.sleep", durations.append)
    return durations


def test_a_download_has_the_content_and_the_permissions_of_the_umask(server, tmp_path):
    original_umask = os.umask(0o027)
    try:
        public.fetch("data", f"{server.url}/valid", CHECKSUM, [], False, tmp_path / "data")
    finally:
        os.umask(original_umask)
    assert (tmp_path / "data").read_bytes() == CONTENT
    assert (tmp_path / "data").stat().st_mode & 0o777 == 0o640


def test_the_probe_reports_whether_the_file_exists(server):
    assert public.reachable(f"{server.url}/valid")
    assert not public.reachable(f"{server.url}/absent")


@pytest.mark.parametrize(("name", "offline"), [("corrupt", False), ("absent", False), ("valid", True)])
def test_a_failure_says_where_to_save_the_file_and_writes_nothing(
    server, tmp_path, monkeypatch, name, offline
):
    monkeypatch.setattr(download, "MAX_RETRIES", 0)
    with pytest.raises(InputError, match="save it as resources"):
        public.fetch("data", f"{server.url}/{name}", CHECKSUM, ["resources"], offline, tmp_path / "data")
    assert not list(tmp_path.iterdir())


def test_a_local_copy_needs_the_right_checksum(server, tmp_path):
    (tmp_path / "valid").write_bytes(CONTENT)
    (tmp_path / "corrupt").write_bytes(b"other content")
    public.fetch("valid", server.url, CHECKSUM, [str(tmp_path)], True, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == CONTENT
    with pytest.raises(InputError, match="wrong checksum"):
        public.fetch("corrupt", server.url, CHECKSUM, [str(tmp_path)], True, tmp_path / "other")


def test_a_transient_failure_is_retried_regardless_of_retry_after(server, tmp_path, sleep_durations):
    assert public.reachable(f"{server.url}/overloaded")
    public.fetch("data", f"{server.url}/overloaded", CHECKSUM, [], False, tmp_path / "data")
    assert (tmp_path / "data").read_bytes() == CONTENT
    assert sum(sleep_durations) < public.PROBE_TIMEOUT


def test_a_probe_that_times_out_is_not_retried(server):
    assert not download.probe_url(f"{server.url}/stalled", timeout=0.2)
    assert server.request_count <= 1
