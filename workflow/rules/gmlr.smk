# Thesis, section 2.2: Gaussian mixture linear regression.


rule simulate_gmlr:
    """The one seeded sample of the GMLR design that the tables show."""
    input:
        design=track_setting("designs.gmlr"),
        seed=track_setting("seed"),
    output:
        "<results>/data/gmlr.parquet",
    log:
        "<results>/logs/simulate_gmlr.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name="gmlr",
        index=0,
    script:
        "../../scripts/simulate_dataset.py"


rule fit_gmlr_as_printed:
    """The thesis's Algorithm 3 on that sample, from one random start."""
    input:
        sample="<results>/data/gmlr.parquet",
        design=track_setting("designs.gmlr"),
        n_components=track_setting("models.gmlr.n_components"),
        settings=track_setting("as_printed"),
        seed=track_setting("seed"),
    output:
        parameters="<results>/fits/gmlr_as_printed/parameters.parquet",
        trace="<results>/fits/gmlr_as_printed/trace.parquet",
    log:
        "<results>/logs/fit_gmlr_as_printed.log",
    conda:
        ENVIRONMENT
    script:
        "../../scripts/fit_gmlr_as_printed.py"


rule fit_gmlr_maximum_likelihood:
    """The library's GMLR on that sample, restricted to the thesis's model."""
    input:
        sample="<results>/data/gmlr.parquet",
        design=track_setting("designs.gmlr"),
        settings=track_setting("models.gmlr"),
        seed=track_setting("seed"),
    output:
        parameters="<results>/fits/gmlr_maximum_likelihood/parameters.parquet",
        effects="<results>/fits/gmlr_maximum_likelihood/effects.parquet",
    log:
        "<results>/logs/fit_gmlr_maximum_likelihood.log",
    conda:
        ENVIRONMENT
    script:
        "../../scripts/fit_gmlr_maximum_likelihood.py"


rule replicate_gmlr_as_printed:
    """Algorithm 3 on Monte Carlo replications of the design."""
    input:
        design=track_setting("designs.gmlr"),
        n_components=track_setting("models.gmlr.n_components"),
        settings=track_setting("as_printed"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/gmlr_as_printed/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_gmlr_as_printed/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_gmlr_as_printed.py"


rule replicate_gmlr_maximum_likelihood:
    """The library's GMLR on the same replications."""
    input:
        design=track_setting("designs.gmlr"),
        settings=track_setting("models.gmlr"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/gmlr_maximum_likelihood/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_gmlr_maximum_likelihood/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_gmlr_maximum_likelihood.py"


rule table_2_3:
    """Table 2.3: GMLR's true slopes and variances."""
    input:
        design=track_setting("designs.gmlr"),
        caption=track_setting("captions.table_2_3"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_2_3"),
    log:
        "<results>/logs/table_2_3.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="lines",
    script:
        "../../scripts/tabulate_truth.py"


rule table_2_4:
    """Table 2.4: GMLR's estimated slopes and variances."""
    input:
        as_printed="<results>/fits/gmlr_as_printed/parameters.parquet",
        best="<results>/fits/gmlr_maximum_likelihood/parameters.parquet",
        runs=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        published=track_setting("published.table_2_4"),
        caption=track_setting("captions.table_2_4"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_2_4"),
    log:
        "<results>/logs/table_2_4.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="lines",
    script:
        "../../scripts/tabulate_estimates.py"


rule table_2_5:
    """Table 2.5: GMLR's true mixing proportions."""
    input:
        design=track_setting("designs.gmlr"),
        caption=track_setting("captions.table_2_5"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_2_5"),
    log:
        "<results>/logs/table_2_5.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="weights",
    script:
        "../../scripts/tabulate_truth.py"


rule table_2_6:
    """Table 2.6: GMLR's estimated mixing proportions."""
    input:
        as_printed="<results>/fits/gmlr_as_printed/parameters.parquet",
        best="<results>/fits/gmlr_maximum_likelihood/parameters.parquet",
        runs=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        published=track_setting("published.table_2_6"),
        caption=track_setting("captions.table_2_6"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("table_2_6"),
    log:
        "<results>/logs/table_2_6.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        part="weights",
    script:
        "../../scripts/tabulate_estimates.py"


rule figure_2_2:
    """Figure 2.2: Q and the likelihood at each iteration of Algorithm 3."""
    input:
        trace="<results>/fits/gmlr_as_printed/trace.parquet",
        caption=track_setting("captions.figure_2_2"),
    output:
        **declare_figure("figure_2_2"),
    log:
        "<results>/logs/figure_2_2.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_trace.py"


rule monte_carlo_gmlr:
    """The bias and standard deviation of GMLR's estimates over the replications."""
    input:
        as_printed=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        best=list_chunks("<results>/replications/gmlr_maximum_likelihood", "mixtures"),
        caption=track_setting("captions.monte_carlo_gmlr"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("monte_carlo_gmlr"),
    log:
        "<results>/logs/monte_carlo_gmlr.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_monte_carlo.py"


rule one_set_of_weights:
    """Algorithm 3 with one set of mixing proportions for both arms, as its text specifies."""
    input:
        sample="<results>/data/gmlr.parquet",
        design=track_setting("designs.gmlr"),
        n_components=track_setting("models.gmlr.n_components"),
        settings=track_setting("as_printed"),
        seed=track_setting("seed"),
        caption=track_setting("captions.one_set_of_weights"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("one_set_of_weights"),
    log:
        "<results>/logs/one_set_of_weights.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_shared_weights.py"


rule gmlr:
    """Every table and figure of GMLR."""
    input:
        rules.table_2_3.output,
        rules.table_2_4.output,
        rules.table_2_5.output,
        rules.table_2_6.output,
        rules.one_set_of_weights.output,
        rules.figure_2_2.output,
        rules.monte_carlo_gmlr.output,
