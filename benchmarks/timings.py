"""Tabulates the JSON files that the timing rules write."""

import json
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from itemix.replication.further.accuracy_designs import HELD_OUT_DESIGNS

PEERS = {"sklearn": "scikit-learn", "sklearn_default": "scikit-learn, default tolerance"}


def read_json(path: str | Path) -> dict:
    """Return the content of the JSON file `path`."""
    return json.loads(Path(path).read_text())


def compare_with_itemix(path: Path, start_count: int) -> dict:
    """Return the peer's timing at `path` beside itemix's. A capped run is scaled to `start_count`."""
    peer = read_json(path)
    itemix_timing = read_json(path.with_name("itemix.json"))
    n, p, K, distance = path.parent.name.split("_")
    seconds = peer["seconds"] * start_count / peer["starts"]
    estimates = itemix_timing["estimates"]
    differences = np.abs(np.subtract(peer["estimates"], estimates)) if estimates else np.nan
    return {
        "Cell": f"{int(n):,} / {p} / {K} / {float(distance):g}",
        "Peer": PEERS.get(path.stem, path.stem),
        "Starts": peer["starts"],
        "Peer (s)": seconds,
        "itemix (s)": itemix_timing["seconds"],
        "Times faster": seconds / itemix_timing["seconds"],
        "Unscaled": peer["seconds"] / itemix_timing["seconds"],
        "Gain in log-likelihood": round(itemix_timing["log_likelihood"] - peer["log_likelihood"], 3),
        "Peer (MB)": round(peer["megabytes"]),
        "itemix (MB)": round(itemix_timing["megabytes"]),
        "Largest gap in estimates": np.max(differences),
        "Version": peer["version"],
    }


def tabulate_speedups(grid: pd.DataFrame) -> pd.DataFrame:
    """Return the mean and minimum speedup over each peer, across the cells of `grid`."""
    gaussian_peers = grid[grid.Peer.isin(["scikit-learn", "mclust"])]
    fastest_peer = gaussian_peers.sort_values("Times faster").drop_duplicates("Cell")
    return pd.DataFrame(
        {
            "Peer": peer,
            "Geometric mean": geometric_mean(peer_runs["Times faster"]),
            "Least": peer_runs["Times faster"].min(),
            "Geometric mean, unscaled": geometric_mean(peer_runs.Unscaled),
            "Least gain in log-likelihood": peer_runs["Gain in log-likelihood"].min(),
        }
        for peer, peer_runs in [
            *grid.groupby("Peer", sort=False),
            ("The faster of scikit-learn and mclust", fastest_peer),
        ]
    )


def tabulate_defaults(path: str) -> pd.DataFrame:
    """Return the CPU times at `path`, with their ratios to BCF's and a row of geometric means."""
    table = pd.DataFrame(read_json(path)).set_index("Design")
    for method in ("AdaptiveMixture", "GMLR"):
        table[f"BCF over {method}"] = table.BCF / table[method]
    development_designs = table.drop(index=list(HELD_OUT_DESIGNS), errors="ignore")
    table.loc["Geometric mean, without the held-out designs"] = development_designs.agg(geometric_mean)
    return table.reset_index()


def tabulate_scaling(paths: list[str]) -> pd.DataFrame:
    """Return the CPU time and peak memory in `paths`, by model and sample size."""
    return pd.DataFrame(
        {
            "Model": path.parts[-3],
            "Rows": int(path.parent.name.split("_")[0]),
            "CPU (s)": read_json(path)["seconds"],
            "Peak (MB)": round(read_json(path)["megabytes"]),
        }
        for path in map(Path, paths)
    )


def tabulate_commands(paths: list[str]) -> pd.DataFrame:
    """Return the timings of `itemix analyze` in `paths`, by input shape and version."""
    return pd.DataFrame(
        {"Rows / covariates / levels": path.parent.name.replace("_", " / "), "Version": path.stem}
        | read_json(path)
        for path in map(Path, paths)
    )


def tabulate_interfaces(paths: list[str]) -> pd.DataFrame:
    """Return each task's seconds in `paths`, with one column for each sample size."""
    columns = {f"{int(path.stem):,} rows (s)": read_json(path) for path in map(Path, paths)}
    return pd.DataFrame(columns).reset_index(names="Task")
