# Target `factors`: selection on the latent factor, and multiple factors.


rule check_selection:
    """GMLR-UC's interval under selection on the factor."""
    input:
        seed=track_setting("seed"),
    output:
        "<results>/replications/selection/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_selection/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_selection.py"


rule compare_identifying_assumptions:
    """Four methods under the two identifying assumptions."""
    input:
        bart_settings=track_setting("baselines.bart"),
        forest_settings=track_setting("baselines.causal_forest"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/identifying_assumptions/{start}-{stop}.parquet",
    log:
        "<results>/logs/compare_identifying_assumptions/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compare_identifying_assumptions.py"


rule check_factor_count:
    """The number of factors that BIC chooses."""
    input:
        seed=track_setting("seed"),
    output:
        "<results>/replications/factor_count/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_factor_count/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_factor_count.py"


rule selection_coverage:
    """Coverage under selection on the factor."""
    input:
        results=list_chunks("<results>/replications/selection", "selection"),
        caption=track_setting("captions.selection_coverage"),
    output:
        **declare_table("selection_coverage"),
    log:
        "<results>/logs/selection_coverage.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["link", "measurement_noise", "classes"],
    script:
        "../../scripts/tabulate_averages.py"


rule two_stories:
    """Each method's mean estimate under each identifying assumption."""
    input:
        results=list_chunks("<results>/replications/identifying_assumptions", "stories"),
        caption=track_setting("captions.two_stories"),
    output:
        **declare_table("two_stories"),
    log:
        "<results>/logs/two_stories.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["story"],
    script:
        "../../scripts/tabulate_averages.py"


rule chosen_factors:
    """How often BIC selects the true number of factors."""
    input:
        results=list_chunks("<results>/replications/factor_count", "factor_count"),
        caption=track_setting("captions.chosen_factors"),
    output:
        **declare_table("chosen_factors"),
    log:
        "<results>/logs/chosen_factors.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["factors"],
    script:
        "../../scripts/tabulate_averages.py"


rule write_factors_page:
    """The page of these studies."""
    input:
        exhibits=[
            *rules.two_stories.output,
            *rules.selection_coverage.output,
            *rules.chosen_factors.output,
        ],
        defaults=REFERENCE_CONFIG,
    output:
        page="<results>/factors.html",
        appendix="<results>/factors.tex",
        record="<results>/records/factors_page.json",
    log:
        "<results>/logs/write_factors_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title="Selection on the factor, and several factors",
    script:
        "../../scripts/write_page.py"
