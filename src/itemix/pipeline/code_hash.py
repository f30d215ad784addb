"""Hashes of the code that a script imports. Snakemake does not detect edits to imported modules.

If an import cannot be resolved statically, the whole package is hashed, so a result is never stale.
"""

import site
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.resources import files
from importlib.util import find_spec, resolve_name
from pathlib import Path

from itemix.pipeline.source_summary import hash_bytes, summarise_source

PACKAGE_DIRECTORY = Path(str(files("itemix")))
ALL_MODULES = "itemix.*"
# It imports only what the config names, and `compute_import_hashes` covers that.
CONFIG_LOADER = "itemix.experiments.import_paths"
# Data files that are hashed with the module that reads them.
DATA_FILES = {"itemix.report.pages": "report/templates/*", "itemix.report.labels": "report/labels.yaml"}
DISTRIBUTION_NAMES = {"sklearn": "scikit-learn", "yaml": "pyyaml"}  # looking these up takes a second


@cache
def compute_code_hashes(script: Path) -> dict[str, str]:
    """Return the hash of `script` and of each module that it depends on, and each library's version."""
    if script.suffix != ".py":
        return {script.name: hash_bytes(script.read_bytes())}
    hashes = _hash_modules(_find_imports(script, ""), script.parent)
    return {script.name: summarise_source(script).digest} | hashes


@cache
def compute_import_hashes(import_path: str) -> dict[str, str]:
    """Return the code hashes of the object at `import_path`, which has the form "module:name"."""
    module, _, name = import_path.partition(":")
    return _hash_modules(_resolve_import(module, name), Path.cwd())


def _hash_modules(modules: Iterable[str], directory: Path) -> dict[str, str]:
    """Return the hashes of `modules` and of their dependencies. `directory` precedes sys.path."""
    hashes: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        top_level = module.partition(".")[0]
        if module in hashes or top_level in sys.stdlib_module_names:
            continue
        if top_level == "itemix":
            hashes[module], dependencies = _inspect_package_module(module)
            pending += dependencies
        elif _is_library(top_level, directory):
            hashes[top_level] = _get_version(top_level)
        elif source := _find_source(module, directory):
            hashes[module] = summarise_source(source).digest
            pending += _list_dependencies(module, source)
    return dict(sorted(hashes.items()))


@cache
def _inspect_package_module(module: str) -> tuple[str, tuple[str, ...]]:
    """Return the hash of itemix's `module` and the names of its direct dependencies."""
    if module == ALL_MODULES:
        return "", tuple(_list_modules())
    source = _list_modules()[module]
    digest = summarise_source(source).digest
    if module in DATA_FILES:
        data_files = sorted(PACKAGE_DIRECTORY.glob(DATA_FILES[module]))
        digest += hash_bytes(b"".join(path.read_bytes() for path in data_files))
    if module == "itemix":  # it imports each public name lazily, which `_resolve_import` follows
        return digest, ()
    dependencies = _list_dependencies(module, source)
    return digest, tuple(name for name in dependencies if (module, name) != (CONFIG_LOADER, ALL_MODULES))


def _list_dependencies(module: str, source: Path) -> list[str]:
    """Return the imports of `module`, whose file is `source`, and its parent package if it has one."""
    parent = module.rpartition(".")[0]
    imports = _find_imports(source, module if source.name == "__init__.py" else parent)
    return [parent, *imports] if parent else imports


def _find_imports(source: Path, package: str) -> list[str]:
    """Return the modules that the file `source` imports. Relative imports start from `package`."""
    summary = summarise_source(source)
    modules = [ALL_MODULES] if summary.has_dynamic_import else []
    for module, name in summary.imports:
        try:
            modules += _resolve_import(resolve_name(module, package), name)
        except ImportError:
            modules.append(ALL_MODULES)
    return modules


def _resolve_import(module: str, name: str | None) -> list[str]:
    """Return the modules that `from module import name` may load, or `import module` if `name` is None."""
    if module.partition(".")[0] != "itemix":
        return [module] if name is None else [module, f"{module}.{name}"]
    if name in (None, "*"):  # `import itemix.x` also binds `itemix`, through which any module is accessible
        return [ALL_MODULES]
    if f"{module}.{name}" in _list_modules():
        return [f"{module}.{name}"]
    if module == "itemix":
        return [_list_public_names().get(name, ALL_MODULES)]
    return [module if module in _list_modules() else ALL_MODULES]


@cache
def _list_public_names() -> dict[str | None, str]:
    """Return the defining module of each name that `itemix` exports."""
    imports = summarise_source(_list_modules()["itemix"]).imports
    return {name: module for module, name in imports if module in _list_modules()}


@cache
def _list_modules() -> dict[str, Path]:
    """Return the source file of each module of the package, excluding a wheel's bundled workflow."""
    modules = {}
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        parts = path.with_suffix("").parts[len(PACKAGE_DIRECTORY.parts) :]
        if parts[0] != "bundle":
            modules[".".join(("itemix", *parts)).removesuffix(".__init__")] = path
    return modules


@cache
def _is_library(top_level: str, directory: Path) -> bool:
    """Return whether `top_level` is tracked by its version: it is in site-packages, or not on the path."""
    spec = PathFinder.find_spec(top_level, [str(directory), *sys.path])
    if spec is None:
        return True
    location = Path(spec.origin or next(iter(spec.submodule_search_locations or [])))
    return any(map(location.is_relative_to, [*site.getsitepackages(), site.getusersitepackages()]))


def _find_source(module: str, directory: Path) -> Path | None:
    """Return the Python file of `module`, in `directory` or on sys.path, without importing it."""
    stems = (Path(root, *module.split(".")) for root in [str(directory), *sys.path])
    paths = (path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")))
    return next((path for path in paths if path.is_file()), None)


@cache
def _get_version(library: str) -> str:
    """Return the installed version of the importable package `library`, "absent" or "unknown"."""
    if find_spec(library) is None:
        return "absent"
    try:
        return metadata.version(DISTRIBUTION_NAMES.get(library, library))
    except metadata.PackageNotFoundError:
        pass
    try:
        return metadata.version(_list_distributions()[library][0])
    except KeyError:
        return "unknown"


_list_distributions = cache(metadata.packages_distributions)
