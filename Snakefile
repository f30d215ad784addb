# Rebuilds every table and figure of the two papers. docs/workflow.md describes the targets.

import gc

from snakemake.utils import min_version

min_version("9.27")
gc.freeze()  # excludes Snakemake's modules from garbage collection, which shortens start-up and exit


configfile: f"{workflow.basedir}/config/config.yaml"
configfile: f"{workflow.basedir}/config/published.yaml"
configfile: f"{workflow.basedir}/workflow/report/catalogue.yaml"


report: "workflow/report/overview.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/gmr.smk"
include: "workflow/rules/gmlr.smk"
include: "workflow/rules/gmlr_uc.smk"
include: "workflow/rules/comparison.smk"
include: "workflow/rules/hidden.smk"
include: "workflow/rules/colombia.smk"
include: "workflow/rules/verdicts.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/accuracy.smk"
include: "workflow/rules/decisions.smk"
include: "workflow/rules/factors.smk"
include: "workflow/rules/network.smk"
include: "workflow/rules/uncertainty.smk"
include: "workflow/rules/open_questions.smk"
include: "workflow/rules/hidden_studies.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/benchmarks.smk"


track_code(workflow.rules)


include: "workflow/rules/sweeps.smk"


rule all:
    """Both papers and the report, with any studies, experiments and sweeps. Colombia needs its data."""
    default_target: True
    input:
        "<results>/report.html",
        "<results>/replication.csv",
        list_paper_exhibits,
        rules.studies.input,
        rules.experiments.input,
        rules.sweeps.input,


include: "workflow/rules/targets.smk"
