"""The dependence of Doudchenko's EM on its start, which he reports for small effects (his section 5)."""

from dataclasses import dataclass

from itemix.hidden.model import HiddenTreatment
from itemix.replication.designs import HiddenDesign
from itemix.replication.doudchenko.settings import Starts, Stopping
from itemix.replication.simulate import make_rng, simulate_hidden_treatment


@dataclass(frozen=True)
class StartRun:
    """One run of EM from one random start. The fields are result columns."""

    effect: float
    start: int
    stopping: str
    max_iter: int
    ate: float


def compare_starts(
    index: int, design: HiddenDesign, starts: Starts, em: Stopping, seed: int
) -> list[StartRun]:
    """Run EM from several starts on replication `index` of `design`, at each of `starts.effects`.

    The paper gives no stopping rule, so each start is run both to convergence and for a fixed number of
    iterations.
    """
    iteration_limits = {"converged": em.max_iter, "truncated": starts.truncated_iterations}
    runs = []
    for effect in starts.effects:
        rng = make_rng(seed, "starts", effect, index)
        x, _, y = simulate_hidden_treatment(design, effect, rng)
        for start, state in enumerate(rng.integers(2**31, size=starts.starts_per_sample).tolist()):
            for stopping, max_iter in iteration_limits.items():
                model = HiddenTreatment(
                    design.treated_share, method="em", random_state=state, tol=em.tol, max_iter=max_iter
                )
                runs.append(StartRun(effect, start, stopping, max_iter, model.fit(y, x).ate_))
    return runs
