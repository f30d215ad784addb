"""A batch of k-means clusterings. Calling scikit-learn's for each would take longer than GMR's fit."""

from collections import Counter

import numpy as np

from itemix.arrays import Array


def run_k_means(
    points: Array, n_init: int, K: int, max_iter: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Cluster (d, n_rows) points n_init times, by k-means++ and then Lloyd's algorithm.

    Returns the distinct clusterings as (n_distinct, K, n_rows) indicators, and the multiplicity of each.
    """
    d, row_count = points.shape
    squared_norms = np.vecdot(points.T, points.T)
    augmented_points = np.vstack([points, np.ones(row_count)])

    def compute_distances(centroids: Array) -> Array:
        """Return (n_centroids, n_init, n_rows) squared distances, minus each point's squared norm."""
        coef = np.concatenate([-2 * centroids, np.vecdot(centroids, centroids)[..., None]], axis=-1)
        return (coef.reshape(-1, d + 1) @ augmented_points).reshape(-1, n_init, row_count)

    centroids = points.T[rng.integers(row_count, size=(1, n_init))]
    for _ in range(1, K):
        cumulative = np.maximum(compute_distances(centroids).min(axis=0) + squared_norms, 0).cumsum(axis=1)
        seed_index = (cumulative >= rng.random((n_init, 1)) * cumulative[:, -1:]).argmax(axis=1)
        centroids = np.concatenate([centroids, points.T[None, seed_index]])
    for _ in range(max_iter):
        distances = compute_distances(centroids)
        assignments = (distances == distances.min(axis=0)).astype(float)
        sums = assignments @ augmented_points.T
        updated_centroids = sums[..., :-1] / np.maximum(sums[..., -1:], 1)
        if (updated_centroids == centroids).all():
            break
        centroids = updated_centroids
    keys = np.vecdot(centroids, centroids).sum(axis=0).round(9).tolist()  # invariant to label switching
    multiplicities = Counter(keys)
    distinct_index = [keys.index(key) for key in multiplicities]
    return assignments.swapaxes(0, 1)[distinct_index], np.array(list(multiplicities.values()))
