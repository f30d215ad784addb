# Thesis, section 2.1: Gaussian mixture regression.


rule simulate_gmr:
    """The one seeded sample of the GMR design that the tables show."""
    input:
        design=track_setting("designs.gmr"),
        seed=track_setting("seed"),
    output:
        "<results>/data/gmr.parquet",
    log:
        "<results>/logs/simulate_gmr.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name="gmr",
        index=0,
    script:
        "../../scripts/simulate_dataset.py"


rule fit_gmr_as_printed:
    """The thesis's Algorithm 2 on that sample, from one random start."""
    input:
        sample="<results>/data/gmr.parquet",
        design=track_setting("designs.gmr"),
        n_components=track_setting("models.gmr.n_components"),
        settings=track_setting("as_printed"),
        seed=track_setting("seed"),
    output:
        parameters="<results>/fits/gmr_as_printed/parameters.parquet",
        trace="<results>/fits/gmr_as_printed/trace.parquet",
    log:
        "<results>/logs/fit_gmr_as_printed.log",
    conda:
        ENVIRONMENT
    script:
        "../../scripts/fit_gmr_as_printed.py"


rule fit_gmr_maximum_likelihood:
    """The library's GMR on that sample, restricted to the thesis's model."""
    input:
        sample="<results>/data/gmr.parquet",
        design=track_setting("designs.gmr"),
        settings=track_setting("models.gmr"),
        seed=track_setting("seed"),
    output:
        parameters="<results>/fits/gmr_maximum_likelihood/parameters.parquet",
        effects="<results>/fits/gmr_maximum_likelihood/effects.parquet",
    log:
        "<results>/logs/fit_gmr_maximum_likelihood.log",
    conda:
        ENVIRONMENT
    script:
        "../../scripts/fit_gmr_maximum_likelihood.py"


rule replicate_gmr_as_printed:
    """Algorithm 2 on Monte Carlo replications of the design."""
    input:
        design=track_setting("designs.gmr"),
        n_components=track_setting("models.gmr.n_components"),
        settings=track_setting("as_printed"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/gmr_as_printed/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_gmr_as_printed/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_gmr_as_printed.py"


rule replicate_gmr_maximum_likelihood:
    """The library's GMR on the same replications."""
    input:
        design=track_setting("designs.gmr"),
        settings=track_setting("models.gmr"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/gmr_maximum_likelihood/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_gmr_maximum_likelihood/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_gmr_maximum_likelihood.py"


rule table_2_1:
    """Table 2.1: GMR's mixing proportions and means."""
    input:
        as_printed="<results>/fits/gmr_as_printed/parameters.parquet",
        best="<results>/fits/gmr_maximum_likelihood/parameters.parquet",
        runs=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        published=track_setting("published.table_2_1"),
        caption=track_setting("captions.table_2_1"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_2_1"),
    log:
        "<results>/logs/table_2_1.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="means",
    script:
        "../../scripts/tabulate_estimates.py"


rule table_2_2:
    """Table 2.2: GMR's covariances."""
    input:
        as_printed="<results>/fits/gmr_as_printed/parameters.parquet",
        best="<results>/fits/gmr_maximum_likelihood/parameters.parquet",
        runs=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        published=track_setting("published.table_2_2"),
        caption=track_setting("captions.table_2_2"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_2_2"),
    log:
        "<results>/logs/table_2_2.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="covariances",
    script:
        "../../scripts/tabulate_estimates.py"


rule figure_2_1:
    """Figure 2.1: Q and the likelihood at each iteration of Algorithm 2."""
    input:
        trace="<results>/fits/gmr_as_printed/trace.parquet",
        caption=track_setting("captions.figure_2_1"),
    output:
        **declare_figure("figure_2_1"),
    log:
        "<results>/logs/figure_2_1.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_trace.py"


rule monte_carlo_gmr:
    """The bias and standard deviation of GMR's estimates over the replications."""
    input:
        as_printed=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        best=list_chunks("<results>/replications/gmr_maximum_likelihood", "mixtures"),
        caption=track_setting("captions.monte_carlo_gmr"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("monte_carlo_gmr"),
    log:
        "<results>/logs/monte_carlo_gmr.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_monte_carlo.py"


rule gmr:
    """Every table and figure of GMR."""
    input:
        rules.table_2_1.output,
        rules.table_2_2.output,
        rules.figure_2_1.output,
        rules.monte_carlo_gmr.output,
