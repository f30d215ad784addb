from itemix.pipeline.jobs import Job
from itemix.pipeline.pages import build_study_page

with Job(snakemake) as job:
    report = job.call_function(build_study_page, job.record)
    job.write_text(report.html, "page")
    job.write_text(report.latex, "appendix")
