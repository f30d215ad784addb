# Thesis, Table 3.4: the mixtures against the baselines, all on the same GMLR-UC data sets.


rule compare_mixtures:
    """Scores the thesis's three models, the oracle and predicting zero."""
    input:
        design=track_setting("designs.gmlr_uc"),
        models=track_setting("models"),
        as_printed=track_setting("as_printed"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/compare_mixtures/{start}-{stop}.parquet",
    log:
        "<results>/logs/compare_mixtures/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compare_mixtures.py"


rule compare_bart:
    """Scores BART."""
    input:
        design=track_setting("designs.gmlr_uc"),
        settings=track_setting("baselines.bart"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/compare_bart/{start}-{stop}.parquet",
    log:
        "<results>/logs/compare_bart/{start}-{stop}.log",
    priority: 2
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compare_bart.py"


rule compare_causal_forest:
    """Scores the causal forest."""
    input:
        design=track_setting("designs.gmlr_uc"),
        settings=track_setting("baselines.causal_forest"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/compare_causal_forest/{start}-{stop}.parquet",
    log:
        "<results>/logs/compare_causal_forest/{start}-{stop}.log",
    priority: 2
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compare_causal_forest.py"


rule compare_virtual_twins:
    """Scores virtual twins."""
    input:
        design=track_setting("designs.gmlr_uc"),
        settings=track_setting("baselines.virtual_twins"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/compare_virtual_twins/{start}-{stop}.parquet",
    log:
        "<results>/logs/compare_virtual_twins/{start}-{stop}.log",
    priority: 2
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compare_virtual_twins.py"


rule compare_classical:
    """Scores least squares and the two kernel estimators."""
    input:
        design=track_setting("designs.gmlr_uc"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/compare_classical/{start}-{stop}.parquet",
    log:
        "<results>/logs/compare_classical/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compare_classical.py"


rule compare_uncentred_forest:
    """Scores a forest without local centring, as a possible cause of the published figure."""
    input:
        design=track_setting("designs.gmlr_uc"),
        settings=track_setting("baselines.causal_forest"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/compare_uncentred_forest/{start}-{stop}.parquet",
    log:
        "<results>/logs/compare_uncentred_forest/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    params:
        covariates_only=True,
    script:
        "../../scripts/compare_uncentred_forest.py"


rule table_3_4:
    """Table 3.4: the error of BART, the causal forest and GMLR-UC in individual effects."""
    input:
        scores=list_chunks(
            [
                "<results>/replications/compare_mixtures",
                "<results>/replications/compare_bart",
                "<results>/replications/compare_causal_forest",
            ],
            "trees",
        ),
        published=track_setting("published.table_3_4"),
        caption=track_setting("captions.table_3_4"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_3_4"),
    log:
        "<results>/logs/table_3_4.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_comparison.py"


rule every_method:
    """Every method's error, for each set of predictors."""
    input:
        scores=list_chunks(
            [
                "<results>/replications/compare_mixtures",
                "<results>/replications/compare_bart",
                "<results>/replications/compare_causal_forest",
                "<results>/replications/compare_virtual_twins",
                "<results>/replications/compare_uncentred_forest",
                "<results>/replications/compare_classical",
            ],
            "trees",
        ),
        caption=track_setting("captions.every_method"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("every_method"),
    log:
        "<results>/logs/every_method.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_methods.py"


rule comparison:
    """The comparison of methods."""
    input:
        rules.table_3_4.output,
        rules.every_method.output,
