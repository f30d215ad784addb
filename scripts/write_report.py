from itemix.pipeline.jobs import Job
from itemix.pipeline.report import build_replication_report
from itemix.report.tables import to_csv

with Job(snakemake) as job:
    report = job.call_function(build_replication_report, job.record)
    job.write_text(report.html, "page")
    job.write_text(report.latex, "appendix")
    for name, table in report.tables.items():
        job.write_text(to_csv(table), name)
