"""The hash and the imports of one Python file. Neither depends on comments, docstrings or formatting."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Names that load code without an import statement.
DYNAMIC_LOADERS = {"import_module", "__import__", "resolve_name", "ImportString", "runpy", "exec", "eval"}
DOCUMENTED_NODES = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class SourceSummary(NamedTuple):
    """What the code hashes need from one file."""

    digest: str
    imports: list[tuple[str, str | None]]  # (module, name) for `from module import name`, else (module, None)
    has_dynamic_import: bool


_summaries: dict[str, SourceSummary] = {}  # by the hash of the file's bytes


def hash_bytes(content: bytes) -> str:
    """Return the first 64 bits of the SHA-256 of `content`, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()[:16]


def summarise_source(path: Path) -> SourceSummary:
    """Return the summary of the Python file at `path`."""
    source = path.read_bytes()
    key = hash_bytes(source)
    if key not in _summaries:
        _summaries[key] = _parse_source(source)
    return _summaries[key]


def load_summaries(directory: Path) -> None:
    """Load the summaries that `save_summaries` cached in `directory`: parsing would dominate start-up."""
    with suppress(OSError, ValueError):
        entries = json.loads(_get_cache_path(directory).read_bytes())
        _summaries.update({key: SourceSummary(*fields) for key, fields in entries.items()})


def save_summaries(directory: Path) -> None:
    """Cache all summaries in `directory`, if it is writable."""
    with suppress(OSError):
        _get_cache_path(directory).write_text(json.dumps(_summaries), "utf-8")


def _get_cache_path(directory: Path) -> Path:
    """Return the cache file in `directory` for this version of Python and of this module."""
    return directory / f"sources-{hash_bytes(sys.version.encode() + Path(__file__).read_bytes())}.json"


def _parse_source(source: bytes) -> SourceSummary:
    """Return the summary of `source`. If it has a syntax error, its imports count as dynamic."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return SourceSummary(hash_bytes(source), [], has_dynamic_import=True)
    imports: list[tuple[str, str | None]] = []
    for node in _iterate_statements(tree):
        if isinstance(node, ast.Import):
            imports += [(alias.name, None) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [("." * node.level + (node.module or ""), alias.name) for alias in node.names]
        elif isinstance(node, DOCUMENTED_NODES) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    dump = ast.dump(tree, annotate_fields=False)
    has_dynamic_import = any(repr(name) in dump for name in DYNAMIC_LOADERS)
    return SourceSummary(hash_bytes(dump.encode()), imports, has_dynamic_import)


def _iterate_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node` and the statements in it, at any depth."""
    yield node
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, field, []):
            yield from _iterate_statements(child)
