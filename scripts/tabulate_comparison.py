from itemix.pipeline.jobs import Job
from itemix.pipeline.save_table import save_in_papers_shape, save_table
from itemix.replication.thesis.tables import published_comparison
from itemix.report import shapes

with Job(snakemake) as job:
    table = job.call(published_comparison)
    save_table(job, table)
    save_in_papers_shape(job, shapes.errors(table))
