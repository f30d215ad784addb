from itemix.pipeline.paper_job import PaperJob
from itemix.pipeline.save_table import add_notice, save_paper_layout, save_table
from itemix.replication.wang.tables import list_mispaired_procedures, tabulate_estimates
from itemix.report import paper_layouts

with PaperJob(snakemake) as job:
    table = job.call_function(tabulate_estimates)
    mispaired = list_mispaired_procedures(*(job.arguments[name] for name in ("as_printed", "best", "part")))
    add_notice(job, paper_layouts.format_pairing_notice(mispaired))
    save_table(job, table)
    layout = paper_layouts.FORMATTERS[snakemake.params.part](table)
    save_paper_layout(job, layout.assign(Pairing="mispaired") if "as_printed" in mispaired else layout)
