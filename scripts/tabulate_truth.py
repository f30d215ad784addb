from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_paper_layout, save_table
from itemix.replication.wang.tables import tabulate_true_values
from itemix.report import paper_layouts

with PaperJob(snakemake) as job:
    table = job.call_function(tabulate_true_values)
    save_table(job, table)
    save_paper_layout(job, paper_layouts.FORMATTERS[snakemake.params.part](table))
