# Doudchenko, sections 4 and 5: Colombia's voucher lottery, with its result hidden.


rule analyse_colombia:
    """k-means and the HVM from many starts, and the profile likelihood."""
    input:
        vouchers="<results>/data/vouchers.rda",
        settings=track_setting("colombia"),
        em=track_setting("hidden.em"),
        seed=track_setting("seed"),
    output:
        facts="<results>/fits/colombia/facts.parquet",
        starts="<results>/fits/colombia/starts.parquet",
        profile="<results>/fits/colombia/profile.parquet",
        adjustments="<results>/fits/colombia/adjustments.parquet",
    log:
        "<results>/logs/analyse_colombia.log",
    conda:
        ENVIRONMENT
    script:
        "../../scripts/analyse_colombia.py"


rule hvm_colombia:
    """The paper's table: misclassification and the ATE on the voucher data."""
    input:
        facts="<results>/fits/colombia/facts.parquet",
        starts="<results>/fits/colombia/starts.parquet",
        published=track_setting("published.hvm_colombia"),
        caption=track_setting("captions.hvm_colombia"),
        defaults=REFERENCE_CONFIG,
    output:
        **declare_published_table("hvm_colombia"),
    log:
        "<results>/logs/hvm_colombia.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_colombia.py"


rule colombia_profile:
    """The profile likelihood of the voucher's effect."""
    input:
        profile="<results>/fits/colombia/profile.parquet",
        facts="<results>/fits/colombia/facts.parquet",
        published=track_setting("published.hvm_colombia.values"),
        caption=track_setting("captions.colombia_profile"),
    output:
        **declare_figure("colombia_profile"),
    log:
        "<results>/logs/colombia_profile.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/plot_profile.py"


rule colombia:
    """Every table and figure of the voucher lottery."""
    input:
        rules.hvm_colombia.output,
        rules.colombia_profile.output,
