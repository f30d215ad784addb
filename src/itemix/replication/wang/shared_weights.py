"""Algorithm 3 with shared mixing proportions, as printed, and with one set per arm, as tabulated."""

import pandas as pd

from itemix.replication.designs import RegressionDesign
from itemix.replication.simulate import SimulatedSample, make_rng
from itemix.replication.wang.algorithm_3 import run_gmlr_em
from itemix.replication.wang.quantities import compare_with_truth
from itemix.replication.wang.settings import AsPrintedSettings


def compare_weight_variants(
    sample: pd.DataFrame, design: RegressionDesign, n_components: int, settings: AsPrintedSettings, seed: int
) -> pd.DataFrame:
    """Return both variants' estimates on `sample`, from the initial values of Tables 2.4 and 2.6."""
    data = SimulatedSample.from_frame(sample)
    table = pd.DataFrame()
    for column, shared_weights in (("weights_by_arm", False), ("one_set", True)):
        run = run_gmlr_em(data, n_components, settings, make_rng(seed, "gmlr", 0, "start"), shared_weights)
        estimates = pd.DataFrame(compare_with_truth(run.parameters, design)).set_index("quantity")
        estimates = estimates.query("identified")
        table["truth"] = estimates.truth
        table[column] = estimates.value
    return table
