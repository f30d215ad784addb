"""The jobs of an entry of `experiments`: one for each design, grid cell, method and chunk of replications."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from itemix.errors import InputError
from itemix.experiments.grids import expand_grid, make_cell_slug, make_slug
from itemix.experiments.import_paths import check_call
from itemix.experiments.settings import DesignSettings, ExperimentSettings, Task
from itemix.pipeline.code_hash import compute_import_hashes
from itemix.pipeline.run import Run
from itemix.replication.designs import Design, GMRDesign, RegressionDesign
from itemix.replication.further.settings import DesignName
from itemix.settings import validate_options

GENERATORS = "itemix.replication.generators"
THESIS_DESIGNS: dict[str, tuple[str, type[Design]]] = {  # the generator, and its arguments' schema
    "gmr": (f"{GENERATORS}:simulate_gaussian_mixture", GMRDesign),
    "gmlr": (f"{GENERATORS}:simulate_regression_mixture", RegressionDesign),
    "gmlr_uc": (f"{GENERATORS}:simulate_regression_mixture", RegressionDesign),
}
FILE_PREFIXES = {"ihdp": "ihdp/", "acic": "acic/zymu_"}  # of the keys of `public_data`, one per replication
BENCHMARK_NAMES = [name for name in get_args(DesignName) if name not in ("thesis", *FILE_PREFIXES)]


@dataclass(frozen=True)
class DataSource:
    """A generator's import path, its fixed arguments, and its file arguments for each replication."""

    generator: str
    params: dict[str, Any]
    files: list[dict[str, str]]


class Experiment:
    """The entry `experiments.<name>` of the config of `run`. A case is one method on one grid cell."""

    def __init__(self, name: str, run: Run):
        self.name = name
        self.run = run
        self.settings = ExperimentSettings(**run.get_value(f"experiments.{name}"))
        self._directory = run.output_directory / "experiments" / name / "chunks"
        self._sources = {key: self._resolve_design(value) for key, value in self.settings.designs.items()}
        self._cases = {
            f"{make_slug(design)}/{make_cell_slug(cell)}/{make_slug(method)}": (design, cell, method)
            for design, design_settings in self.settings.designs.items()
            for cell in expand_grid(design_settings.grid)
            for method in self.settings.methods
        }

    def validate_imports(self) -> None:
        """Raise InputError if a file is missing, an import path does not load, or an argument is unknown."""
        for name, design in self.settings.designs.items():
            source = self._sources[name]
            with self._prefix_errors(f"designs.{name}"):
                if ":" not in source.generator:
                    names = ", ".join([*THESIS_DESIGNS, *BENCHMARK_NAMES, *FILE_PREFIXES])
                    raise InputError(f"generator must be module:name or one of {names}.")
                if missing_paths := [path for path in design.files if not Path(path).is_file()]:
                    raise InputError(f"the file {missing_paths[0]} does not exist.")
                check_call(source.generator, None, **source.params | design.grid | source.files[0])
                if design.generator in THESIS_DESIGNS:
                    _, schema = THESIS_DESIGNS[design.generator]
                    for cell in expand_grid(design.grid):
                        validate_options(schema, source.params | cell)
        for name, method in self.settings.methods.items():
            with self._prefix_errors(f"methods.{name}"):
                check_call(method.estimator, **method.params)
        for import_path in self.settings.measures:
            with self._prefix_errors("measures"):
                check_call(import_path, None, None)

    def list_chunks(self) -> list[str]:
        """Return the result file of each job."""
        return [
            (self._directory / case / f"{start}-{stop}.parquet").as_posix()
            for case, (design, _, _) in self._cases.items()
            for start, stop in self._split_replications(case, len(self._sources[design].files))
        ]

    def list_data_files(self, case: str, start: int, stop: int) -> list[str]:
        """Return the files that replications `start` to `stop` of `case` read."""
        design, _, _ = self._cases[case]
        return [path for paths in self._sources[design].files[start:stop] for path in paths.values()]

    def declare_task(self, case: str, start: int, stop: int) -> str:
        """Return the path of the file with the Task for replications `start` to `stop` of `case`."""
        path = self._directory / case / f"{start}-{stop}.json"
        return self.run.workspace.declare_file(path, lambda: self._build_task(case, start, stop).model_dump())

    def _build_task(self, case: str, start: int, stop: int) -> Task:
        """Return the Task that `declare_task` stores."""
        design, cell, method = self._cases[case]
        source, estimator = self._sources[design], self.settings.methods[method]
        code_hashes: dict[str, str] = {}
        for import_path in (source.generator, estimator.estimator, *self.settings.measures):
            code_hashes |= compute_import_hashes(import_path)
        return Task(
            design=design,
            generator=source.generator,
            params={key: value for key, value in source.params.items() if key not in cell},
            cell=cell,
            method=method,
            estimator=estimator,
            measures=self.settings.measures,
            replications={index: source.files[index] for index in range(start, stop)},
            code_hashes=code_hashes,
        )

    def _split_replications(self, case: str, replication_count: int) -> Iterator[tuple[int, int]]:
        """Yield the start and stop of each chunk of `case`. Existing chunks keep their limits."""
        matches = (
            re.fullmatch(r"(\d+)-(\d+)", path.stem) for path in (self._directory / case).glob("*.parquet")
        )
        limits = sorted((int(match[1]), int(match[2])) for match in matches if match)
        existing_stops = {start: stop for start, stop in limits if start < stop <= replication_count}
        start = 0
        while start < replication_count:
            next_start = min((index for index in existing_stops if index > start), default=replication_count)
            stop = existing_stops.get(start, min(start + self.settings.per_job, next_start))
            yield start, stop
            start = stop

    def _resolve_design(self, design: DesignSettings) -> DataSource:
        """Return the source of `design`. One that reads files has at most a replication for each."""
        name, count = design.generator, self.settings.replications
        if name is None:
            files = [{"path": path} for path in design.files]
            return DataSource("itemix.experiments.designs:read_dataset", design.params, files[:count])
        if name in FILE_PREFIXES:
            directory = f"{self.run.output_directory.as_posix()}/data"
            shared_files = {"covariate_path": f"{directory}/acic/x.csv"} if name == "acic" else {}
            keys = [key for key in self.run.get_value("public_data") if key.startswith(FILE_PREFIXES[name])]
            files = [shared_files | {"path": f"{directory}/{key}"} for key in keys]
            return DataSource(f"{GENERATORS}:load_{name}", design.params, files[:count])
        generator, defaults = name, {}
        if name in THESIS_DESIGNS:
            generator, defaults = THESIS_DESIGNS[name][0], self.run.get_value(f"designs.{name}")
        elif name in BENCHMARK_NAMES:
            generator, defaults = f"{GENERATORS}:simulate_benchmark", {"name": name}
        return DataSource(generator, defaults | design.params, [{}] * count)

    @contextmanager
    def _prefix_errors(self, key: str) -> Iterator[None]:
        """Start the message of any InputError in the context with the experiment's config `key`."""
        try:
            yield
        except InputError as error:
            raise InputError(f"experiments.{self.name}.{key}: {error}") from None
