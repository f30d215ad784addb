from pathlib import Path

from itemix.pipeline.jobs import Job
from itemix.pipeline.public import fetch

name, config = snakemake.wildcards.name, snakemake.config
with Job(snakemake):
    # The URL is not a tracked input, because the checksum determines the file's content.
    source = config["public_data"][name]
    fetch(
        name,
        source["url"],
        source["sha256"],
        config["data_dirs"],
        config["offline"],
        Path(snakemake.output[0]),
    )
