"""The hidden-treatment model's direct fit against the paper's EM run to convergence."""

import json
from functools import partial
from pathlib import Path

from timers import measure_cpu_time

from itemix import HiddenTreatment
from itemix.replication.designs import HiddenDesign
from itemix.replication.simulate import make_rng, simulate_hidden_treatment

settings = json.loads(snakemake.params.settings)
records = []
for n in (1000, 100_000):
    design = HiddenDesign(**settings["designs"]["hidden"] | {"n": n})
    for effect in (2, 5, 10):
        x, _, y = simulate_hidden_treatment(design, effect, make_rng(settings["seed"], "benchmark", effect))
        make_model = partial(HiddenTreatment, design.treated_share)
        checked_seconds, _ = measure_cpu_time(partial(make_model().fit, y, x))
        direct_seconds, direct_model = measure_cpu_time(partial(make_model(check_curves=False).fit, y, x))
        em_seconds, em_model = measure_cpu_time(partial(make_model(method="em").fit, y, x))
        gain = direct_model.log_likelihood_ - em_model.log_likelihood_
        records.append(
            {
                "Rows": n,
                "Effect": effect,
                "With the check against curves (s)": checked_seconds,
                "Direct (s)": direct_seconds,
                "EM (s)": em_seconds,
                "Times faster": em_seconds / direct_seconds,
                "Gain in log-likelihood": gain,
            }
        )
Path(snakemake.output[0]).write_text(json.dumps(records))
