"""The conda environment that the rules declare."""

from pathlib import Path

import yaml


def write_conda_environment(project_root: Path, output_path: Path) -> str:
    """Write envs/environment.yaml to `output_path` with its pins inlined, and return the absolute path.

    Snakemake copies the file, which breaks a relative path to the lock file. itemix itself is omitted: jobs
    import it from the same location as Snakemake does, so they run the code that was hashed.
    """
    environment = yaml.load((project_root / "envs/environment.yaml").read_bytes(), yaml.CSafeLoader)
    pins = (project_root / "envs/requirements.lock").read_text("utf-8").splitlines()
    environment["dependencies"][-1]["pip"] = pins
    text = yaml.dump(environment, Dumper=yaml.CSafeDumper, width=1000)
    if not output_path.is_file() or output_path.read_text("utf-8") != text:
        output_path.parent.mkdir(parents=True, exist_ok=True)
        output_path.write_text(text, "utf-8")
    return str(output_path.resolve())
