# Side-by-side timings. The R peers need envs/peers.yaml: pass --sdm conda, or put its Rscript on the PATH.

CELL_DIRECTORY = "<results>/benchmarks/{model}/{rows}_{covariates}_{components}_{distance}"
BENCHMARK_SETTINGS = json.dumps({key: config[key] for key in ("seed", "designs", "baselines")})
VERSIONS = ["current", *filter(None, [config["benchmarks"]["earlier"]])]


rule make_benchmark_data:
    """The data set of one cell of the grid."""
    output:
        f"{CELL_DIRECTORY}/data.bin",
    log:
        f"{CELL_DIRECTORY}/data.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        settings=format_cell_settings(),
    script:
        "../../benchmarks/make_data.py"


rule time_itemix:
    """Times itemix on one cell."""
    input:
        f"{CELL_DIRECTORY}/data.bin",
    output:
        f"{CELL_DIRECTORY}/itemix.json",
    log:
        f"{CELL_DIRECTORY}/itemix.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=6000,
        runtime=30,
        timing_slot=1,
    params:
        settings=format_cell_settings("starts"),
    script:
        "../../benchmarks/time_itemix.py"


rule time_sklearn:
    """Times scikit-learn's GaussianMixture on one cell."""
    input:
        f"{CELL_DIRECTORY}/data.bin",
    output:
        f"{CELL_DIRECTORY}/{{program,sklearn|sklearn_default}}.json",
    log:
        f"{CELL_DIRECTORY}/{{program}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=6000,
        runtime=30,
        timing_slot=1,
    params:
        settings=format_cell_settings("starts", "peer_tolerance", "cap_seconds"),
    script:
        "../../benchmarks/time_sklearn.py"


rule time_r:
    """Times flexmix, mclust or lavaan on one cell."""
    input:
        f"{CELL_DIRECTORY}/data.bin",
    output:
        f"{CELL_DIRECTORY}/{{program,flexmix|mclust|lavaan}}.json",
    log:
        f"{CELL_DIRECTORY}/{{program}}.log",
    conda:
        "../../envs/peers.yaml"
    resources:
        mem_mb=8000,
        runtime=60,
        timing_slot=1,
    params:
        settings=format_cell_settings("starts", "peer_tolerance", "cap_seconds"),
    script:
        "../../benchmarks/time_r.R"


rule time_hidden:
    """Times the hidden-treatment model against the paper's EM."""
    output:
        "<results>/benchmarks/hidden.json",
    log:
        "<results>/benchmarks/hidden.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
        timing_slot=1,
    params:
        settings=BENCHMARK_SETTINGS,
    script:
        "../../benchmarks/time_hidden.py"


rule time_defaults:
    """Times the default estimators beside BCF."""
    input:
        ihdp=IHDP,
        acic=ACIC,
    output:
        "<results>/benchmarks/defaults.json",
    log:
        "<results>/benchmarks/defaults.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=30,
        timing_slot=1,
    params:
        settings=BENCHMARK_SETTINGS,
        designs=config["accuracy"]["designs"],
    script:
        "../../benchmarks/time_defaults.py"


rule time_interfaces:
    """Times everything else that users call."""
    output:
        r"<results>/benchmarks/interfaces/{rows,\d+}.json",
    log:
        "<results>/benchmarks/interfaces/{rows}.log",
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=8000,
        runtime=30,
        timing_slot=1,
    params:
        settings=BENCHMARK_SETTINGS,
    script:
        "../../benchmarks/time_interfaces.py"


rule check_fits:
    """Compares GMR's likelihood with scikit-learn's on random cells."""
    output:
        "<results>/benchmarks/fits.json",
    log:
        "<results>/benchmarks/fits.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=60,
        timing_slot=1,
    params:
        settings=json.dumps({key: config[key] for key in ("seed", "benchmarks")}),
    script:
        "../../benchmarks/check_fits.py"


rule install_earlier:
    """Installs the commit that `benchmarks.earlier` names."""
    output:
        directory("<results>/benchmarks/earlier/{commit,[^/]+}"),
    log:
        "<results>/benchmarks/logs/install_{commit}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        project_root=str(PROJECT_ROOT),
    script:
        "../../benchmarks/install_earlier.py"


rule make_table:
    """A CSV file for `itemix analyze`."""
    output:
        temp("<results>/benchmarks/analyze/{rows}_{covariates}_{levels}/table.csv"),
    log:
        "<results>/benchmarks/analyze/{rows}_{covariates}_{levels}/table.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=10,
        timing_slot=1,
    params:
        seed=config["seed"],
    script:
        "../../benchmarks/make_table.py"


rule time_analyze:
    """Times one version's `itemix analyze` on that file."""
    input:
        table="<results>/benchmarks/analyze/{shape}/table.csv",
        checkout=get_earlier_checkout,
    output:
        "<results>/benchmarks/analyze/{shape}/{version}.json",
    log:
        "<results>/benchmarks/analyze/{shape}/{version}.log",
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=8000,
        runtime=30,
        timing_slot=1,
    script:
        "../../benchmarks/time_analyze.py"


rule time_workflow:
    """Times each version's default workflow."""
    input:
        vouchers="<results>/data/vouchers.rda",
        sources=list_workflow_sources,
        earlier=expand("<results>/benchmarks/earlier/{commit}", commit=VERSIONS[1:]),
    output:
        "<results>/benchmarks/workflow.json",
    log:
        "<results>/benchmarks/workflow.log",
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=4000,
        runtime=60,
        timing_slot=1,
    params:
        project_root=str(PROJECT_ROOT),
    script:
        "../../benchmarks/time_workflow.py"


rule benchmarks:
    """Every timing, as tables and a plot."""
    input:
        list_timings("regression", "grid", "itemix"),
        list_timings("gaussian", "grid", "itemix"),
        list_timings("factor", "factor_grid", "itemix"),
        peers=list_timings("regression", "grid", "flexmix")
        + list_timings("gaussian", "grid", "sklearn", "mclust", "sklearn_default")
        + list_timings("factor", "factor_grid", "lavaan"),
        scaling=list_timings("regression", "scaling", "itemix")
        + list_timings("gaussian", "scaling", "itemix"),
        commands=list_command_timings(),
        workflows=rules.time_workflow.output[0],
        fits=rules.check_fits.output[0],
        hidden=rules.time_hidden.output[0],
        defaults=rules.time_defaults.output[0],
        interfaces=expand(
            "<results>/benchmarks/interfaces/{rows}.json", rows=config["benchmarks"]["interface_rows"]
        ),
    output:
        tables="<results>/benchmarks/speed.md",
        plot="<results>/benchmarks/speed.png",
    log:
        "<results>/benchmarks/speed.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        starts=config["benchmarks"]["starts"],
    script:
        "../../benchmarks/summarise.py"
