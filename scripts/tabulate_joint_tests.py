from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_table
from itemix.replication.verdicts.summary import run_joint_tests

with PaperJob(snakemake) as job:
    save_table(job, job.call_function(run_joint_tests))
