# Target `decisions`: the heterogeneity test, the treatment policy, and the ATE under censoring and attrition.


rule check_constant_effects:
    """The heterogeneity test under a constant effect."""
    input:
        seed=track_setting("seed"),
    output:
        "<results>/replications/constant_effects/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_constant_effects/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_constant_effects.py"


rule check_power_and_regret:
    """The test and the policy compared with EconML's, under heterogeneous effects."""
    input:
        thesis=track_setting("designs.gmlr_uc"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/decisions/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_power_and_regret/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_power_and_regret.py"


rule check_design_coverage:
    """Other estimands, censored times and missing outcomes."""
    input:
        seed=track_setting("seed"),
    output:
        "<results>/replications/design_coverage/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_design_coverage/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_design_coverage.py"


rule false_differences:
    """The heterogeneity test's type I error rate."""
    input:
        results=list_chunks("<results>/replications/constant_effects", "constant_effects"),
        caption=track_setting("captions.false_differences"),
    output:
        **declare_table("false_differences"),
    log:
        "<results>/logs/false_differences.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["case"],
    script:
        "../../scripts/tabulate_averages.py"


rule power_and_regret:
    """The test's power, and the policy's regret."""
    input:
        results=list_chunks("<results>/replications/decisions", "decisions"),
        caption=track_setting("captions.power_and_regret"),
    output:
        **declare_table("power_and_regret"),
    log:
        "<results>/logs/power_and_regret.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["design"],
    script:
        "../../scripts/tabulate_averages.py"


rule design_coverage:
    """Coverage of the ATE's interval in each design."""
    input:
        results=list_chunks("<results>/replications/design_coverage", "everyday"),
        caption=track_setting("captions.design_coverage"),
    output:
        **declare_table("design_coverage"),
    log:
        "<results>/logs/design_coverage.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["case"],
    script:
        "../../scripts/tabulate_averages.py"


rule write_decisions_page:
    """The page of these studies."""
    input:
        exhibits=[
            *rules.false_differences.output,
            *rules.power_and_regret.output,
            *rules.design_coverage.output,
        ],
        defaults=REFERENCE_CONFIG,
    output:
        page="<results>/decisions.html",
        appendix="<results>/decisions.tex",
        record="<results>/records/decisions_page.json",
    log:
        "<results>/logs/write_decisions_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title="Do people differ, and whom should we treat?",
    script:
        "../../scripts/write_page.py"
