"""The data sets on which EM is timed. Each has shape (n_columns, n), with the outcome last."""

import numpy as np

CONCENTRATION = 20  # of the Dirichlet mixing proportions, which then differ by about a fifth


def simulate_cell(
    model: str, n: int, p: int, K: int, distance: float, rng: np.random.Generator
) -> np.ndarray:
    """Return `n` observations of `model` with `p` covariates and `K` components `distance` apart."""
    labels = rng.choice(K, n, p=rng.dirichlet(np.full(K, CONCENTRATION)))
    # Orthonormal directions, so that all pairs of components are the same distance apart.
    directions = np.linalg.qr(rng.standard_normal((max(p + 1, K), K)))[0][: p + 1]
    centres = directions * distance / np.sqrt(2)
    columns = rng.standard_normal((p + 1, n))
    if model == "gaussian":
        for k in range(K):
            transform = np.eye(p + 1) + 0.3 * rng.standard_normal((p + 1, p + 1)) / np.sqrt(p + 1)
            columns[:, labels == k] = centres[:, [k]] + transform @ columns[:, labels == k]
    elif model == "regression":
        means = centres[0][:, None] + centres[1:].T @ columns[:-1]
        columns[-1] = np.choose(labels, means) + rng.uniform(0.8, 1.2, K)[labels] * columns[-1]
    else:
        return _simulate_factor_model(columns[:-1], columns[-1], rng)
    return columns


def _simulate_factor_model(x: np.ndarray, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return `x`, four measurements of one factor, the treatment, and the outcome with error `noise`."""
    p, n = x.shape
    factor = rng.standard_normal(n)
    t = rng.random(n) < 0.5
    measurements = np.outer(rng.uniform(0.5, 2, 4), factor) + rng.normal(0, 0.3, (4, p)) @ x
    measurements += rng.normal(0, 0.6, (4, n))
    y = np.choose(t, rng.standard_normal((2, p + 1)) @ np.vstack([x, factor])) + t + noise
    return np.vstack([x, measurements, t, y])


def simulate_close_pair(rng: np.random.Generator) -> np.ndarray:
    """Return 30,000 observations of 8 variables in 4 equal components, two of them only 2 SD apart."""
    centres = 5 * np.eye(4, 8)
    centres[1] = centres[0] + 2 * np.eye(8)[1]
    return (centres[np.arange(30_000) % 4] + rng.standard_normal((30_000, 8))).T
