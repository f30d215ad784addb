"""The context of a script: it loads the rule's inputs, writes the log and records provenance."""

import gc
import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import ConfigDict, validate_call

from itemix.errors import InputError
from itemix.pipeline.provenance import (
    CODE_DIRECTORY,
    RECORDS_DIRECTORY,
    SETTINGS_DIRECTORY,
    Record,
    Step,
    flatten_config,
    get_commit,
)

logger = logging.getLogger("itemix")


class Job:
    """Passes a rule's named inputs and params, as keyword arguments, to the function that its script calls.

    A setting is converted to the parameter's annotated type, and Parquet files to one data frame. Any other
    file is passed as its path.
    """

    def __init__(self, snakemake: Any):
        self.snakemake = snakemake
        self.output = snakemake.output
        self.record = Record()
        self._function_names: list[str] = []
        self._upstream_rules: dict[str, None] = {}  # an ordered set
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        """Redirect all output to the rule's log, and load its inputs into `arguments`."""
        log = self._exit_stack.enter_context(Path(self.snakemake.log[0]).open("w", encoding="utf-8"))
        self._exit_stack.enter_context(redirect_stdout(log))
        self._exit_stack.enter_context(redirect_stderr(log))
        logging.basicConfig(stream=log, format="%(asctime)s %(message)s")
        logger.setLevel(logging.INFO)
        logger.info("Started")
        gc.freeze()  # the libraries stay loaded, so the garbage collector need not scan them
        contents = {path: self._load_input(Path(path)) for path in dict.fromkeys(self.snakemake.input)}
        self.arguments = dict(self.snakemake.params.items())
        for name, paths in self.snakemake.input.items():
            self.arguments[name] = (
                contents[paths] if isinstance(paths, str) else _merge_inputs(paths, contents)
            )
        self._code_hashes = self.arguments.pop("code")
        self.record.caption = self.arguments.pop("caption", {})
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        """Write the record on success, and log `error` otherwise. An InputError exits without a traceback."""
        with self._exit_stack:
            if error is None:
                if self.output.get("record"):
                    self.write_text(self._build_record().to_json(), "record")
                logger.info("Finished")
            elif isinstance(error, InputError):
                logger.error(error)
                raise SystemExit(str(error)) from None
            else:
                logger.error("Failed", exc_info=error)

    def call_function(self, function: Callable[..., Any], *args: Any) -> Any:
        """Return the result of `function` on `args` and the rule's arguments."""
        return self._register_function(function, args)(*args, **self.arguments)

    def run_replications(self, function: Callable[..., Any], *args: Any) -> pd.DataFrame:
        """Return the concatenated results of `function` for each replication index in the job's chunk.

        A replication is seeded by its index, so the results do not depend on the chunk size.
        """
        validated_function = self._register_function(function, args)
        chunk = self.snakemake.wildcards
        tables = [
            pd.DataFrame(validated_function(*args, index=index, **self.arguments)).assign(sample=index)
            for index in range(int(chunk.start), int(chunk.stop))
        ]
        return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)

    def save_parquet(self, table: pd.DataFrame, output_name: str | None = None) -> None:
        """Write `table`, with the record as metadata, to the output `output_name` (default: the first)."""
        table.attrs = {"record": self._build_record().to_json()}
        table.to_parquet(self.output[output_name or 0])

    def write_text(self, text: str, output_name: str) -> None:
        """Write `text` to the output `output_name`, in UTF-8 with Unix line endings."""
        Path(self.output[output_name]).write_text(text, encoding="utf-8", newline="\n")

    def _build_record(self) -> Record:
        """Return the record of the inputs, with this job as its last step."""
        step = Step(
            rule=self.snakemake.rule,
            after=list(self._upstream_rules),
            script=next(iter(self._code_hashes)),
            functions=self._function_names,
            version=version("itemix"),
            commit=get_commit(),
            code=hashlib.sha256(json.dumps(self._code_hashes).encode()).hexdigest()[:16],
        )
        return Record([*self.record.steps, step], self.record.settings, self.record.caption)

    def _register_function(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Callable[..., Any]:
        """Record the names of `function` and of the callables in `args`, and return it with validation."""
        candidates = [item for arg in (*args, function) for item in (arg if isinstance(arg, list) else [arg])]
        names = [f"{item.__module__}.{item.__name__}" for item in candidates if callable(item)]
        self._function_names = list(dict.fromkeys([*self._function_names, *names]))
        return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)

    def _load_input(self, path: Path) -> Any:
        """Return the content of a result table, setting or hash file, or else `path`. Record its origin."""
        if path.suffix == ".parquet" and "record" in (table := pd.read_parquet(path)).attrs:
            self._merge_upstream_record(table.attrs.pop("record"))
            return table
        directory = path.parent.name
        if path.suffix != ".json" or directory not in (SETTINGS_DIRECTORY, CODE_DIRECTORY, RECORDS_DIRECTORY):
            return str(path)
        if directory == RECORDS_DIRECTORY:
            self._merge_upstream_record(path.read_text("utf-8"))
            return str(path)
        value = json.loads(path.read_bytes())
        if directory == SETTINGS_DIRECTORY and not path.stem.startswith("captions."):
            self.record.merge_record(Record(settings=flatten_config(value, path.stem)))
        return value

    def _merge_upstream_record(self, record_json: str) -> None:
        """Add an input's record, as `record_json`, to this job's."""
        upstream = Record.from_json(record_json)
        self.record.merge_record(upstream)
        self._upstream_rules[upstream.steps[-1].rule] = None


def _merge_inputs(paths: list[str], contents: dict[str, Any]) -> Any:
    """Return the tables at `paths` concatenated, `paths` if they are not tables, or None if it is empty."""
    results = [contents[path] for path in paths if Path(path).parent.name != SETTINGS_DIRECTORY]
    if results and all(isinstance(result, pd.DataFrame) for result in results):
        return pd.concat(results, ignore_index=results[0].index.names == [None])
    return list(paths) or None
