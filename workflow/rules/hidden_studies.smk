# Target `hidden_studies`: the identifiability of a hidden treatment, and hidden take-up.


rule check_hidden_coverage:
    """The profile-likelihood interval on the paper's design."""
    input:
        design=track_setting("designs.hidden"),
        effects=track_setting("hidden_studies.coverage_effects"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/hidden_coverage/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_hidden_coverage/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_hidden_coverage.py"


rule map_hidden_recovery:
    """The same interval over a grid of effects and sample sizes."""
    input:
        design=track_setting("designs.hidden"),
        grid=track_setting("hidden_studies.map"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/hidden_map/{start}-{stop}.parquet",
    log:
        "<results>/logs/map_hidden_recovery/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/map_hidden_recovery.py"


rule map_propensity_recovery:
    """The interval with known propensity scores that vary between units."""
    input:
        design=track_setting("designs.hidden"),
        settings=track_setting("hidden_studies.own_chances"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/propensity_recovery/{start}-{stop}.parquet",
    log:
        "<results>/logs/map_propensity_recovery/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/map_propensity_recovery.py"


rule check_false_effects:
    """False positives with nonlinear covariate effects and no treatment."""
    input:
        seed=track_setting("seed"),
    output:
        "<results>/replications/false_effects/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_false_effects/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_false_effects.py"


rule check_take_up:
    """The compliers' effect under self-selection into take-up."""
    input:
        design=track_setting("hidden_studies.take_up"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/take_up/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_take_up/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_take_up.py"


rule hidden_recovery:
    """How often the effect is recovered, in each cell of the grid."""
    input:
        results=list_chunks("<results>/replications/hidden_map", "hidden_map"),
        caption=track_setting("captions.hidden_recovery"),
    output:
        **declare_table("hidden_recovery"),
    log:
        "<results>/logs/hidden_recovery.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["effect", "rows"],
        medians=["median_width", "median_width_observed"],
    script:
        "../../scripts/tabulate_averages.py"


rule hidden_map:
    """The map of where the effect is recovered."""
    input:
        summary="<results>/summaries/hidden_recovery.parquet",
        caption=track_setting("captions.hidden_map"),
    output:
        **declare_figure("hidden_map"),
    log:
        "<results>/logs/hidden_map.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_recovery_map.py"


rule hidden_coverage:
    """Coverage of the profile-likelihood interval."""
    input:
        results=list_chunks("<results>/replications/hidden_coverage", "hidden_coverage"),
        caption=track_setting("captions.hidden_coverage"),
    output:
        **declare_table("hidden_coverage"),
    log:
        "<results>/logs/hidden_coverage.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["effect", "rows"],
        medians=["median_width", "median_width_observed"],
    script:
        "../../scripts/tabulate_averages.py"


rule own_chances:
    """Recovery of the effect, by the range of the known propensity scores."""
    input:
        results=list_chunks("<results>/replications/propensity_recovery", "own_chances"),
        caption=track_setting("captions.own_chances"),
    output:
        **declare_table("own_chances"),
    log:
        "<results>/logs/own_chances.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["spread", "rows"],
        medians=["median_width"],
    script:
        "../../scripts/tabulate_averages.py"


rule false_effects:
    """How often nonlinearity is mistaken for a hidden treatment."""
    input:
        results=list_chunks("<results>/replications/false_effects", "false_effects"),
        caption=track_setting("captions.false_effects"),
    output:
        **declare_table("false_effects"),
    log:
        "<results>/logs/false_effects.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["case", "rows"],
    script:
        "../../scripts/tabulate_averages.py"


rule colombia_features:
    """Colombia with the derived features and the other link that the paper proposes."""
    input:
        vouchers="<results>/data/vouchers.rda",
        settings=track_setting("colombia"),
        caption=track_setting("captions.colombia_features"),
    output:
        **declare_table("colombia_features"),
    log:
        "<results>/logs/colombia_features.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_features.py"


rule hidden_take_up:
    """Hidden take-up in two real trials, beside two-stage least squares."""
    input:
        vouchers="<results>/data/vouchers.rda",
        jobs="<results>/examples/jobs.csv",
        lottery=track_setting("colombia"),
        training=track_setting("hidden_studies.jobs"),
        caption=track_setting("captions.hidden_take_up"),
    output:
        **declare_table("hidden_take_up"),
    log:
        "<results>/logs/hidden_take_up.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_take_up.py"


rule take_up_coverage:
    """Coverage of the interval for the compliers' effect."""
    input:
        results=list_chunks("<results>/replications/take_up", "take_up"),
        caption=track_setting("captions.take_up_coverage"),
    output:
        **declare_table("take_up_coverage"),
    log:
        "<results>/logs/take_up_coverage.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["noise"],
    script:
        "../../scripts/tabulate_averages.py"


rule write_hidden_studies_page:
    """The page of the hidden-treatment studies."""
    input:
        exhibits=[
            *rules.hidden_map.output,
            *rules.hidden_recovery.output,
            *rules.hidden_coverage.output,
            *rules.own_chances.output,
            *rules.false_effects.output,
            *rules.colombia_features.output,
            *rules.hidden_take_up.output,
            *rules.take_up_coverage.output,
        ],
        defaults=REFERENCE_CONFIG,
    output:
        page="<results>/hidden_studies.html",
        appendix="<results>/hidden_studies.tex",
        record="<results>/records/hidden_studies_page.json",
    log:
        "<results>/logs/write_hidden_studies_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title="Where a hidden treatment can be found",
    script:
        "../../scripts/write_page.py"
