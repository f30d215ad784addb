from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import save_paper_layout, save_table
from itemix.replication.doudchenko.tables import tabulate_colombia
from itemix.report import paper_layouts

with PaperJob(snakemake) as job:
    table = job.call_function(tabulate_colombia)
    save_table(job, table)
    save_paper_layout(job, paper_layouts.format_colombia(table))
