from itemix.pipeline.paper_job import PaperJob
from itemix.replication.verdicts.summary import evaluate_published_numbers
from itemix.report.labels import format_quantity_label
from itemix.report.tables import to_csv

with PaperJob(snakemake) as job:
    verdicts = job.call_function(evaluate_published_numbers)
    job.save_parquet(verdicts, "summary")
    table = verdicts.reset_index().drop(columns="position")
    table = table.assign(
        key=table.quantity,
        quantity=table.quantity.map(format_quantity_label),
        procedure=table.procedure.str.replace("_", " "),
    )
    job.write_text(to_csv(table), "csv")
