"""Runs of the thesis's algorithms as printed: one for its tables, and replications for their intervals."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from itemix.replication.simulate import SimulatedSample, make_rng, simulate_replication
from itemix.replication.wang.em_loop import EMRun
from itemix.replication.wang.parameters import MixtureDesign, get_true_parameters
from itemix.replication.wang.quantities import compare_with_truth, is_pairing_correct, match_components
from itemix.replication.wang.settings import AsPrintedSettings

Algorithm = Callable[[SimulatedSample, int, AsPrintedSettings, np.random.Generator], EMRun]


@dataclass(frozen=True)
class RunDiagnostics:
    """Columns repeated for each parameter of a run. The correlations are those of the first true class."""

    log_likelihood: float
    iterations: int
    capped: bool  # stopped at max_iter
    q_fall: float  # the maximum decrease from an earlier iteration
    likelihood_fall: float
    paired_rightly: bool
    starting_correlation: float
    final_correlation: float
    true_correlation: float


@dataclass(frozen=True)
class AsPrintedFit:
    """The estimates of one run, and its Q and log-likelihood by iteration."""

    parameters: pd.DataFrame
    trace: pd.DataFrame


def fit_sample(
    algorithm: Algorithm,
    name: str,
    sample: pd.DataFrame,
    design: MixtureDesign,
    n_components: int,
    settings: AsPrintedSettings,
    seed: int,
) -> AsPrintedFit:
    """Return the estimates and trace of `algorithm` on `sample`, which is replication 0 of `design`."""
    rng = make_rng(seed, name, 0, "start")
    run = algorithm(SimulatedSample.from_frame(sample), n_components, settings, rng)
    if run.reached_max_iter:
        logging.getLogger(__name__).warning(
            "EM did not converge in max_iter=%d iterations.", settings.max_iter
        )
    trace = pd.DataFrame(run.trace, columns=["q", "log_likelihood"])
    return AsPrintedFit(_tabulate_parameters(run, design), trace.assign(capped=run.reached_max_iter))


def fit_replication(
    algorithm: Algorithm,
    name: str,
    index: int,
    design: MixtureDesign,
    n_components: int,
    settings: AsPrintedSettings,
    seed: int,
) -> pd.DataFrame:
    """Return the estimates of `algorithm` on replication `index` of `design`.

    The result is empty if a class degenerates; the summaries count only the remaining runs.
    """
    sample = simulate_replication(design, seed, name, index)
    rng = make_rng(seed, name, index, "start")
    try:
        with np.errstate(divide="raise", invalid="raise"):
            return _tabulate_parameters(algorithm(sample, n_components, settings, rng), design)
    except (np.linalg.LinAlgError, FloatingPointError):
        return pd.DataFrame()


def _tabulate_parameters(run: EMRun, design: MixtureDesign) -> pd.DataFrame:
    """Return a row for each parameter of `run`, with its true value in `design` and the diagnostics."""
    truth = get_true_parameters(design)
    first_class = match_components(run.parameters, truth)[0][0]
    running_maximum = np.maximum.accumulate(run.trace)
    q_decrease, likelihood_decrease = (running_maximum - run.trace).max(axis=0)
    diagnostics = RunDiagnostics(
        log_likelihood=run.trace[-1, 1],
        iterations=len(run.trace),
        capped=run.reached_max_iter,
        q_fall=q_decrease,
        likelihood_fall=likelihood_decrease,
        paired_rightly=is_pairing_correct(run.parameters, truth),
        starting_correlation=run.initial_correlations[first_class],
        final_correlation=run.parameters.compute_correlations()[first_class],
        true_correlation=truth.compute_correlations()[0],
    )
    return pd.DataFrame(compare_with_truth(run.parameters, design)).assign(**asdict(diagnostics))
