from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_table
from itemix.replication.wang.shared_weights import compare_weight_variants

with PaperJob(snakemake) as job:
    save_table(job, job.call_function(compare_weight_variants))
