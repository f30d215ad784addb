"""The papers' qualitative claims, each tested by a stated rule on the replication's results."""

import pandas as pd

from itemix.replication.published import PublishedTable
from itemix.replication.verdicts import doudchenko, wang


def evaluate_claims(
    published: dict[str, PublishedTable],
    scores: pd.DataFrame,
    hidden: pd.DataFrame,
    sample_size: pd.DataFrame,
    solvers: pd.DataFrame,
    hidden_starts: pd.DataFrame,
    colombia_facts: pd.DataFrame | None,
    colombia_starts: pd.DataFrame | None,
    **fits: pd.DataFrame,
) -> pd.DataFrame:
    """Return each claim's verdict and evidence. `fits` has the keys MODEL_as_printed and MODEL_best."""
    gmr, gmlr, gmlr_uc = (fits[f"{model}_as_printed"] for model in ("gmr", "gmlr", "gmlr_uc"))
    claims = [
        wang.check_component_moments("gmr", gmr),
        wang.check_component_moments("gmlr", gmlr),
        wang.check_correlation_depends_on_start(gmr, gmlr),
        wang.check_effect_variance_unidentified(gmlr),
        wang.check_likelihood_monotonicity(gmr, gmlr),
        wang.check_q_monotonicity("gmr", gmr),
        wang.check_q_monotonicity("gmlr", gmlr),
        wang.check_q_monotonicity("gmlr_uc", gmlr_uc),
        wang.check_component_moments("gmlr_uc", gmlr_uc),
        wang.check_measurement_model(gmlr_uc, fits["gmlr_uc_best"]),
        wang.check_joint_distribution(gmlr_uc, fits["gmlr_uc_best"]),
        wang.check_correlation_recovery(gmlr_uc),
        wang.check_outperforms_trees(scores, published["table_3_4"]),
        wang.check_outperforms_least_squares(scores),
        doudchenko.check_misclassification_by_effect(hidden),
        doudchenko.check_oracle_misclassification(hidden),
        doudchenko.check_convergence_to_oracle(hidden),
        doudchenko.check_sample_size_insensitivity(sample_size, "misclassification"),
        doudchenko.check_sample_size_insensitivity(sample_size, "ate"),
        doudchenko.check_newton_accuracy(solvers),
        doudchenko.check_gradient_ascent_sensitivity(solvers),
        doudchenko.check_dependence_on_start(hidden_starts),
        doudchenko.check_colombia_unidentified(colombia_facts, colombia_starts, published["hvm_colombia"]),
        doudchenko.check_outperforms_k_means(colombia_facts, colombia_starts),
    ]
    table = pd.DataFrame(
        vars(claim)
        | {"verdict": claim.verdict, "borderline": claim.is_borderline, "criteria": claim.format_criteria()}
        for claim in claims
    )
    columns = ["claim", "source", "verdict", "borderline", "evidence", "criteria", "exhibit", "finding"]
    return table.set_index("key")[columns]
