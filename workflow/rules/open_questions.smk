# Target `open_questions`: the two questions on which the thesis ends.


rule vary_dimension:
    """GMLR-UC's error as covariates with no effect are added."""
    input:
        design=track_setting("designs.gmlr_uc"),
        covariates=track_setting("open_questions.covariates"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/dimension/{start}-{stop}.parquet",
    log:
        "<results>/logs/vary_dimension/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/vary_dimension.py"


rule trace_em_convergence:
    """Unaccelerated EM for GMLR at each iteration, from a start near the true parameters."""
    input:
        design=track_setting("designs.gmlr"),
        settings=track_setting("open_questions.contraction"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/contraction/{start}-{stop}.parquet",
    log:
        "<results>/logs/trace_em_convergence/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/trace_em_convergence.py"


rule trace_pre_post_convergence:
    """Pre-Post EM for GMLR-UC, in the same way."""
    input:
        design=track_setting("designs.gmlr_uc"),
        settings=track_setting("open_questions.contraction"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/pre_post_contraction/{start}-{stop}.parquet",
    log:
        "<results>/logs/trace_pre_post_convergence/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/trace_pre_post_convergence.py"


rule dimension:
    """The error at each number of covariates."""
    input:
        results=list_chunks("<results>/replications/dimension", "dimension"),
        caption=track_setting("captions.dimension"),
    output:
        **declare_table("dimension"),
    log:
        "<results>/logs/dimension.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["covariates"],
    script:
        "../../scripts/tabulate_averages.py"


rule error_by_dimension:
    """The error against the number of covariates."""
    input:
        summary="<results>/summaries/dimension.parquet",
        caption=track_setting("captions.error_by_dimension"),
    output:
        **declare_figure("error_by_dimension"),
    log:
        "<results>/logs/error_by_dimension.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_dimension.py"


rule contraction:
    """EM's rate of contraction, and the error that remains."""
    input:
        results=list_chunks("<results>/replications/contraction", "contraction"),
        caption=track_setting("captions.contraction"),
    output:
        **declare_table("contraction"),
    log:
        "<results>/logs/contraction.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_contraction.py"


rule error_by_iteration:
    """The error at each EM iteration."""
    input:
        results=list_chunks("<results>/replications/contraction", "contraction"),
        caption=track_setting("captions.error_by_iteration"),
    output:
        **declare_figure("error_by_iteration"),
    log:
        "<results>/logs/error_by_iteration.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_contraction.py"


rule pre_post_contraction:
    """The contraction rate and remaining error of Pre-Post EM."""
    input:
        results=list_chunks("<results>/replications/pre_post_contraction", "contraction"),
        caption=track_setting("captions.pre_post_contraction"),
    output:
        **declare_table("pre_post_contraction"),
    log:
        "<results>/logs/pre_post_contraction.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_contraction.py"


rule write_open_questions_page:
    """The page of the thesis's open questions."""
    input:
        exhibits=[
            *rules.error_by_dimension.output,
            *rules.dimension.output,
            *rules.error_by_iteration.output,
            *rules.contraction.output,
            *rules.pre_post_contraction.output,
        ],
        defaults=REFERENCE_CONFIG,
    output:
        page="<results>/open_questions.html",
        appendix="<results>/open_questions.tex",
        record="<results>/records/open_questions_page.json",
    log:
        "<results>/logs/write_open_questions_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title="The thesis's open questions",
    script:
        "../../scripts/write_page.py"
