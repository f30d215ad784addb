"""The timings as Markdown tables, and the plot."""

from pathlib import Path

import pandas as pd
import seaborn as sns
import timings

from itemix.report.figures import style
from itemix.report.tables import to_markdown
from itemix.report.wording import number

files = snakemake.input
runs = pd.DataFrame(timings.compare_with_itemix(Path(path), snakemake.params.starts) for path in files.peers)
grid = runs[runs.Peer != "lavaan"]
tables = {
    "At default settings (CPU seconds)": timings.tabulate_defaults(files.defaults),
    "itemix analyze": timings.tabulate_commands(files.commands),
    "The workflow": pd.DataFrame(timings.read_json(files.workflows)),
    "The engine: times faster than each peer": timings.tabulate_speedups(grid),
    **{
        f"{peer} {peer_runs.Version.iloc[0]}": peer_runs.drop(columns=["Peer", "Unscaled", "Version"])
        for peer, peer_runs in runs.groupby("Peer", sort=False)
    },
    "GMR's gain in log-likelihood over scikit-learn": pd.DataFrame(timings.read_json(files.fits)),
    "Scaling": timings.tabulate_scaling(files.scaling),
    "Hidden treatment": pd.DataFrame(timings.read_json(files.hidden)),
    "Everything else": timings.tabulate_interfaces(files.interfaces),
}
sections = []
for title, table in tables.items():
    text = table.dropna(axis=1, how="all").map(lambda cell: number(cell) if isinstance(cell, float) else cell)
    sections.append(f"## {title}\n\n{to_markdown(text)}")
Path(snakemake.output.tables).write_text("\n".join(sections), encoding="utf-8")

with style.use_style():
    figure, ax = style.create_panels(height=3.8)
    line_style = {
        "markers": list(style.MARKERS[:4]),
        "palette": list(style.COLOURS[:4]),
        "linestyle": "",
        "markersize": 4,
    }
    sns.pointplot(grid, x="Times faster", y="Cell", hue="Peer", log_scale=True, ax=ax, **line_style)
    ax.set(
        xlabel="The peer's CPU time over itemix's", ylabel="Rows / covariates / K / distance", xlim=(1, None)
    )
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.grid(color="#e8eaed")
    ax.get_legend().remove()
    style.write_figure(style.add_legend(figure), snakemake.output.plot)
