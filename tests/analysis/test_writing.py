"""No user's file is overwritten, and a set of results is either all old or all new."""

import json
import os
import shutil
import subprocess
import sys
import time

import pandas as pd
import pytest

from itemix.io.writers import serialize_json, write_files

COMMAND = [sys.executable, "-c", "import sys; from itemix.cli import main; sys.exit(main())"]
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def wait_until(condition, timeout=10):
    deadline = time.monotonic() + timeout
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_other_files_in_the_output_directory_are_preserved(analyze, trial, tmp_path):
    directory = tmp_path / "results"
    directory.mkdir()
    (directory / "report.html").write_text("a user's report")
    assert analyze(trial, out=directory).code == 2
    (directory / "report.html").rename(directory / "notes.html")
    first_run = analyze(trial, out=directory)
    assert analyze(trial.assign(score=3), out=directory).code == 2
    assert (directory / "report.html").read_text("utf-8") == first_run.page
    assert analyze(trial, "--lower-is-better", out=directory).page != first_run.page
    assert (directory / "notes.html").read_text() == "a user's report"
    assert len(list(directory.iterdir())) == 5


def test_another_table_another_outcome_or_an_edited_file_stops_a_rerun(analyze, trial, tmp_path):
    directory = analyze(trial).out
    trial.to_csv(tmp_path / "other.csv")
    assert "not from an earlier run" in analyze(tmp_path / "other.csv", out=directory).stderr
    assert "not from an earlier run" in analyze(trial, "--outcome", "m2", out=directory).stderr
    (directory / "individuals.csv").write_text("notes")
    assert "has changed" in analyze(trial, out=directory).stderr


def test_an_edited_summary_is_preserved(analyze, trial):
    first_run = analyze(trial)
    path = first_run.out / "summary.json"
    changes = [{"note": "checked"}, {"answer": "None."}, {"options": 1}, {"files": []}, {"checksum": None}]
    edits = [serialize_json(first_run.summary | change) for change in changes]
    for content in (*edits, json.dumps(first_run.summary).encode(), path.read_bytes() + b"// checked"):
        path.write_bytes(content)
        rerun = analyze(trial, out=first_run.out)
        assert (rerun.code, path.read_bytes()) == (2, content)
        assert str(first_run.out) in rerun.stderr


def test_a_summary_without_a_checksum_is_replaced_unless_it_was_modified_later(analyze, trial):
    first_run = analyze(trial)
    path = first_run.out / "summary.json"
    run_time = path.stat().st_mtime
    del first_run.summary["checksum"]
    path.write_bytes(serialize_json(first_run.summary))
    os.utime(path, (run_time, run_time + 60))
    assert "summary.json has changed" in analyze(trial, out=first_run.out).stderr
    os.utime(path, (run_time, run_time))
    assert "checksum" in analyze(trial, out=first_run.out).summary


def test_a_rerun_preserves_permissions(analyze, trial):
    directory = analyze(trial).out
    for path in directory.iterdir():
        path.chmod(0o600)
    assert analyze(trial, "--seed", "20270104133", out=directory).code == 0
    assert {path.stat().st_mode & 0o777 for path in directory.iterdir()} == {0o600}


def test_predict_replaces_no_other_file(analyze, run, trial, tmp_path):
    directory = analyze(trial).out
    input_path = tmp_path / "table.csv"
    paths = [input_path, directory / "individuals.csv", directory / "model.json", tmp_path / "scores.xlsx"]
    paths.append(shutil.copy2(directory / "individuals.csv", tmp_path / "renamed.csv"))
    for path in paths:
        original = path.exists() and path.read_bytes()
        assert run("predict", directory / "model.json", input_path, out=path).code == 2
        assert (path.exists() and path.read_bytes()) == original


def test_predict_replaces_its_output_through_a_link_until_it_is_edited(analyze, run, trial, tmp_path):
    arguments = ["predict", analyze(trial).out / "model.json", tmp_path / "table.csv"]
    (tmp_path / "scores").mkdir()
    path = tmp_path / "scores/scores.tsv"
    link = tmp_path / "link.tsv"
    link.symlink_to(path)
    assert run(*arguments, out=link).code == 0
    trial.head(20).to_csv(tmp_path / "table.csv")
    assert run(*arguments, out=link).code == 0
    assert link.is_symlink()
    assert len(pd.read_csv(path, sep="\t").effect) == 20

    edited_content = path.read_bytes().replace(b"\n1\t", b"\n7\t")
    path.write_bytes(edited_content)
    assert "not an unmodified output" in run(*arguments, out=link).stderr
    assert read_directory(path.parent) == {"scores.tsv": edited_content}


@pytest.mark.parametrize(
    ("killed_in", "expected"), [("writers._stage_file", b"old"), ("subprocess.Popen.wait", b"new")]
)
def test_a_kill_leaves_the_old_set_or_the_new(tmp_path, killed_in, expected):
    write_files(tmp_path, dict.fromkeys("abc", b"old"))
    script = f"""
import os, pathlib, subprocess
from itemix.io import writers
stage_file = writers._stage_file
def kill_process(*arguments):
    if len(arguments) == 3:
        stage_file(*arguments)
    os.kill(os.getpid(), 9)
{killed_in} = kill_process
writers.write_files(pathlib.Path({str(tmp_path)!r}), dict.fromkeys("abc", b"new"))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    wait_until(lambda: len(list(tmp_path.iterdir())) == 3)
    assert read_directory(tmp_path) == dict.fromkeys("abc", expected)


def test_an_inaccessible_output_directory_gets_a_message(analyze, trial, tmp_path):
    assert "could not be written" in analyze(trial, out=tmp_path / ("long" * 100)).stderr


def test_non_ascii_names_work_under_an_ascii_locale(analyze, trial, tmp_path):
    path = tmp_path / "données.csv"
    trial.rename(columns={"score": "durée"}).to_csv(path, index=False)
    directory = tmp_path / "résultats"
    arguments = ["analyze", path, "--outcome", "durée", "--treatment", "arm", "--out", directory]
    process = subprocess.run([*COMMAND, *arguments], env=os.environ | ASCII_LOCALE, capture_output=True)
    assert process.returncode == 0, process.stderr
    assert str(directory) in process.stdout.decode()
    assert analyze(path, "--outcome", "durée", out=directory).summary["source"] == "données"


@pytest.mark.parametrize("extra_arguments", [["--help"], []])
def test_a_closed_pipe_is_silent(trial, tmp_path, extra_arguments):
    trial.to_csv(tmp_path / "table.csv")
    arguments = [
        "analyze",
        "table.csv",
        "--outcome",
        "score",
        "--treatment",
        "arm",
        "--out",
        "out",
        "--quiet",
    ]
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = subprocess.run(
        [*COMMAND, *arguments, *extra_arguments], cwd=tmp_path, stdout=write_end, stderr=subprocess.PIPE
    )
    os.close(write_end)
    assert (process.returncode, process.stderr) == (0, b"")
