"""A sweep rebuilds one table for each cell of a grid of config keys, by copying the dependent rules."""

import copy
from collections.abc import Iterable
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

from itemix.errors import InputError
from itemix.experiments.grids import make_slug
from itemix.pipeline.config import SweepSettings, validate_config
from itemix.pipeline.provenance import SETTINGS_DIRECTORY
from itemix.pipeline.run import Run

Rule = Any  # snakemake.rules.Rule
Paths = str | list[str]


class Sweep:
    """The entry `sweeps.<name>` of the config: a run for each cell, and the subset of `rules` to copy."""

    def __init__(self, name: str, base_run: Run, rules: Iterable[Rule]):
        settings = SweepSettings(**base_run.get_value(f"sweeps.{name}"))
        self.base_run = base_run
        self.keys = list(settings.axes)
        self.output_directory = base_run.output_directory / "sweeps" / name
        self.runs = {}
        for cell in product(*(axis.items() for axis in settings.axes.values())):
            labels, values = zip(*cell, strict=True)
            slug = "/".join(map(make_slug, labels))
            self.runs[slug] = self._make_run(slug, values)
        self._rules = {rule.name: rule for rule in rules if rule.script}
        self._table_rule: Rule = self._rules.get(settings.table)
        if not self._table_rule or self._table_rule.has_wildcards() or not self._table_rule.output.get("tex"):
            raise InputError(f"sweeps.{name}.table: there is no table called {settings.table}.")
        self.dependent_rules: list[Rule] = []
        self._used_keys: set[str] = set()
        self._depends_on_key = cache(self._visit_rule)
        self._depends_on_key(settings.table)
        if unused_keys := [key for key in self.keys if key not in self._used_keys]:
            raise InputError(f"sweeps.{name}: {settings.table} does not depend on {unused_keys[0]}.")

    def relocate_path(self, path: str, slug: str = "{value}") -> str:
        """Return the counterpart of the base run's `path` in the directory of the cell `slug`."""
        relative_path = Path(path).relative_to(self.base_run.output_directory)
        return f"{self.output_directory.as_posix()}/{slug}/{relative_path.as_posix()}"

    def map_outputs(self, rule: Rule) -> dict[str, str]:
        """Return the named outputs of the copy of `rule`."""
        outputs = dict(rule.output.items()) or {"only": rule.output[0]}
        return {name: self.relocate_path(path) for name, path in outputs.items()}

    def map_inputs(self, rule: Rule) -> dict[str, Any]:
        """Return the named input functions of the copy of `rule`.

        Settings come from each cell's config. Results that depend on no swept key are shared.
        """

        def get_paths(rule_input: Any, wildcards: Any) -> Paths:
            """Return the paths of `rule_input` for the cell in `wildcards`."""
            original_paths = _resolve_input(rule_input, self.runs[wildcards.value])
            paths = [
                self.relocate_path(path, wildcards.value) if self._is_dependent_output(path) else path
                for path in _to_list(original_paths)
            ]
            return paths[0] if isinstance(original_paths, str) else paths

        return {name: partial(get_paths, rule_input) for name, rule_input in rule.input.items()}

    def list_summaries(self) -> list[str]:
        """Return the path of the swept table's Parquet file for each cell."""
        return [self.relocate_path(self._table_rule.output.summary, slug) for slug in self.runs]

    def _make_run(self, slug: str, values: Iterable[Any]) -> Run:
        """Return the base run with the swept keys set to `values`, in the subdirectory `slug`."""
        run = Run(copy.deepcopy(dict(self.base_run.config)), self.output_directory, self.base_run.workspace)
        for key, value in zip(self.keys, values, strict=True):
            run.get_value(key)  # raises for an unknown key
            parent_key, _, last_key = key.rpartition(".")
            section: Any = run.get_value(parent_key) if parent_key else run.config
            section[last_key] = copy.deepcopy(value)
        return Run(validate_config(run.config), self.output_directory / slug, run.workspace)

    def _visit_rule(self, name: str) -> bool:
        """Return whether the rule `name` depends on a swept key, and if so add it to `dependent_rules`."""
        rule = self._rules[name]
        paths = _to_list(_resolve_input(list(rule.input), self.base_run))
        direct_keys = {key for key in self.keys for path in paths if _contains_key(path, key)}
        self._used_keys |= direct_keys
        # Every input is visited, since each may lead to further dependent rules.
        dependent_paths = [path for path in paths if self._is_dependent_output(path)]
        is_dependent = bool(direct_keys or dependent_paths)
        if is_dependent:
            self.dependent_rules.append(rule)
        return is_dependent

    def _is_dependent_output(self, path: str) -> bool:
        """Return whether the rule that produces `path` depends on a swept key."""
        return any(self._depends_on_key(name) for name, rule in self._rules.items() if rule.is_producer(path))


def _resolve_input(rule_input: Any, run: Run) -> Paths:
    """Return the paths of `rule_input` under `run`. It is a path, an input function or a list of those."""
    if callable(rule_input):
        return rule_input(None, run)
    if isinstance(rule_input, str):
        return str(rule_input)
    return [path for item in rule_input for path in _to_list(_resolve_input(item, run))]


def _to_list(paths: Paths) -> list[str]:
    """Return `paths` as a list, even if it is one path."""
    return [paths] if isinstance(paths, str) else paths


def _contains_key(path: str, key: str) -> bool:
    """Return whether `path` is the setting file of `key`, of an ancestor or of a descendant."""
    file_key = f"{Path(path).stem}."
    is_related = file_key.startswith(f"{key}.") or f"{key}.".startswith(file_key)
    return Path(path).parent.name == SETTINGS_DIRECTORY and is_related
