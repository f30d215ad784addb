"""Coverage and bounds on observationally equivalent designs, which differ only in their coupling."""

import numpy as np

from itemix.metrics import compute_coverage
from itemix.mixtures.gmlr import GMLR
from itemix.mixtures.gmlr_uc import GMLRUC
from itemix.replication.designs import RegressionComponent, RegressionDesign
from itemix.replication.further.calibration import is_std_unidentified
from itemix.replication.simulate import simulate_replication
from itemix.replication.wang.oracle import compute_true_distribution


def make_coupling_variants(separated: RegressionDesign) -> dict[str, RegressionDesign]:
    """Return the design `separated` with persistent, independent and crossed classes."""
    control_arm, treated_arm = separated.regressions
    crossed = {
        name: RegressionComponent(
            control=control, treated=treated.model_copy(update={"weight": control.weight})
        )
        for name, control, treated in zip(separated.classes, control_arm, treated_arm[::-1], strict=True)
    }
    return {
        "persistent": separated.model_copy(update={"persistent_classes": True}),
        "independent": separated.model_copy(update={"persistent_classes": False}),
        "crossed": separated.model_copy(update={"persistent_classes": True, "classes": crossed}),
    }


def check_couplings(
    index: int,
    separated: RegressionDesign,
    thesis: RegressionDesign,
    rhos: list[float],
    level: float,
    seed: int,
) -> list[dict]:
    """Return coverage and bounds with no coupling specified, by design and rho, on replication `index`."""
    records = []
    for name, base_design in (make_coupling_variants(separated) | {"thesis": thesis}).items():
        for rho in rhos:
            design = base_design.model_copy(update={"rho": rho})
            sample = simulate_replication(design, seed, name, index)
            x, m = sample.x, sample.measurements
            model = (GMLR() if m is None else GMLRUC()).fit(sample.y, sample.t, X=x, M=m)
            distribution = model.effect_distribution(x, m)
            conditional = model.effect_distribution(x, m, sample.y, sample.t)
            low, high = np.mean(model.prob_benefit_bounds(x, m), axis=1)
            truth = compute_true_distribution(design, x, m).prob_benefit().mean()
            records.append(
                {
                    "design": name,
                    "true_correlation": rho,
                    "points_refused": is_std_unidentified(distribution),
                    "coverage": compute_coverage(distribution.interval(level), sample.effect),
                    "coverage_own": compute_coverage(conditional.interval(level), sample.effect),
                    "lower_bound": low,
                    "share_benefit": truth,
                    "upper_bound": high,
                    "bounds_hold": round(low, 3) <= round(truth, 3) <= round(high, 3),
                }
            )
    return records
