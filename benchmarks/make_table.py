"""Writes a CSV file for `itemix analyze`: confounded, with a nonlinear outcome and heterogeneous effects."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scipy.special import expit

n, p, levels = (int(snakemake.wildcards[name]) for name in ("rows", "covariates", "levels"))
rng = np.random.default_rng([snakemake.params.seed, n, p, levels])
x = rng.standard_normal((p, n)).round(4)
t = rng.random(n) < expit(0.6 * x[0] - 0.4 * x[1])
y = rng.normal(0, p**-0.5, p) @ x + np.sin(x[1]) + x[0] * x[2] / 2 + t * (1 + np.tanh(x[0]))
y += rng.standard_normal(n)
columns = {f"x{j}": column for j, column in enumerate(x)}
if levels:
    site = rng.integers(levels, size=n)
    y += rng.normal(0, 0.5, levels)[site]
    columns["site"] = np.char.add("site ", site.astype(str))
pyarrow.csv.write_csv(pa.table(columns | {"t": t.astype(int), "y": y.round(4)}), snakemake.output[0])
