from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_table
from itemix.replication.verdicts.claims import evaluate_claims

with PaperJob(snakemake) as job:
    save_table(
        job,
        job.call_function(evaluate_claims),
        columns=["claim", "source", "verdict", "evidence", "criteria"],
    )
