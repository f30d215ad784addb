# The entries of `sweeps` in the config. Each copies the rules between its keys and its table, and no others.

with exit_on_config_error():
    SWEEPS = {name: Sweep(name, RUN, workflow.rules) for name in config["sweeps"]}


for sweep_name, sweep in SWEEPS.items():
    for original in sweep.dependent_rules:
        copy_rule(sweep_name, sweep, original)


rule summarise_sweep:
    """One table and one figure across the values of a sweep."""
    input:
        tables=lambda wildcards: SWEEPS[wildcards.name].list_summaries(),
        sweep=track_entry("sweeps"),
    output:
        csv="<results>/sweeps/{name}.csv",
        tex="<results>/sweeps/{name}.tex",
        md="<results>/sweeps/{name}.md",
        png="<results>/sweeps/{name}.png",
        pdf="<results>/sweeps/{name}.pdf",
        summary="<results>/sweeps/{name}.parquet",
        record="<results>/sweeps/{name}.json",
    log:
        "<results>/logs/sweeps/{name}.log",
    wildcard_constraints:
        name=r"\w+",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/summarise_sweep.py"


rule sweeps:
    """Only the entries of `sweeps`."""
    input:
        expand(rules.summarise_sweep.output, name=SWEEPS),


track_code([rules.summarise_sweep.rule])
