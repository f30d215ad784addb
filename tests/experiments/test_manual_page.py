"""docs/experiments.md, run in a directory of its own, and what later changes to that study rerun."""

import re
import shlex
import subprocess
import sys

import pandas as pd
import yaml

ONE_FIGURE = "experiments={mine: {figures: [cate_rmse]}}"  # each takes a second to draw


def list_project_files(project_root):
    """Return the modification time of each source file of the project."""
    directories = ("src", "workflow", "scripts", "config", "docs")
    paths = (path for name in directories for path in (project_root / name).rglob("*.*"))
    return {path: path.stat().st_mtime_ns for path in paths if path.suffix != ".pyc"}


def test_the_page_runs_and_a_change_reruns_only_what_is_new(project_root, tmp_path):
    page = (project_root / "docs/experiments.md").read_text("utf-8")
    module, config, command = re.findall(r"```\w+\n(.*?)```", page, re.S)[:3]
    (tmp_path / "my_study.py").write_text(module)
    (tmp_path / "my_study.yaml").write_text(config)

    def run_command(*options):
        """Return the chunks that the page's command schedules with `options`, and no public file."""
        arguments = [*shlex.split(command), "--snakefile", project_root / "Snakefile", *options]
        result = subprocess.run(
            [sys.executable, "-m", *arguments, "--config", "offline=true", "data_dirs=[]", ONE_FIGURE],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return set(re.findall(r"output: \S*chunks/step/(\S*)\.parquet", result.stdout + result.stderr))

    before = list_project_files(project_root)
    first_chunks = run_command()
    assert list_project_files(project_root) == before
    output_directory = tmp_path / "results/experiments/mine"
    performance = pd.read_csv(output_directory / "performance.csv")
    assert list(performance) == ["design", "n", "size", "method", "measure", "estimate", "mcse"]
    assert list(performance.query("measure == 'failure_rate'").estimate) == [0] * 8
    ratios = performance.query("measure == 'cate_rmse_ratio' and method == 't_learner' and n == 1000")
    small_step, large_step = ratios.estimate
    assert large_step < 1 < small_step
    for name in ("performance.md", "performance.tex", "report.html", "figures/cate_rmse.pdf"):
        assert (output_directory / name).stat().st_size

    settings = yaml.safe_load(config)
    experiment = settings["experiments"]["mine"]
    experiment["replications"] = 6
    experiment["designs"]["step"]["grid"]["n"].insert(0, 500)
    experiment["methods"]["new"] = {"estimator": "itemix:GMR"}
    (tmp_path / "my_study.yaml").write_text(yaml.safe_dump(settings))
    (tmp_path / "my_study.py").write_text(f"# A comment.\n{module}")
    new_chunks = run_command("--dry-run")
    old_cases = {chunk for chunk in new_chunks if "/new/" not in chunk and "n-500" not in chunk}
    assert old_cases == {chunk.replace("0-4", "4-6") for chunk in first_chunks}
    assert len(new_chunks) == 3 * 2 * 3

    (tmp_path / "my_study.py").write_text(module.replace("> 0", "> 1"))
    assert run_command("--dry-run") == new_chunks | first_chunks
