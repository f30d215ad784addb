"""The provenance record that is stored with each result."""

import json
import subprocess
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import metadata
from importlib.resources import files
from typing import Any

# Subdirectories of the results directory.
SETTINGS_DIRECTORY = "settings"
CODE_DIRECTORY = "code"
RECORDS_DIRECTORY = "records"
SWEPT = "swept"  # the recorded value of a setting that differs between a result's inputs


@dataclass(frozen=True)
class Step:
    """One rule's part in a result. The field names are the keys of the stored JSON."""

    rule: str
    after: list[str]  # the rules that produced its inputs
    script: str
    functions: list[str]
    version: str
    commit: str
    code: str  # a hash of the script, the modules that it imports and their libraries' versions


@dataclass
class Record:
    """The steps that produced a result, in order, and every setting that any of them used."""

    steps: list[Step] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # by dotted key
    caption: dict[str, str] = field(default_factory=dict)

    def merge_record(self, other: "Record") -> None:
        """Add the steps and settings of `other`. A setting with conflicting values becomes SWEPT."""
        self.steps += [step for step in other.steps if step not in self.steps]
        for key, value in other.settings.items():
            self.settings[key] = value if self.settings.get(key, value) == value else SWEPT

    def find_changes(self, reference_config: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
        """Return the default and the actual value of each setting that differs from `reference_config`."""
        defaults = flatten_config(reference_config)
        return {
            key: (defaults.get(key), value)
            for key, value in self.settings.items()
            if defaults.get(key) != value
        }

    def to_json(self) -> str:
        """Return the record as JSON text."""
        return json.dumps(asdict(self), indent=1, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Record":
        """Return the record that `to_json` serialised as `text`."""
        fields = json.loads(text)
        return cls([Step(**step) for step in fields["steps"]], fields["settings"], fields["caption"])


def flatten_config(value: Any, key: str = "") -> dict[str, Any]:
    """Return the leaves of the nested mapping `value`, by their dotted keys under `key`."""
    if not isinstance(value, Mapping):
        return {key: value}
    leaves: dict[str, Any] = {}
    for child_key, child in value.items():
        leaves |= flatten_config(child, f"{key}.{child_key}" if key else child_key)
    return leaves


@cache
def get_commit() -> str:
    """Return the commit of the checkout that itemix runs from, or the one that pip installed it from."""
    try:
        _run_git("ls-files", "--error-unmatch", "__init__.py")
        return _run_git(
            "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty= with uncommitted changes"
        )
    except (OSError, subprocess.CalledProcessError):
        direct_url = json.loads(metadata.distribution("itemix").read_text("direct_url.json") or "{}")
        return direct_url.get("vcs_info", {}).get("commit_id", "unknown")


def _run_git(*arguments: str) -> str:
    """Return the output of git with `arguments`, run in the package's directory."""
    command = ["git", "-C", str(files("itemix")), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
