"""Support for the Snakemake workflow: config validation, code hashes, jobs and provenance."""
