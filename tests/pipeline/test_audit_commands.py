"""The auditing commands have no side effects, in a copy of the checkout that has no public file."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

WORKFLOW_DIRECTORIES = ("config", "workflow", "scripts", "profiles", "envs", "benchmarks")
# Root ignores file permissions unless it drops this capability.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def clone(project_root, tmp_path):
    for name in WORKFLOW_DIRECTORIES:
        shutil.copytree(project_root / name, tmp_path / "clone" / name)
    shutil.copy(project_root / "Snakefile", tmp_path / "clone")
    return tmp_path / "clone"


def run_snakemake(directory, *arguments, prefix=()):
    """Return the completed process of Snakemake with `arguments` in `directory`."""
    command = [*prefix, sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def list_files(directory):
    """Return the modification time of each path in `directory`, except Snakemake's own state."""
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*") if ".snakemake" not in path.parts}


@pytest.mark.parametrize("option", ["--dag", "--rulegraph", "--list-rules", "--summary", "--lint", "-n"])
def test_an_audit_writes_nothing_and_opens_no_connection(clone, monkeypatch, option):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    before = list_files(clone)
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = f"public_data={{vouchers.rda: {{url: 'http://127.0.0.1:{server.getsockname()[1]}/'}}}}"
        result = run_snakemake(clone, option, "--config", source)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert result.returncode == 0, result.stderr
    assert list_files(clone) == before


def test_a_dry_run_works_in_a_read_only_checkout(clone):
    (clone / "results/tables").mkdir(parents=True)
    (clone / "results/tables/table_3_2.csv").touch(0o444)  # a stale output
    clone.chmod(0o555)
    result = run_snakemake(clone, "table_3_2", "-n", "--config", "offline=true", prefix=UNPRIVILEGED)
    clone.chmod(0o755)
    assert "rule table_3_2:" in result.stdout, result.stderr
    assert not (clone / ".snakemake").exists()


def test_during_a_run_a_second_run_is_refused_and_the_snapshot_targets_can_be_audited(clone, project_root):
    variables = dict(re.findall(r"^(\w+) := (.*)", (project_root / "Makefile").read_text(), re.M))
    targets = variables["SNAPSHOT_TARGETS"].replace("$(FURTHER_STUDIES)", variables["FURTHER_STUDIES"])
    with FileLock(clone / "results/.lock"):
        second_run = run_snakemake(clone, "table_3_2", "--config", "offline=true")
        summary = run_snakemake(clone, *targets.split(), "--summary")
    assert second_run.returncode == 1
    assert "Another run is working in results/" in second_run.stderr
    assert "Traceback" not in second_run.stderr
    outputs = {Path(line.partition("\t")[0]).name for line in summary.stdout.splitlines()}
    assert {path.name for path in project_root.glob("results/reference/*")} - outputs == set()
