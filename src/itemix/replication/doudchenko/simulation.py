"""Doudchenko's simulation, and the claims in his footnotes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from itemix.arrays import Array
from itemix.hidden.model import HiddenTreatment
from itemix.metrics import compute_difference_in_means, compute_misclassification_rate
from itemix.replication.designs import HiddenDesign
from itemix.replication.doudchenko.settings import Grid, Solvers, Stopping
from itemix.replication.simulate import compute_true_hidden_ate, make_rng, simulate_hidden_treatment


@dataclass(frozen=True)
class SolverRun:
    """One run of EM with one M-step solver. The fields are result columns."""

    solver: str
    shortfall: float  # in log-likelihood, below the maximum
    iterations: int
    ate: float
    best_ate: float
    true_ate: float


def evaluate_by_effect(index: int, design: HiddenDesign, em: Stopping, seed: int) -> list[dict]:
    """Evaluate each method on one sample at each theta_0 (the paper's Figure 2).

    Parameters
    ----------
    index : int
        The Monte Carlo replication.
    design : HiddenDesign
    em : Stopping
    seed : int

    Returns
    -------
    list of dict
        Records with the keys effect (theta_0), rows, method, true_ate, ate and misclassification.
    """
    results = []
    for effect in design.effects:
        rng = make_rng(seed, "hidden", effect, index)
        x, d, y = simulate_hidden_treatment(design, effect, rng)
        state = int(rng.integers(2**31))
        em_model = HiddenTreatment(design.treated_share, method="em", random_state=state, **em.model_dump())
        direct_model = HiddenTreatment(design.treated_share, check_curves=False)
        metrics = {
            "hvm_em": _evaluate_model(em_model, x, d, y),
            "hvm_best": _evaluate_model(direct_model, x, d, y),
            "oracle": _evaluate_oracle(design, effect, x, d, y),
            "observed": (compute_difference_in_means(y, d), np.nan),
        }
        true_ate = compute_true_hidden_ate(design, effect)
        results += [_make_record(effect, design.n, name, true_ate, *metrics[name]) for name in metrics]
    return results


def evaluate_by_sample_size(index: int, design: HiddenDesign, grid: Grid, seed: int) -> list[dict]:
    """Evaluate maximum likelihood on one sample at each size and theta_0 (footnote 8).

    Parameters
    ----------
    index : int
        The Monte Carlo replication.
    design : HiddenDesign
    grid : Grid
    seed : int

    Returns
    -------
    list of dict
        Records with the keys effect (theta_0), rows, method, true_ate, ate and misclassification.
    """
    results = []
    for n in grid.sizes:
        resized_design = design.model_copy(update={"n": n})
        for effect in grid.effects:
            rng = make_rng(seed, "size", n, effect, index)
            x, d, y = simulate_hidden_treatment(resized_design, effect, rng)
            metrics = _evaluate_model(HiddenTreatment(design.treated_share, check_curves=False), x, d, y)
            true_ate = compute_true_hidden_ate(design, effect)
            results.append(_make_record(effect, n, "hvm_best", true_ate, *metrics))
    return results


def compare_solvers(
    index: int, design: HiddenDesign, solvers: Solvers, em: Stopping, seed: int
) -> list[SolverRun]:
    """Run both M-step solvers with the same sample, starts and stopping rule (footnote 4).

    Parameters
    ----------
    index : int
        The Monte Carlo replication.
    design : HiddenDesign
    solvers : Solvers
    em : Stopping
    seed : int

    Returns
    -------
    list of SolverRun
    """
    rng = make_rng(seed, "solvers", index)
    x, _, y = simulate_hidden_treatment(design, solvers.effect, rng)
    direct_model = HiddenTreatment(design.treated_share, check_curves=False).fit(y, x)
    true_ate = compute_true_hidden_ate(design, solvers.effect)
    runs = []
    for state in rng.integers(2**31, size=solvers.starts_per_sample).tolist():
        for solver, method in (("newton", "em"), ("gradient_ascent", "em_gradient")):
            model = HiddenTreatment(
                design.treated_share, method=method, random_state=state, **em.model_dump()
            )
            shortfall = direct_model.log_likelihood_ - model.fit(y, x).log_likelihood_
            runs.append(SolverRun(solver, shortfall, model.n_iter_, model.ate_, direct_model.ate_, true_ate))
    return runs


def _make_record(effect: float, n: int, method: str, true_ate: float, ate: float, error_rate: float) -> dict:
    """Return one method's result on one sample, keyed by result column."""
    return {
        "effect": effect,
        "rows": n,
        "method": method,
        "true_ate": true_ate,
        "ate": ate,
        "misclassification": error_rate,
    }


def _evaluate_oracle(
    design: HiddenDesign, effect: float, x: Array, d: Array, y: Array
) -> tuple[float, float]:
    """Return the ATE, and the rate at which `d` is misclassified, under the true parameters."""
    predictor = design.slopes[0] + x @ design.slopes[1:]
    probabilities = expit([predictor, predictor + effect])
    untreated_likelihood, treated_likelihood = np.where(y, probabilities, 1 - probabilities)
    predicted = design.treated_share * treated_likelihood > (1 - design.treated_share) * untreated_likelihood
    return float(np.mean(probabilities[1] - probabilities[0])), compute_misclassification_rate(predicted, d)


def _evaluate_model(model: HiddenTreatment, x: Array, d: Array, y: Array) -> tuple[float, float]:
    """Fit `model` to `y` and `x`, and return its ATE and the rate at which it misclassifies `d`."""
    model.fit(y, x)
    return model.ate_, compute_misclassification_rate(model.predict(y, x), d)
