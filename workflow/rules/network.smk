# Target `network`: Table 3.4's comparison with one more baseline. It needs pip install 'itemix[network]'.


rule compare_network:
    """The counterfactual network on the comparison's data sets."""
    input:
        design=track_setting("designs.gmlr_uc"),
        settings=track_setting("baselines.network"),
        seed=track_setting("seed"),
    output:
        "<results>/replications/compare_network/{start}-{stop}.parquet",
    log:
        "<results>/logs/compare_network/{start}-{stop}.log",
    priority: 1
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compare_network.py"


rule with_the_network:
    """The network beside every other method, on the replications that all of them share."""
    input:
        network=list_chunks("<results>/replications/compare_network", "network"),
        others=list_chunks(
            ["<results>/replications/compare_mixtures", "<results>/replications/compare_bart"], "trees"
        ),
        caption=track_setting("captions.with_the_network"),
    output:
        **declare_table("with_the_network"),
    log:
        "<results>/logs/with_the_network.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/tabulate_network_comparison.py"


rule write_network_page:
    """The page of this comparison."""
    input:
        exhibits=[
            *rules.with_the_network.output,
        ],
        defaults=REFERENCE_CONFIG,
    output:
        page="<results>/network.html",
        appendix="<results>/network.tex",
        record="<results>/records/network_page.json",
    log:
        "<results>/logs/write_network_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title="The counterfactual network",
    script:
        "../../scripts/write_page.py"
