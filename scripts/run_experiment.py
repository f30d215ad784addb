from pathlib import Path

from itemix.experiments.runner import run_task
from itemix.experiments.settings import Task
from itemix.pipeline.jobs import Job

with Job(snakemake) as job:
    task = Task.model_validate_json(Path(job.arguments["task"]).read_bytes())
    job.save_parquet(run_task(task, job.arguments["seed"]))
