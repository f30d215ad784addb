# The run's config and results directory, and the helper functions of the rules.

import atexit
import json
import re
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from itemix.errors import InputError
from itemix.pipeline import public
from itemix.pipeline.config import validate_config
from itemix.pipeline.defaults import load_reference_config
from itemix.pipeline.environment import write_conda_environment
from itemix.pipeline.experiments import Experiment
from itemix.pipeline.provenance import Record
from itemix.pipeline.run import Run
from itemix.pipeline.source_summary import load_summaries, save_summaries
from itemix.pipeline.sweeps import Sweep
from itemix.pipeline.workspace import Workspace


@contextmanager
def exit_on_config_error():
    """Exit with the message of any InputError in the context, and no traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"The config is not valid.\n{error}")


with exit_on_config_error():
    config.update(validate_config(config))

PROJECT_ROOT = Path(workflow.basedir)
RESULTS = f"results/runs/{config['run']}" if config["run"] else "results"
WORKSPACE = Workspace(workflow, Path(RESULTS))
RUN = Run(config, Path(RESULTS), WORKSPACE)
ENVIRONMENT = write_conda_environment(PROJECT_ROOT, WORKSPACE.state_directory / "itemix.yaml")
REFERENCE_CONFIG = [str(PROJECT_ROOT / "config" / name) for name in ("reference.json", "published.yaml")]

if workflow.is_main_process:
    load_summaries(WORKSPACE.state_directory)
    atexit.register(save_summaries, WORKSPACE.state_directory)


pathvars:
    results=RESULTS,


wildcard_constraints:
    start=r"\d+",
    stop=r"\d+",


def make_input_function(get_paths):
    """Return an input function for `get_paths(run)`, which a sweep can call with another run."""
    return lambda wildcards, run=RUN: get_paths(run)


def track_setting(key):
    """Return an input with the config's value at the dotted `key`."""
    return make_input_function(lambda run: run.declare_setting(key))


def track_entry(section):
    """Return an input with the entry of the config's `section` that the wildcard `name` selects."""
    return lambda wildcards: RUN.declare_setting(f"{section}.{wildcards.name}")


def track_code(rules):
    """Add the input `code` to each of `rules`: the hashes of its script and of all that the script imports."""
    for rule_object in rules:
        if rule_object.script:
            script = PROJECT_ROOT / "workflow/rules" / rule_object.script
            code_input = make_input_function(lambda run, script=script: RUN.declare_code_hashes(script))
            rule_object.set_input(code=code_input)


def list_chunks(directories, study):
    """Return an input with the Monte Carlo results in `directories`, as `replications.<study>` counts them."""
    patterns = [directories] if isinstance(directories, str) else directories
    paths = [pattern.replace("<results>", RESULTS) for pattern in patterns]
    return make_input_function(lambda run: run.list_chunks(paths, study))


def declare_table(name):
    """Return the named outputs of the table `name`."""
    return {
        "csv": add_to_report(f"<results>/tables/{name}.csv", name),
        "tex": f"<results>/tables/{name}.tex",
        "md": f"<results>/tables/{name}.md",
        "summary": f"<results>/summaries/{name}.parquet",
        "record": f"<results>/records/{name}.json",
    }


def declare_published_table(name):
    """Return the named outputs of the table `name`, and of its version in the paper's layout."""
    return declare_table(name) | {
        f"paper_{suffix}": f"<results>/tables/{name}_paper.{suffix}" for suffix in ("csv", "tex", "md")
    }


def declare_figure(name):
    """Return the named outputs of the figure `name`."""
    return {
        "png": add_to_report(f"<results>/figures/{name}.png", name),
        "pdf": f"<results>/figures/{name}.pdf",
        "phone": f"<results>/figures/phone/{name}.png",
        "record": f"<results>/records/{name}.json",
    }


def add_to_report(path, name):
    """Return `path` flagged for `snakemake --report`, with the caption `name` and any changed settings."""
    caption = config["captions"][name]

    def get_labels(wildcards, output):
        """Return the labels of the finished `output`."""
        record = Record.from_json(Path(output.record).read_bytes())
        changes = record.find_changes(load_reference_config(REFERENCE_CONFIG))
        settings = ", ".join(f"{key} = {value}" for key, (_, value) in changes.items())
        return {"Item": caption["title"], "Settings": settings or "default"}

    return report(path, caption="../report/caption.rst", category=caption["section"], labels=get_labels)


def require_vouchers(paths):
    """Return an input with `paths`, which is empty if the voucher file is unavailable."""
    return lambda wildcards, run=RUN: [] if check_vouchers() else [str(path) for path in paths]


def check_vouchers():
    """Return a message that says why the voucher file is unavailable, or "" if it is available."""
    return explain_missing_vouchers(WORKSPACE.is_auditing)


@cache
def explain_missing_vouchers(is_auditing):
    """Return `check_vouchers()`. An audit uses no network, and expects the last run's download result."""
    source, data_dirs = config["public_data"]["vouchers.rda"], config["data_dirs"]
    if public.find_copy("vouchers.rda", source["sha256"], [f"{RESULTS}/data", *data_dirs]):
        return ""
    if not config["offline"]:
        has_failed_before = Path(RESULTS, "report.html").exists()
        if (not has_failed_before) if is_auditing else public.reachable(source["url"]):
            return ""
    message = public.missing_message("vouchers.rda", source["url"], data_dirs, config["offline"])
    logger.warning(f"{message} The results that need it are omitted.")
    return message


def list_paper_exhibits(wildcards, run=RUN):
    """Return every file of the two papers' exhibits, in the report's order."""
    return [
        *rules.overview.output,
        *rules.causes.output,
        *rules.verdicts.output,
        *rules.joint_tests.output,
        *rules.claims.output,
        *rules.gmr.input,
        *rules.gmlr.input,
        *rules.gmlr_uc.input,
        *rules.comparison.input,
        *rules.evidence.input,
        *rules.hidden.input,
        *require_vouchers(rules.colombia.input)(wildcards),
    ]


def list_paper_tables(wildcards):
    """Return the CSV files that `verify` compares with the snapshot."""
    paths = [*list_paper_exhibits(wildcards), *rules.judge.output, *rules.write_report.output]
    return [path for path in paths if path.endswith(".csv")]


def get_study_file(wildcards):
    """Return the data file of the study `wildcards.name`. A named run has a separate copy of an example."""
    return re.sub("^results/examples/", f"{RESULTS}/examples/", config["studies"][wildcards.name]["file"])


def parse_chunk(wildcards):
    """Return the case, start and stop of an experiment's job."""
    return wildcards.case, int(wildcards.start), int(wildcards.stop)


def format_cell_settings(*keys):
    """Return a param with a grid cell, the seed and `keys` of `benchmarks`, as JSON for Python and R."""

    def format_settings(wildcards):
        """Return the JSON for the cell in `wildcards`."""
        cell = {
            name: json.loads(wildcards[name]) for name in ("rows", "covariates", "components", "distance")
        }
        return json.dumps(cell | {key: config["benchmarks"][key] for key in keys} | {"seed": config["seed"]})

    return format_settings


def list_timings(model, grid, *programs):
    """Return the timing files of `programs` for `model`, in each cell of `benchmarks.<grid>`."""
    cells = ["_".join(map(str, cell.values())) for cell in config["benchmarks"][grid]]
    return expand(
        "<results>/benchmarks/{model}/{cell}/{program}.json", model=model, cell=cells, program=programs
    )


def list_command_timings():
    """Return the timing files of `itemix analyze`. An earlier version may take hours, so it is opt-in."""
    return [
        "<results>/benchmarks/analyze/{rows}_{covariates}_{levels}/{version}.json".format(
            version=version, **shape
        )
        for shape in config["benchmarks"]["tables"]
        for version in (VERSIONS if shape["with_earlier"] else VERSIONS[:1])
    ]


def list_workflow_sources(wildcards):
    """Return the workflow's source files, so that an edit to one reruns its timing."""
    patterns = ("Snakefile", "workflow/*/*", "scripts/*.py", "config/config.yaml")
    return sorted(str(path) for pattern in patterns for path in PROJECT_ROOT.glob(pattern))


def get_earlier_checkout(wildcards):
    """Return the checkout of `wildcards.version`, or no file for the current version."""
    return [] if wildcards.version == "current" else f"{RESULTS}/benchmarks/earlier/{wildcards.version}"


def copy_rule(sweep_name, sweep, original):
    """Define the copy of the rule `original` for `sweep`.

    Snakemake evaluates `script:` only when the job runs, so each copy needs a closure over its `original`.
    """

    rule:
        """A copy of the rule of the same name, for each value of a sweep."""
        name:
            f"sweep_{sweep_name}_{original.name}"
        input:
            **sweep.map_inputs(original),
        output:
            **sweep.map_outputs(original),
        log:
            sweep.relocate_path(original.log[0]),
        wildcard_constraints:
            value="|".join(map(re.escape, sweep.runs)),
        conda:
            ENVIRONMENT
        params:
            **original.params,
        script:
            original.script
