"""The whole workflow on the quick config, in a copy of the checkout whose code the tests can edit."""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest
import yaml
from pypdf import PdfReader

RESULTS = "results/runs/quick"
MONTE_CARLO_TABLES = [f"{RESULTS}/tables/monte_carlo_gmlr.csv"]
CODE_EDIT = ("\nfrom ", "\nEDITED = True\nfrom ")


class Project:
    """A copy of the checkout in `directory`, in which tests run Snakemake."""

    def __init__(self, directory, data_dirs):
        self.directory = directory
        self.data_dirs = data_dirs

    def build_command(self, *arguments, cores=2, **changes):
        """Return the subprocess options for Snakemake with `arguments` and `changes` to the quick config."""
        (self.directory / "changes.yaml").write_text(
            yaml.safe_dump({"offline": True, "data_dirs": self.data_dirs} | changes)
        )
        options = ["--cores", str(cores), "--configfile", "config/quick.yaml", "changes.yaml"]
        environment = os.environ | {"PYTHONPATH": str(self.directory / "src")}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return {
            "args": [sys.executable, "-m", "snakemake", *arguments, *options],
            "cwd": self.directory,
            "env": environment,
        } | pipes

    def run_snakemake(self, *arguments, expect_success=True, **options):
        """Return the output of Snakemake with `arguments`, after checking its exit status."""
        result = subprocess.run(**self.build_command(*arguments, **options))
        assert (result.returncode == 0) == expect_success, result.stdout
        return result.stdout

    def list_pending_rules(self, *arguments, **changes):
        """Return the names of the rules that a dry run with `arguments` and `changes` schedules."""
        output = self.run_snakemake(*arguments, "--dry-run", **changes)
        return set(re.findall(r"^(?:local)?rule (\w+):", output, re.M))

    @contextmanager
    def edit_module(self, module, old, new):
        """Replace the first `old` in `module` with `new`, within the context."""
        path = self.directory / "src/itemix" / module
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), "utf-8")
        yield
        path.write_text(text, "utf-8")


@pytest.fixture(scope="module")
def built_project(project_root, config, tmp_path_factory):
    """A project with the default target built, shared by tests that do not change its results."""
    directory = tmp_path_factory.mktemp("built")
    for name in (
        "src",
        "config",
        "workflow",
        "scripts",
        "profiles",
        "envs",
        "benchmarks",
        "results/reference",
    ):
        shutil.copytree(project_root / name, directory / name)
    shutil.copy(project_root / "Snakefile", directory)
    project = Project(directory, [str(project_root / path) for path in config.data_dirs])
    project.run_snakemake()
    return project


@pytest.fixture
def project(built_project, tmp_path):
    """A separate copy of the built project."""
    return Project(shutil.copytree(built_project.directory, tmp_path / "project"), built_project.data_dirs)


def test_every_output_is_written_and_a_second_run_does_nothing(built_project):
    results = built_project.directory / RESULTS
    for name in ["2_1", "2_2", "2_3", "2_4", "2_5", "2_6", "3_1", "3_2", "3_3", "3_4"]:
        assert all(
            (results / f"tables/table_{name}.{suffix}").stat().st_size for suffix in ("csv", "tex", "md")
        )
    for name in ["figure_2_1", "figure_2_2", "figure_3_1", "hvm_figure_1", "hvm_figure_2"]:
        assert all((results / f"figures/{name}.{suffix}").stat().st_size for suffix in ("png", "pdf"))
    page = (results / "report.html").read_text("utf-8")
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "fit_gmlr_as_printed" in page
    assert "designs.gmlr.n" in page.partition("<nav")[0]
    assert "Nothing to be done" in built_project.run_snakemake()


def test_a_changed_design_is_stated_and_not_judged(built_project):
    results = built_project.directory / RESULTS
    assert "The design was changed from the paper's (designs.gmlr.n)" in (
        results / "tables/table_2_4.tex"
    ).read_text("utf-8")
    verdicts = pd.read_csv(results / "replication.csv")
    assert set(verdicts.verdict[verdicts["item"] == "table_2_4"]) == {"not comparable"}


def select_fit_rules(rules):
    """Return those of `rules` that fit a model."""
    return {rule for rule in rules if rule.startswith("fit_")}


def test_a_parameter_reruns_only_what_depends_on_it(built_project):
    rules = built_project.list_pending_rules(designs={"gmlr": {"rho": 0.2}})
    assert select_fit_rules(rules) == {"fit_gmlr_as_printed", "fit_gmlr_maximum_likelihood"}
    assert {rule for rule in rules if rule.startswith(("table_", "hvm_"))} == {
        f"table_2_{k}" for k in (3, 4, 5, 6)
    }


def test_a_new_seed_reruns_the_fits_without_snakemake_metadata(project):
    shutil.rmtree(project.directory / ".snakemake")
    assert len(select_fit_rules(project.list_pending_rules(seed=2))) >= 6


def test_an_edit_reruns_only_the_fits_that_import_the_module(built_project):
    with built_project.edit_module("mixtures/gmr.py", *CODE_EDIT):
        assert select_fit_rules(built_project.list_pending_rules()) == {"fit_gmr_maximum_likelihood"}
    with built_project.edit_module("report/figures/thesis.py", *CODE_EDIT):
        rules = built_project.list_pending_rules()
        assert "figure_2_1" in rules
        assert not select_fit_rules(rules)


def test_a_comment_or_docstring_reruns_nothing(built_project):
    with (
        built_project.edit_module("arrays.py", '"""', '# Edited.\n"""Edited. '),
        built_project.edit_module("../../scripts/simulate_dataset.py", "\n", "\n# Edited.\n"),
    ):
        assert built_project.list_pending_rules() == set()


def test_a_dry_run_after_a_reverted_setting_lists_only_the_results_built_with_it(project):
    project.run_snakemake(f"{RESULTS}/fits/gmr_as_printed/parameters.parquet", seed=2)
    rules = project.list_pending_rules()
    assert select_fit_rules(rules) == {"fit_gmr_as_printed", "fit_gmr_maximum_likelihood"}


@pytest.mark.parametrize("statement", ["from itemix import GMLR", "from ...mixtures.gmlr import GMLR"])
def test_public_names_and_relative_imports_are_tracked(project, statement):
    fit = f"{RESULTS}/fits/gmr_as_printed/parameters.parquet"
    with project.edit_module(
        "replication/wang/algorithm_2.py", "import numpy as np", f"import numpy as np\n{statement}"
    ):
        project.run_snakemake(fit)
        with project.edit_module("mixtures/gmlr.py", *CODE_EDIT):
            assert project.list_pending_rules(fit) == {"fit_gmr_as_printed"}


def test_forcing_a_table_reruns_only_it_and_its_dependents(built_project):
    rules = built_project.list_pending_rules("-R", "table_3_2")
    assert {"table_3_2", "write_report"} <= rules
    assert not select_fit_rules(rules)


def test_a_sweep_reruns_no_other_model(built_project):
    sweep_config = yaml.safe_load((built_project.directory / "config/sweep.yaml").read_text())
    rules = built_project.list_pending_rules("sweeps", **sweep_config)
    assert any("gmlr_uc" in rule for rule in rules)
    assert not any(re.search("gmr|gmlr(?!_uc)|hvm", rule) for rule in rules)


def test_a_sweep_rejects_a_key_that_its_table_does_not_use(built_project):
    grid = {"designs.gmlr.n": [200, 300], "designs.gmr.n": [200]}
    sweep = {"table": "table_2_4", "grid": grid}
    output = built_project.run_snakemake("sweeps", expect_success=False, sweeps={"crossed": sweep})
    assert "table_2_4 does not depend on designs.gmr.n" in output


def test_each_summary_link_scrolls_to_its_anchor(project, browser):
    with project.edit_module(
        "pipeline/report.py", "if replication_count < MIN_RUNS_FOR_QUANTILES:", "if False:"
    ):
        project.run_snakemake()  # shows the findings
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((project.directory / RESULTS / "report.html").as_uri())
    targets = set(page.locator("li a, nav a").evaluate_all("links => links.map(link => link.hash)"))
    assert len(targets) > 10
    for target in sorted(targets):
        page.evaluate("target => { location.hash = target; }", target)
        assert 0 <= page.locator(":target").bounding_box()["y"] + 1 < 800
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_each_tables_last_row_and_column_are_printed(built_project, browser):
    page = browser.new_page()
    page.goto((built_project.directory / RESULTS / "report.html").as_uri())
    page.evaluate(
        "document.querySelectorAll('tbody tr:last-child td:last-child').forEach((cell, i) => cell.append(`"
        " Z${i}Z`))"
    )
    pdf = PdfReader(io.BytesIO(page.pdf(format="A4")))
    printed = "".join(pdf_page.extract_text() for pdf_page in pdf.pages)
    count = page.locator("table").count()
    assert count > 20
    assert [i for i in range(count) if f"Z{i}Z" not in re.sub(r"\s", "", printed)] == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_appendix_builds_with_no_overfull_box(built_project, tmp_path):
    command = ["pdflatex", "-halt-on-error", f"-output-directory={tmp_path}", "appendix.tex"]
    log = subprocess.check_output(command, cwd=built_project.directory / RESULTS)
    assert b"Overfull" not in log


def test_an_unknown_key_stops_the_run(built_project):
    output = built_project.run_snakemake(expect_success=False, models={"gmr": {"n_starts": 3}})
    assert "models.gmr.n_starts: unknown key" in output


def test_a_killed_run_resumes_with_other_cores_and_chunks_to_identical_tables(project):
    before = [(project.directory / path).read_bytes() for path in MONTE_CARLO_TABLES]
    options = {"cores": 1, "replications": {"mixtures": {"per_job": 3}}}
    command = project.build_command(*MONTE_CARLO_TABLES, **options)
    with subprocess.Popen(**command, start_new_session=True) as process:
        next(line for line in process.stdout if "2 of" in line)
        os.killpg(process.pid, signal.SIGKILL)
    assert "monte_carlo_gmlr" in project.run_snakemake(*MONTE_CARLO_TABLES, **options)
    assert [(project.directory / path).read_bytes() for path in MONTE_CARLO_TABLES] == before


def test_corrupting_a_published_value_flips_its_verdict(project):
    def read_verdicts():
        """Return the verdicts of the last run, by item, key and procedure."""
        return (
            pd.read_csv(project.directory / RESULTS / "replication.csv")
            .set_index(["item", "key", "procedure"])
            .verdict
        )

    before = read_verdicts()
    item, quantity, procedure = before[before == "consistent"].index[0]
    project.run_snakemake(f"{RESULTS}/replication.csv", published={item: {"values": {quantity: 99}}})
    assert read_verdicts()[item, quantity, procedure] == "outside the range"
    assert set(before[read_verdicts() != before].index.get_level_values("key")) == {quantity}


def test_without_the_voucher_file_only_colombia_is_omitted(project):
    for path in project.directory.glob("results/**/*"):
        if path.is_file() and re.search("colombia|vouchers", str(path.relative_to(project.directory))):
            path.unlink()
    message = "vouchers.rda is missing: no directory in data_dirs holds it, and offline is set"
    assert message in project.run_snakemake(data_dirs=["resources"])
    assert message in (project.directory / RESULTS / "report.html").read_text("utf-8")
    assert set(
        pd.read_csv(project.directory / RESULTS / "replication.csv").query("item == 'hvm_colombia'").verdict
    ) == {"not available"}
    assert message in project.run_snakemake("hvm_colombia", expect_success=False, data_dirs=["resources"])
    assert not (project.directory / RESULTS / "tables/hvm_colombia.csv").exists()


def test_verify_passes_and_then_names_the_cell_that_a_broken_estimator_changes(project):
    results, settings = project.directory / RESULTS, {"reference": "snapshot"}
    snapshot = shutil.copytree(results / "tables", project.directory / "snapshot")
    shutil.copy(results / "replication.csv", snapshot)
    assert "agree with the reference" in project.run_snakemake("verify", verify=settings)
    with project.edit_module(
        "replication/wang/algorithm_3.py",
        "    fit = GMLRParameters(",
        "    variances = 2 * variances\n    fit = GMLRParameters(",
    ):
        output = project.run_snakemake("verify", expect_success=False, verify=settings)
    assert "table_2_4.csv, row 'parallel, control: variance'" in output
