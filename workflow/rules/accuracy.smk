# Target `accuracy`: CATE error, compared with that of the best tree methods.


ACCURACY_METHODS = ["adaptive", "bart", "bcf", "causal_forest"]
IHDP = expand("<results>/data/ihdp/ihdp_npci_{k}.csv", k=range(1, 11))
ACIC = expand("<results>/data/acic/{name}.csv", name=["x", *(f"zymu_{k}" for k in range(1, 6))])


rule score_bart:
    """BART on one data set of each design."""
    input:
        names=track_setting("accuracy.designs"),
        thesis=track_setting("designs.gmlr_uc"),
        ihdp=IHDP,
        acic=ACIC,
        settings=track_setting("baselines.bart"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/accuracy_bart/{start}-{stop}.parquet",
    log:
        "<results>/logs/score_bart/{start}-{stop}.log",
    priority: 2
    conda:
        ENVIRONMENT
    script:
        "../../scripts/score_bart.py"


rule score_bcf:
    """Bayesian causal forests on one data set of each design."""
    input:
        names=track_setting("accuracy.designs"),
        thesis=track_setting("designs.gmlr_uc"),
        ihdp=IHDP,
        acic=ACIC,
        settings=track_setting("baselines.bcf"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/accuracy_bcf/{start}-{stop}.parquet",
    log:
        "<results>/logs/score_bcf/{start}-{stop}.log",
    priority: 2
    conda:
        ENVIRONMENT
    script:
        "../../scripts/score_bcf.py"


rule score_causal_forest:
    """The causal forest on one data set of each design."""
    input:
        names=track_setting("accuracy.designs"),
        thesis=track_setting("designs.gmlr_uc"),
        ihdp=IHDP,
        acic=ACIC,
        settings=track_setting("baselines.causal_forest"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/accuracy_causal_forest/{start}-{stop}.parquet",
    log:
        "<results>/logs/score_causal_forest/{start}-{stop}.log",
    priority: 2
    conda:
        ENVIRONMENT
    script:
        "../../scripts/score_causal_forest.py"


rule score_adaptive:
    """AdaptiveMixture on one data set of each design."""
    input:
        names=track_setting("accuracy.designs"),
        thesis=track_setting("designs.gmlr_uc"),
        ihdp=IHDP,
        acic=ACIC,
        seed=track_setting("seed"),
    output:
        "<results>/replications/accuracy_adaptive/{start}-{stop}.parquet",
    log:
        "<results>/logs/score_adaptive/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/score_adaptive.py"


rule check_predictions:
    """Prediction intervals with the true coupling stated."""
    input:
        thesis=track_setting("designs.gmlr_uc"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/predictions/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_predictions/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_predictions.py"


rule check_false_positives:
    """False positives on real data with permuted treatment, on pure noise, and on a step effect."""
    input:
        seed=track_setting("seed"),
    output:
        "<results>/replications/false_positives/{start}-{stop}.parquet",
    log:
        "<results>/logs/check_false_positives/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/check_false_positives.py"


rule effect_errors:
    """Each method's error on each design."""
    input:
        results=list_chunks(
            [f"<results>/replications/accuracy_{name}" for name in ACCURACY_METHODS], "accuracy"
        ),
        caption=track_setting("captions.effect_errors"),
    output:
        **declare_table("effect_errors"),
    log:
        "<results>/logs/effect_errors.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_accuracy.py"


rule error_ratios:
    """The ratio of AdaptiveMixture's error to each baseline's."""
    input:
        summary="<results>/summaries/effect_errors.parquet",
        caption=track_setting("captions.error_ratios"),
    output:
        **declare_table("error_ratios"),
    log:
        "<results>/logs/error_ratios.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_ratios.py"


rule prediction_coverage:
    """Coverage of the prediction intervals."""
    input:
        results=list_chunks("<results>/replications/predictions", "predictions"),
        caption=track_setting("captions.prediction_coverage"),
    output:
        **declare_table("prediction_coverage"),
    log:
        "<results>/logs/prediction_coverage.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["noise", "rows"],
    script:
        "../../scripts/tabulate_averages.py"


rule false_alarms:
    """False positive rates."""
    input:
        results=list_chunks("<results>/replications/false_positives", "alarms"),
        caption=track_setting("captions.false_alarms"),
    output:
        **declare_table("false_alarms"),
    log:
        "<results>/logs/false_alarms.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        by=["case"],
    script:
        "../../scripts/tabulate_averages.py"


rule write_accuracy_page:
    """The page of the accuracy studies."""
    input:
        exhibits=[
            *rules.error_ratios.output,
            *rules.effect_errors.output,
            *rules.prediction_coverage.output,
            *rules.false_alarms.output,
        ],
        defaults=REFERENCE_CONFIG,
    output:
        page="<results>/accuracy.html",
        appendix="<results>/accuracy.tex",
        record="<results>/records/accuracy_page.json",
    log:
        "<results>/logs/write_accuracy_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title="How accurate are the per-person effects?",
    script:
        "../../scripts/write_page.py"
