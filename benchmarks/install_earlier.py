"""Installs an earlier commit of this checkout, with the libraries of that commit's lock file."""

import io
import subprocess
import sys
import zipfile

archive = subprocess.check_output(
    ["git", "-C", snakemake.params.project_root, "archive", "--format=zip", snakemake.wildcards.commit]
)
zipfile.ZipFile(io.BytesIO(archive)).extractall(snakemake.output[0])
subprocess.run(["make", "-C", snakemake.output[0], "install", f"PYTHON={sys.executable}"], check=True)
