# Monte Carlo experiments: the entries of `experiments` in the config. See docs/experiments.md.

EXPERIMENTS = {name: Experiment(name, RUN) for name in config["experiments"]}

if workflow.is_main_process:
    with exit_on_config_error():
        for experiment in EXPERIMENTS.values():
            experiment.validate_imports()


rule run_experiment:
    """One method on a chunk of replications of one cell of a design's grid."""
    input:
        task=lambda wildcards: EXPERIMENTS[wildcards.name].declare_task(*parse_chunk(wildcards)),
        files=lambda wildcards: EXPERIMENTS[wildcards.name].list_data_files(*parse_chunk(wildcards)),
        seed=track_setting("seed"),
    output:
        "<results>/experiments/{name}/chunks/{case}/{start}-{stop}.parquet",
    log:
        "<results>/logs/experiments/{name}/{case}/{start}-{stop}.log",
    wildcard_constraints:
        name=r"[\w-]+",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: EXPERIMENTS[wildcards.name].settings.mem_mb,
        runtime=lambda wildcards: EXPERIMENTS[wildcards.name].settings.runtime,
    script:
        "../../scripts/run_experiment.py"


rule summarise_experiment:
    """An experiment's performance measures, as tables, figures and a page."""
    input:
        results=lambda wildcards: EXPERIMENTS[wildcards.name].list_chunks(),
        settings=track_entry("experiments"),
    output:
        csv="<results>/experiments/{name}/performance.csv",
        md="<results>/experiments/{name}/performance.md",
        tex="<results>/experiments/{name}/performance.tex",
        replications="<results>/experiments/{name}/replications.parquet",
        figures=directory("<results>/experiments/{name}/figures"),
        page="<results>/experiments/{name}/report.html",
        record="<results>/experiments/{name}/record.json",
    log:
        "<results>/logs/experiments/{name}.log",
    wildcard_constraints:
        name=r"[\w-]+",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/summarise_experiment.py"


rule experiments:
    """Only the entries of `experiments`."""
    input:
        expand(rules.summarise_experiment.output, name=EXPERIMENTS),
