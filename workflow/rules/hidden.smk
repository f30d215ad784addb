# Doudchenko, sections 2 and 3: the hidden variable model (HVM) and its simulation.


rule replicate_hidden_by_effect:
    """The paper's EM, maximum likelihood and the oracle at each size of the effect."""
    input:
        design=track_setting("designs.hidden"),
        em=track_setting("hidden.em"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/hidden_by_effect/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_hidden_by_effect/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_hidden_by_effect.py"


rule replicate_hidden_by_sample_size:
    """Maximum likelihood at each sample size, for footnote 8."""
    input:
        design=track_setting("designs.hidden"),
        grid=track_setting("hidden.sample_size"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/hidden_by_sample_size/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_hidden_by_sample_size/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_hidden_by_sample_size.py"


rule replicate_hidden_by_solver:
    """EM with Newton's method and with gradient ascent, for footnote 4."""
    input:
        design=track_setting("designs.hidden"),
        solvers=track_setting("hidden.solvers"),
        em=track_setting("hidden.em"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/hidden_by_solver/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_hidden_by_solver/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_hidden_by_solver.py"


rule replicate_hidden_by_start:
    """EM from several starts at small effects, for section 5's claim."""
    input:
        design=track_setting("designs.hidden"),
        starts=track_setting("hidden.starts"),
        em=track_setting("hidden.em"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/hidden_by_start/{start}-{stop}.parquet",
    log:
        "<results>/logs/replicate_hidden_by_start/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/replicate_hidden_by_start.py"


rule hvm_figure_1:
    """Figure 1: the diagram of the model."""
    input:
        caption=track_setting("captions.hvm_figure_1"),
    output:
        **declare_figure("hvm_figure_1"),
    log:
        "<results>/logs/hvm_figure_1.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_diagram.py"


rule hvm_simulation:
    """The data of Figure 2."""
    input:
        results=list_chunks("<results>/replications/hidden_by_effect", "hidden"),
        caption=track_setting("captions.hvm_simulation"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("hvm_simulation"),
    log:
        "<results>/logs/hvm_simulation.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["effect", "method"],
    script:
        "../../scripts/tabulate_simulation.py"


rule hvm_figure_2:
    """Figure 2: misclassification and the ATE by the size of the effect."""
    input:
        summary="<results>/summaries/hvm_simulation.parquet",
        caption=track_setting("captions.hvm_figure_2"),
    output:
        **declare_figure("hvm_figure_2"),
    log:
        "<results>/logs/hvm_figure_2.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_by_effect.py"


rule hvm_sample_size:
    """The HVM's accuracy at each sample size."""
    input:
        results=list_chunks("<results>/replications/hidden_by_sample_size", "sample_size"),
        caption=track_setting("captions.hvm_sample_size"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("hvm_sample_size"),
    log:
        "<results>/logs/hvm_sample_size.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["effect", "rows"],
    script:
        "../../scripts/tabulate_simulation.py"


rule hvm_by_sample_size:
    """Footnote 8 as a figure: accuracy by sample size."""
    input:
        summary="<results>/summaries/hvm_sample_size.parquet",
        caption=track_setting("captions.hvm_by_sample_size"),
    output:
        **declare_figure("hvm_by_sample_size"),
    log:
        "<results>/logs/hvm_by_sample_size.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_by_sample_size.py"


rule hvm_solvers:
    """Footnote 4 as a figure: Newton's method against gradient ascent."""
    input:
        results=list_chunks("<results>/replications/hidden_by_solver", "solvers"),
        caption=track_setting("captions.hvm_solvers"),
    output:
        **declare_figure("hvm_solvers"),
    log:
        "<results>/logs/hvm_solvers.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_solvers.py"


rule hvm_solver_accuracy:
    """The accuracy of each solver, and its dependence on the start."""
    input:
        results=list_chunks("<results>/replications/hidden_by_solver", "solvers"),
        caption=track_setting("captions.hvm_solver_accuracy"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_table("hvm_solver_accuracy"),
    log:
        "<results>/logs/hvm_solver_accuracy.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_solvers.py"


rule hidden:
    """Every table and figure of the HVM's simulation."""
    input:
        rules.hvm_figure_1.output,
        rules.hvm_figure_2.output,
        rules.hvm_simulation.output,
        rules.hvm_by_sample_size.output,
        rules.hvm_sample_size.output,
        rules.hvm_solvers.output,
        rules.hvm_solver_accuracy.output,
