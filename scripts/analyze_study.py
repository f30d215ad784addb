from pathlib import Path

from itemix.analysis.analysis import analyze
from itemix.pipeline.jobs import Job

with Job(snakemake) as job:
    options = {name: value for name, value in job.arguments["options"].items() if name != "file"}
    analyze(snakemake.input.file, **options).save(Path(job.output.page).parent)
