# Analyses of the user's data: the entries of `studies` in the config.


rule analyze_study:
    """An entry of `studies`, through `itemix.analyze`."""
    input:
        file=get_study_file,
        options=track_entry("studies"),
    output:
        page="<results>/studies/{name}/report.html",
        summary="<results>/studies/{name}/summary.json",
        individuals="<results>/studies/{name}/individuals.csv",
        model="<results>/studies/{name}/model.json",
        record="<results>/studies/{name}/record.json",
    log:
        "<results>/logs/studies/{name}.log",
    conda:
        ENVIRONMENT
    threads: 2
    script:
        "../../scripts/analyze_study.py"


rule studies:
    """Only the entries of `studies`."""
    input:
        expand(rules.analyze_study.output, name=config["studies"]),
