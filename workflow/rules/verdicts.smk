# Verdicts on the papers' numbers and claims, and the evidence behind them.


rule judge:
    """A verdict on every number in config/published.yaml."""
    input:
        gmr_as_printed=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmr_best=list_chunks("<results>/replications/gmr_maximum_likelihood", "mixtures"),
        gmlr_as_printed=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        gmlr_best=list_chunks("<results>/replications/gmlr_maximum_likelihood", "mixtures"),
        gmlr_uc_as_printed=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        gmlr_uc_best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        scores=list_chunks(
            [
                "<results>/replications/compare_mixtures",
                "<results>/replications/compare_bart",
                "<results>/replications/compare_causal_forest",
            ],
            "trees",
        ),
        hidden=list_chunks("<results>/replications/hidden_by_effect", "hidden"),
        colombia_facts=require_vouchers([rules.analyse_colombia.output.facts]),
        colombia_starts=require_vouchers([rules.analyse_colombia.output.starts]),
        published=track_setting("published"),
        defaults=REFERENCE_CONFIG,
    output:
        csv=add_to_report("<results>/replication.csv", "judge"),
        summary="<results>/summaries/replication.parquet",
        record="<results>/records/replication.json",
    log:
        "<results>/logs/judge.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compute_verdicts.py"


rule claims:
    """A verdict on each claim that the papers make in prose."""
    input:
        gmr_as_printed=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmr_best=list_chunks("<results>/replications/gmr_maximum_likelihood", "mixtures"),
        gmlr_as_printed=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        gmlr_best=list_chunks("<results>/replications/gmlr_maximum_likelihood", "mixtures"),
        gmlr_uc_as_printed=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        gmlr_uc_best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        scores=list_chunks(
            [
                "<results>/replications/compare_mixtures",
                "<results>/replications/compare_bart",
                "<results>/replications/compare_causal_forest",
                "<results>/replications/compare_classical",
            ],
            "trees",
        ),
        hidden=list_chunks("<results>/replications/hidden_by_effect", "hidden"),
        sample_size=list_chunks("<results>/replications/hidden_by_sample_size", "sample_size"),
        solvers=list_chunks("<results>/replications/hidden_by_solver", "solvers"),
        hidden_starts=list_chunks("<results>/replications/hidden_by_start", "starts"),
        colombia_facts=require_vouchers([rules.analyse_colombia.output.facts]),
        colombia_starts=require_vouchers([rules.analyse_colombia.output.starts]),
        published=track_setting("published"),
        caption=track_setting("captions.claims"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("claims"),
    log:
        "<results>/logs/claims.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/examine_claims.py"


rule overview:
    """Every published number against its range."""
    input:
        verdicts="<results>/summaries/replication.parquet",
        caption=track_setting("captions.overview"),
    output:
        **declare_figure("overview"),
    log:
        "<results>/logs/overview.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_overview.py"


rule verdicts:
    """The verdicts on the numbers, counted table by table."""
    input:
        verdicts="<results>/summaries/replication.parquet",
        caption=track_setting("captions.verdicts"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("verdicts"),
    log:
        "<results>/logs/verdicts.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_verdicts.py"


rule joint_tests:
    """One test for each of the thesis's tables of estimates, and for each of its runs."""
    input:
        gmr_as_printed=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmr_best=list_chunks("<results>/replications/gmr_maximum_likelihood", "mixtures"),
        gmlr_as_printed=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        gmlr_best=list_chunks("<results>/replications/gmlr_maximum_likelihood", "mixtures"),
        gmlr_uc_as_printed=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        gmlr_uc_best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        published=track_setting("published"),
        caption=track_setting("captions.joint_tests"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("joint_tests"),
    log:
        "<results>/logs/joint_tests.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_joint_tests.py"


rule causes:
    """A conjecture, with evidence, for each number that does not reproduce."""
    input:
        verdicts="<results>/summaries/replication.parquet",
        gmr_as_printed=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmr_best=list_chunks("<results>/replications/gmr_maximum_likelihood", "mixtures"),
        gmlr_as_printed=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        gmlr_best=list_chunks("<results>/replications/gmlr_maximum_likelihood", "mixtures"),
        gmlr_uc_as_printed=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        gmlr_uc_best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        scores=list_chunks(
            [
                "<results>/replications/compare_mixtures",
                "<results>/replications/compare_bart",
                "<results>/replications/compare_causal_forest",
                "<results>/replications/compare_uncentred_forest",
            ],
            "trees",
        ),
        colombia_starts=require_vouchers([rules.analyse_colombia.output.starts]),
        adjustments=require_vouchers([rules.analyse_colombia.output.adjustments]),
        published=track_setting("published"),
        caption=track_setting("captions.causes"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("causes"),
    log:
        "<results>/logs/causes.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/explain_discrepancies.py"


rule moment_errors:
    """The relative error of each component's means and variances."""
    input:
        gmr=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmlr=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        gmlr_uc=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        caption=track_setting("captions.moment_errors"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("moment_errors"),
    log:
        "<results>/logs/moment_errors.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_moment_errors.py"


rule q_decreases:
    """The largest decrease in Q and in the log-likelihood, in each run."""
    input:
        gmr=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmlr=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        gmlr_uc=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        caption=track_setting("captions.q_decreases"),
    output:
        **declare_figure("q_decreases"),
    log:
        "<results>/logs/q_decreases.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_q_decreases.py"


rule pairing:
    """How often GMLR-UC pairs each component's control and treated regressions correctly."""
    input:
        as_printed=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        caption=track_setting("captions.pairing"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("pairing"),
    log:
        "<results>/logs/pairing.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_pairing.py"


rule correlation:
    """The correlation that each algorithm reports, against the one that it starts from."""
    input:
        gmr=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmlr=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        gmlr_uc=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        caption=track_setting("captions.correlation"),
    output:
        **declare_figure("correlation"),
    log:
        "<results>/logs/correlation.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_correlation.py"


rule pre_post_collapse:
    """Pre-Post EM's estimates of the best measurement's error variance."""
    input:
        as_printed=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        published=track_setting("published.table_3_3.values"),
        caption=track_setting("captions.pre_post_collapse"),
    output:
        **declare_figure("pre_post_collapse"),
    log:
        "<results>/logs/pre_post_collapse.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_collapse.py"


rule effect_distributions:
    """The fitted distribution of effects against the true one."""
    input:
        gmr="<results>/fits/gmr_maximum_likelihood/effects.parquet",
        gmlr="<results>/fits/gmlr_maximum_likelihood/effects.parquet",
        gmlr_uc="<results>/fits/gmlr_uc_maximum_likelihood/effects.parquet",
        caption=track_setting("captions.effect_distributions"),
    output:
        **declare_figure("effect_distributions"),
    log:
        "<results>/logs/effect_distributions.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_effects.py"


rule starts:
    """How often a single start fails to reach the best fit."""
    input:
        gmr_as_printed=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmr_best=list_chunks("<results>/replications/gmr_maximum_likelihood", "mixtures"),
        gmlr_as_printed=list_chunks("<results>/replications/gmlr_as_printed", "mixtures"),
        gmlr_best=list_chunks("<results>/replications/gmlr_maximum_likelihood", "mixtures"),
        gmlr_uc_as_printed=list_chunks("<results>/replications/gmlr_uc_as_printed", "mixtures"),
        gmlr_uc_best=list_chunks("<results>/replications/gmlr_uc_maximum_likelihood", "mixtures"),
        caption=track_setting("captions.starts"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("starts"),
    log:
        "<results>/logs/starts.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_starts.py"


rule dependence_on_starts:
    """How far single starts end from the best fit."""
    input:
        gmr=list_chunks("<results>/replications/gmr_as_printed", "mixtures"),
        gmr_best=list_chunks("<results>/replications/gmr_maximum_likelihood", "mixtures"),
        hidden_starts=list_chunks("<results>/replications/hidden_by_start", "starts"),
        caption=track_setting("captions.dependence_on_starts"),
    output:
        **declare_figure("dependence_on_starts"),
    log:
        "<results>/logs/dependence_on_starts.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_starts.py"


rule evidence:
    """The figures and tables that test the thesis's claims."""
    input:
        rules.moment_errors.output,
        rules.q_decreases.output,
        rules.pairing.output,
        rules.correlation.output,
        rules.pre_post_collapse.output,
        rules.effect_distributions.output,
        rules.starts.output,
        rules.dependence_on_starts.output,
