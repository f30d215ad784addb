"""The files that the Snakefile itself writes. Only an invocation that executes jobs writes under results/.

Snakemake chooses between executing and auditing (`-n`, `--dag`, `--summary` and so on) after it has parsed
the Snakefile, so the files are declared by input functions, while it builds the DAG.
"""

import hashlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from snakemake.io import Mtime

STATE_DIRECTORY = Path(".snakemake")
RERUN_METADATA = ("metadata", "incomplete")  # the subdirectories from which Snakemake decides what reruns


class Workspace:
    """The `output_directory` of Snakemake's `workflow`, with its lock and its generated input files."""

    def __init__(self, workflow: Any, output_directory: Path):
        self.output_directory = output_directory
        self.state_directory = _select_state_directory(workflow.snakemake_tmp_dir)
        self._workflow = workflow
        self._lock = FileLock(output_directory / ".lock")  # released on exit, so never stale
        self._declared_paths: set[str] = set()

    @property
    def is_auditing(self) -> bool:
        """Whether this invocation executes no job. It is also true while the Snakefile is parsed."""
        return self._workflow.executor_plugin is None or self._workflow.dryrun

    def declare_file(self, path: Path, get_content: Callable[[], Any]) -> str:
        """Return `path`, as an input that holds `get_content()` in JSON and is as old as that content."""
        name = path.as_posix()
        builds_dag = self._workflow.is_main_process and self._workflow.dag is not None
        if not builds_dag or name in self._declared_paths:
            return name
        self._declared_paths.add(name)
        if not self.is_auditing:
            self._acquire_lock()
        content = json.dumps(get_content(), indent=1, ensure_ascii=False).encode()
        is_new = not path.is_file()
        if is_new or path.read_bytes() != content:
            if not self.is_auditing:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            self._cache_file_status(name, content, is_new)
        return name

    def _acquire_lock(self) -> None:
        """Lock the output directory, or exit with the reason why that failed."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            sys.exit(
                f"Another run is working in {self.output_directory}/."
                " Wait for it, or name this one with --config run=NAME."
            )
        except OSError as error:
            sys.exit(f"Cannot write to {self.output_directory}/: {error.strerror}. Pass --directory PATH.")

    def _cache_file_status(self, name: str, content: bytes, is_new: bool) -> None:
        """Record in Snakemake's I/O cache that `content` has just been written to the file `name`.

        Snakemake builds the DAG from this cache, so an audit schedules the same jobs as an execution.
        """
        cache = self._workflow.iocache
        cache.exists_local[name] = True
        cache.mtime[name] = Mtime(local=time.time())
        # To compare checksums Snakemake needs the file on disk, so a new one is declared too large for that.
        cache.size[name] = self._workflow.dag.max_checksum_file_size + 1 if is_new else len(content)
        cache.checksum[name] = f"sha256:{hashlib.sha256(content).hexdigest()}"


def _select_state_directory(temp_directory: Path) -> Path:
    """Return STATE_DIRECTORY or, if that is read-only, a substitute in `temp_directory`."""
    if os.access(STATE_DIRECTORY if STATE_DIRECTORY.exists() else ".", os.W_OK):
        return STATE_DIRECTORY.resolve()
    substitute = temp_directory / "state"
    substitute.mkdir()
    for name in RERUN_METADATA:
        if (STATE_DIRECTORY / name).is_dir():
            (substitute / name).symlink_to((STATE_DIRECTORY / name).resolve())
    _patch_read_only_audits(substitute)
    return substitute


def _patch_read_only_audits(state_directory: Path) -> None:
    """Make Snakemake write its state to `state_directory`, and accept read-only outputs that are stale.

    Even a dry run writes that state and rejects such outputs, and no option changes either.
    """

    async def skip_check(job: Any) -> None:
        """Accept the outputs of `job`."""

    workflow_module: Any = sys.modules["snakemake.workflow"]
    persistence_class = workflow_module.FilePersistence
    workflow_module.FilePersistence = lambda **options: persistence_class(
        **options | {"path": state_directory}
    )
    sys.modules["snakemake.jobs"].Job.check_protected_output = skip_check
