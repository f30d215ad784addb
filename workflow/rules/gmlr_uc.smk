# Thesis, chapter 3: GMLR with unobserved covariance structure (GMLR-UC).


rule simulate_gmlr_uc:
    """The one seeded sample of the GMLR-UC design that the tables show."""
    input:
        design=track_setting("designs.gmlr_uc"),
        seed=track_setting("seed"),
    output:
        "<results>/data/gmlr_uc.parquet",
    log:
        "<results>/logs/simulate_gmlr_uc.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name="gmlr_uc",
        index=0,
    script:
        "../../scripts/simulate_dataset.py"


rule fit_gmlr_uc_as_printed:
    """The thesis's Algorithm 4 on that sample, from one random start."""
    input:
        sample="<results>/data/gmlr_uc.parquet",
        design=track_setting("designs.gmlr_uc"),
        n_components=track_setting("models.gmlr_uc.n_components"),
        settings=track_setting("as_printed"),
        seed=track_setting("seed"),
    output:
        parameters="<results>/fits/gmlr_uc_as_printed/parameters.parquet",
        trace="<results>/fits/gmlr_uc_as_printed/trace.parquet",
    log:
        "<results>/logs/fit_gmlr_uc_as_printed.log",
    conda:
        ENVIRONMENT
    script:
        "../../scripts/fit_gmlr_uc_as_printed.py"


rule fit_gmlr_uc_maximum_likelihood:
    """The library's GMLRUC on that sample, restricted to the thesis's model."""
    input:
        sample="<results>/data/gmlr_uc.parquet",
        design=track_setting("designs.gmlr_uc"),
        settings=track_setting("models.gmlr_uc"),
        seed=track_setting("seed"),
    output:
        parameters="<results>/fits/gmlr_uc_maximum_likelihood/parameters.parquet",
        effects="<results>/fits/gmlr_uc_maximum_likelihood/effects.parquet",
    log:
        "<results>/logs/fit_gmlr_uc_maximum_likelihood.log",
    conda:
        ENVIRONMENT
    script:
        "../../scripts/fit_gmlr_uc_maximum_likelihood.py"


rule replicate_gmlr_uc_as_printed:
    """Algorithm 4 on Monte Carlo replications of the design."""
    input:
        design=track_setting("designs.gmlr_uc"),
        n_components=track_setting("models.gmlr_uc.n_components"),
        settings=track_setting("as_printed"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/gmlr_uc_as_printed/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_gmlr_uc_as_printed/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_gmlr_uc_as_printed.py"


rule replicate_gmlr_uc_maximum_likelihood:
    """The library's GMLRUC on the same replications."""
    input:
        design=track_setting("designs.gmlr_uc"),
        settings=track_setting("models.gmlr_uc"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/gmlr_uc_maximum_likelihood/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_gmlr_uc_maximum_likelihood/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_gmlr_uc_maximum_likelihood.py"


rule table_3_1:
    """Table 3.1: GMLR-UC's true parameters."""
    input:
        design=track_setting("designs.gmlr_uc"),
        caption=track_setting("captions.table_3_1"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_3_1"),
    log:
        "<results>/logs/table_3_1.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="lines",
    script:
        "../../scripts/tabulate_truth.py"


rule table_3_2:
    """Table 3.2: GMLR-UC's estimated parameters."""
    input:
        as_printed="<results>/fits/gmlr_uc_as_printed/parameters.parquet",
        best="<results>/fits/gmlr_uc_maximum_likelihood/parameters.parquet",
        runs=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        published=track_setting("published.table_3_2"),
        caption=track_setting("captions.table_3_2"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_3_2"),
    log:
        "<results>/logs/table_3_2.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="lines",
    script:
        "../../scripts/tabulate_estimates.py"


rule table_3_3:
    """Table 3.3: GMLR-UC's loadings and measurement error variances."""
    input:
        as_printed="<results>/fits/gmlr_uc_as_printed/parameters.parquet",
        best="<results>/fits/gmlr_uc_maximum_likelihood/parameters.parquet",
        runs=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        published=track_setting("published.table_3_3"),
        caption=track_setting("captions.table_3_3"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_3_3"),
    log:
        "<results>/logs/table_3_3.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="measurements",
    script:
        "../../scripts/tabulate_estimates.py"


rule figure_3_1:
    """Figure 3.1: Q and the likelihood at each iteration of Algorithm 4."""
    input:
        trace="<results>/fits/gmlr_uc_as_printed/trace.parquet",
        caption=track_setting("captions.figure_3_1"),
    output:
        **declare_figure("figure_3_1"),
    log:
        "<results>/logs/figure_3_1.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_trace.py"


rule monte_carlo_gmlr_uc:
    """The bias and standard deviation of GMLR-UC's estimates over the replications."""
    input:
        as_printed=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        caption=track_setting("captions.monte_carlo_gmlr_uc"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("monte_carlo_gmlr_uc"),
    log:
        "<results>/logs/monte_carlo_gmlr_uc.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_monte_carlo.py"


rule gmlr_uc:
    """Every table and figure of GMLR-UC."""
    input:
        rules.table_3_1.output,
        rules.table_3_2.output,
        rules.table_3_3.output,
        rules.figure_3_1.output,
        rules.monte_carlo_gmlr_uc.output,
