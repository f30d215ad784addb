"""The package's layers, as docs/workflow.md lists them."""

import ast
import re
from importlib.util import resolve_name


def list_layers(project_root):
    """Return the packages in the manual's table of layers, lowest first."""
    table = (project_root / "docs/workflow.md").read_text("utf-8").partition("| Package |")[2]
    return re.findall(r"^\| `(\w+)/` \|", table, re.M)


def find_imported_layers(path, source_directory):
    """Return the top-level packages and modules of itemix that the module at `path` imports."""
    package = ".".join(path.parent.relative_to(source_directory).parts)
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("itemix.")}


def find_dependencies(layer, source_directory):
    """Return all that `layer` imports from itemix, directly or through modules outside the layers."""
    package_directory = source_directory / "itemix"
    pending = list((package_directory / layer).rglob("*.py"))
    dependencies = set()
    while pending:
        names = find_imported_layers(pending.pop(), source_directory) - dependencies
        dependencies |= names
        pending += [path for name in names if (path := package_directory / f"{name}.py").is_file()]
    return dependencies


def test_the_manual_lists_every_package(project_root):
    packages = [path.parent.name for path in project_root.glob("src/itemix/*/__init__.py")]
    assert sorted(list_layers(project_root)) == sorted(packages)


def test_no_layer_imports_a_higher_one(project_root):
    layers = list_layers(project_root)
    violations = [
        (layer, dependency)
        for index, layer in enumerate(layers)
        for dependency in find_dependencies(layer, project_root / "src")
        if dependency in layers[index + 1 :]
    ]
    assert violations == []
