# Target `uncertainty`: coverage and calibration of the default estimators.


rule check_calibration:
    """Intervals and probabilities of benefit on the GMLR-UC design."""
    input:
        design=track_setting("designs.gmlr_uc"),
        level=track_setting("uncertainty.level"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/calibration/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_calibration/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_calibration.py"


rule check_component_count:
    """The number of components selected at each sample size."""
    input:
        design=track_setting("designs.gmlr_uc"),
        sizes=track_setting("uncertainty.component_sizes"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/components/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_component_count/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_component_count.py"


rule check_couplings:
    """Envelopes and bounds on designs that differ only in their coupling."""
    input:
        separated=track_setting("uncertainty.separated"),
        thesis=track_setting("designs.gmlr_uc"),
        rhos=track_setting("uncertainty.rhos"),
        level=track_setting("uncertainty.level"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/couplings/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_couplings/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_couplings.py"


rule check_ate_coverage:
    """The doubly robust ATE where linear models are misspecified."""
    input:
        design=track_setting("uncertainty.averages"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/averages/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_ate_coverage/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_ate_coverage.py"


rule calibration:
    """Coverage of each interval on the GMLR-UC design."""
    input:
        results=list_chunks("<results>/replications/calibration", "calibration"),
        caption=track_setting("captions.calibration"),
    output:
        **declare_table("calibration"),
    log:
        "<results>/logs/calibration.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["measure", "information"],
    script:
        "../../scripts/tabulate_averages.py"


rule benefit_deciles:
    """Predicted and observed benefit, by decile."""
    input:
        results=list_chunks("<results>/replications/calibration", "calibration"),
        caption=track_setting("captions.benefit_deciles"),
    output:
        **declare_table("benefit_deciles"),
    log:
        "<results>/logs/benefit_deciles.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["information", "decile"],
    script:
        "../../scripts/tabulate_averages.py"


rule benefit_calibration:
    """Predicted against observed benefit."""
    input:
        deciles="<results>/summaries/benefit_deciles.parquet",
        caption=track_setting("captions.benefit_calibration"),
    output:
        **declare_figure("benefit_calibration"),
    log:
        "<results>/logs/benefit_calibration.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_calibration.py"


rule chosen_components:
    """How often each number of components is selected."""
    input:
        results=list_chunks("<results>/replications/components", "components"),
        caption=track_setting("captions.chosen_components"),
    output:
        **declare_table("chosen_components"),
    log:
        "<results>/logs/chosen_components.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["rows"],
    script:
        "../../scripts/tabulate_averages.py"


rule couplings:
    """Coverage with no coupling stated."""
    input:
        results=list_chunks("<results>/replications/couplings", "couplings"),
        caption=track_setting("captions.couplings"),
    output:
        **declare_table("couplings"),
    log:
        "<results>/logs/couplings.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["design", "true_correlation"],
    script:
        "../../scripts/tabulate_averages.py"


rule doubly_robust:
    """Coverage of the doubly robust interval."""
    input:
        results=list_chunks("<results>/replications/averages", "averages"),
        caption=track_setting("captions.doubly_robust"),
    output:
        **declare_table("doubly_robust"),
    log:
        "<results>/logs/doubly_robust.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["case"],
        medians=["median_width"],
    script:
        "../../scripts/tabulate_averages.py"


rule write_uncertainty_page:
    """The page of the coverage and calibration studies."""
    input:
        exhibits=[
            *rules.calibration.output,
            *rules.benefit_calibration.output,
            *rules.benefit_deciles.output,
            *rules.chosen_components.output,
            *rules.couplings.output,
            *rules.doubly_robust.output,
        ],
        defaults=REFERENCE_CONFIG,
    output:
        page="<results>/uncertainty.html",
        appendix="<results>/uncertainty.tex",
        record="<results>/records/uncertainty_page.json",
    log:
        "<results>/logs/write_uncertainty_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title="Does the uncertainty hold up?",
    script:
        "../../scripts/write_page.py"
