"""One config, and the small files that pass its values and the code hashes to the rules.

Each file is an input of the rules that use it, and is written only when its content changes. So a change
reruns exactly what depends on it, with or without Snakemake's metadata.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from itemix.errors import InputError
from itemix.pipeline.code_hash import compute_code_hashes
from itemix.pipeline.provenance import CODE_DIRECTORY, SETTINGS_DIRECTORY
from itemix.pipeline.workspace import Workspace


@dataclass(frozen=True)
class Run:
    """A validated config and the directory of its results, which lies in `workspace`."""

    config: Mapping[str, Any]
    output_directory: Path
    workspace: Workspace

    def get_value(self, key: str) -> Any:
        """Return the config's value at the dotted `key`, or raise InputError if there is none."""
        section = self.config
        for part in key.split("."):
            if not isinstance(section, Mapping) or part not in section:
                raise InputError(f"The config has no key {key}.")
            section = section[part]
        return section

    def declare_setting(self, key: str) -> str:
        """Return the path of the file with the config's value at `key`."""
        path = self.output_directory / SETTINGS_DIRECTORY / f"{key}.json"
        return self.workspace.declare_file(path, lambda: self.get_value(key))

    def declare_code_hashes(self, script: Path) -> str:
        """Return the path of the file with the code hashes of `script`."""
        path = self.output_directory / CODE_DIRECTORY / f"{script.stem}.json"
        return self.workspace.declare_file(path, lambda: compute_code_hashes(script.resolve()))

    def list_chunks(self, directories: list[str], study: str) -> list[str]:
        """Return the chunk files of `replications.<study>` in `directories`, and its count's setting file."""
        replication_count = self.get_value(f"replications.{study}.count")
        chunk_size = self.get_value(f"replications.{study}.per_job")
        paths = [
            f"{directory}/{start}-{min(start + chunk_size, replication_count)}.parquet"
            for directory in directories
            for start in range(0, replication_count, chunk_size)
        ]
        return [*paths, self.declare_setting(f"replications.{study}.count")]
