# The report on both papers, and its comparison with the snapshot.


rule write_report:
    """The self-contained page, and a LaTeX appendix of the same tables and figures."""
    input:
        exhibits=list_paper_exhibits,
        verdicts="<results>/summaries/replication.parquet",
        claims="<results>/summaries/claims.parquet",
        joint_tests="<results>/summaries/joint_tests.parquet",
        defaults=REFERENCE_CONFIG,
    output:
        page=add_to_report("<results>/report.html", "write_report"),
        appendix="<results>/appendix.tex",
        findings="<results>/tables/findings.csv",
        exhibits="<results>/tables/exhibits.csv",
        record="<results>/records/report.json",
    log:
        "<results>/logs/write_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        missing_data_notice=lambda wildcards: check_vouchers(),
    script:
        "../../scripts/write_report.py"


rule verify:
    """Rebuilds the papers' tables, and compares each with the snapshot."""
    input:
        tables=list_paper_tables,
        settings=track_setting("verify"),
    log:
        "<results>/logs/verify.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        project_root=str(PROJECT_ROOT),
    script:
        "../../scripts/verify_tables.py"
