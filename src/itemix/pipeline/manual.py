"""Regenerates the generated blocks of the manual: `python -m itemix.pipeline.manual`, in a checkout.

A block is `<!-- kind: arguments -->`, then the generated lines, then `<!-- end -->`.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from itemix.report.tables import to_markdown

GENERATED_BLOCK = re.compile(r"(<!-- (\w+):? ?([^>]*?) ?-->\n).*?(<!-- end -->)", re.S)
TARGET_RULES = {"gmr", "gmlr", "gmlr_uc", "comparison", "hidden", "colombia"}  # they only list files


def list_pages(project_root: Path) -> list[Path]:
    """Return the paths of the manual's pages under `project_root`."""
    return [project_root / "README.md", *sorted(project_root.glob("docs/*.md"))]


def render_blocks(page: str, project_root: Path) -> str:
    """Return the Markdown text `page` with each generated block up to date."""
    renderers = {"table": _render_table, "list": _render_list, "graph": _render_graph}

    def render_block(match: re.Match[str]) -> str:
        """Return the block in `match`, regenerated."""
        opening, kind, arguments, closing = match.groups()
        return opening + renderers[kind](project_root, arguments) + closing

    return GENERATED_BLOCK.sub(render_block, page)


def _read_reference_table(project_root: Path, name: str) -> pd.DataFrame:
    """Return the table `name` of the snapshot."""
    return pd.read_csv(project_root / "results/reference" / f"{name.strip()}.csv")


def _render_table(project_root: Path, arguments: str) -> str:
    """Return a Markdown table. `arguments` is its name and then, after semicolons, any columns to select."""
    name, *columns = arguments.split("; ")
    table = _read_reference_table(project_root, name).round(3)
    text = to_markdown(table[columns] if columns else table)
    return re.sub("-{3,}", "--", re.sub(" +", " ", text))


def _render_list(project_root: Path, name: str) -> str:
    """Return the two-column table `name` as a Markdown list, with the first column in bold."""
    table = _read_reference_table(project_root, name)
    return "".join(f"- **{statement}** {detail}\n" for statement, detail in table.to_numpy())


def _render_graph(project_root: Path, targets: str) -> str:
    """Return Snakemake's rule graph of the space-separated `targets`, as a Mermaid flowchart."""
    snakefile = project_root.resolve() / "Snakefile"
    options = ["--rulegraph", "--config", "offline=true", "--snakefile", str(snakefile)]
    command = [sys.executable, "-m", "snakemake", *targets.split(), *options]
    with tempfile.TemporaryDirectory() as directory:
        dot = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True).stdout
    rule_names = dict(re.findall(r'^\s*(\d+)\[label = "(\w+)"', dot, re.M))
    successors: dict[str, list[str]] = {}
    for source, target in re.findall(r"^\s*(\d+) -> (\d+)", dot, re.M):
        if rule_names[target] not in TARGET_RULES:
            successors.setdefault(rule_names[source], []).append(rule_names[target])
    lines = [f"    {rule} --> {' & '.join(sorted(names))}\n" for rule, names in sorted(successors.items())]
    return f"```mermaid\nflowchart LR\n{''.join(lines)}```\n"


if __name__ == "__main__":
    for path in list_pages(Path()):
        path.write_text(render_blocks(path.read_text("utf-8"), Path()), "utf-8")
