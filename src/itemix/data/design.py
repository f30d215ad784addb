"""What a dataset implies about its design: the unit of assignment, blocks, and coded categories."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from itemix.arrays import MAX_COLUMNS, MIN_LEAF_SIZE, Array
from itemix.data.dataset import Dataset, is_constant_by_group
from itemix.data.encoding import MAX_CELLS, MAX_LEVELS, CategoricalTerm, check_matrix_size
from itemix.errors import InputError

MIN_ROWS_PER_LEVEL = 4  # on average; with fewer, the level means are mostly noise
MIN_COINCIDENCES = 30  # rows that share a level's arm: under individual assignment, odds of 2**-30
MIN_GROUPS = 3  # two groups with one arm each are a copy of the treatment, not clusters
MIN_STRATUM_SIZE = 20  # on average, for the outcome model to estimate each stratum's mean
LACK_OF_FIT_LEVEL = 1e-3  # so that few of a table's numeric columns get indicators by chance
MIN_VARIANCE_SHARE = 0.01  # explained by the levels beyond a smooth curve; less confounds little
MAX_AUTOCORRELATION = 0.5  # of adjacent levels' residuals; above it, the learners' knots can follow them
MAX_SINGLE_ARM_SHARE = 0.25  # of the rows; sites that are assigned row by row seldom have more
MAX_SINGLETON_SHARE = 0.05  # of the levels; small sites that are assigned row by row have far more
PREVIEW_SIZE = 1000  # rows that show whether a column is continuous


def resolve_design(dataset: Dataset) -> tuple[Dataset, str | None]:
    """Return the dataset with its implied clusters and adjustments, and the covariate that is the cluster.

    The name is None unless the clusters were inferred.
    """
    cluster_name = None
    indicator_sets = []
    for name, levels, is_numeric in _list_discrete_covariates(dataset):
        if _is_unit_of_assignment(dataset, levels):
            is_coarser = dataset.clusters is None or (
                levels.max() < dataset.clusters.max() and is_constant_by_group(levels, dataset.clusters).all()
            )
            if is_coarser and (dataset.known_propensity is not None or dataset.strata is not None):
                dataset, cluster_name = replace(dataset, clusters=levels), name
            elif is_coarser and np.bincount(levels).mean() >= MIN_LEAF_SIZE:
                raise InputError(
                    f"Positivity violation: the treatment is constant within each value of {name!r}, so its"
                    " effect cannot be told from theirs. If whole groups were assigned, name them as the"
                    " clusters."
                )
        elif is_numeric and _needs_indicators(dataset, name, levels):
            indicator_sets.append(levels)
    column_count = dataset.x.shape[1] + dataset.m.shape[1] + dataset.adjustments.shape[1]
    column_count += sum(levels.max() + 1 for levels in indicator_sets)
    check_matrix_size(len(dataset), column_count)
    if dataset.strata is not None:
        max_strata = min(MAX_COLUMNS, MAX_CELLS // len(dataset)) - column_count
        if dataset.strata.max() < min(len(dataset) // MIN_STRATUM_SIZE, MAX_LEVELS, max_strata):
            indicator_sets.append(dataset.strata)
    if indicator_sets:
        indicators = [levels[:, None] == np.arange(levels.max() + 1) for levels in indicator_sets]
        dataset = replace(dataset, adjustments=np.hstack([dataset.adjustments, *indicators]))
    return dataset, cluster_name


def _list_discrete_covariates(dataset: Dataset) -> Iterator[tuple[str, Array, bool]]:
    """Yield the name and level index of each covariate with repeated values, and whether it is numeric."""
    start = 0
    for term in dataset.covariates.encoding.terms:
        columns = dataset.x[:, start : start + len(term.labels)]
        start += len(term.labels)
        if isinstance(term, CategoricalTerm):
            values = columns @ np.arange(1, 1 + columns.shape[1])
        else:
            values = columns[:, 0]
        preview = values[:PREVIEW_SIZE]
        if len(np.unique(preview)) == len(preview):
            continue
        levels, distinct = pd.factorize(values, sort=True)
        if MIN_GROUPS <= len(distinct) <= len(dataset) / MIN_ROWS_PER_LEVEL:
            yield term.name, levels, not isinstance(term, CategoricalTerm)


def _is_unit_of_assignment(dataset: Dataset, levels: Array) -> bool:
    """Test whether the treatment is constant within each level, beyond coincidence."""
    return bool(
        len(dataset) - levels.max() > MIN_COINCIDENCES and is_constant_by_group(dataset.arms, levels).all()
    )


def _needs_indicators(dataset: Dataset, name: str, levels: Array) -> bool:
    """Test whether a numeric covariate predicts the treatment as a category does, unlike a smooth curve."""
    is_randomized = dataset.known_propensity is not None or dataset.strata is not None
    is_cluster_level = (
        dataset.clusters is not None and is_constant_by_group(dataset.arms, dataset.clusters).all()
    )
    if is_randomized or is_cluster_level or not _is_rough(dataset.arms > 0, levels):
        return False
    if _looks_like_repeated_rows(dataset.arms, levels):
        return False
    if levels.max() < MAX_LEVELS:
        return True
    if _is_rough(dataset.y[dataset.has_outcome], levels[dataset.has_outcome]):
        raise InputError(
            f"The {levels.max() + 1:,} values of {name!r} predict the treatment and the outcome as codes of a"
            f" category do, and a category can have at most {MAX_LEVELS} levels. Group them or, if the"
            " treatment was randomised within each, pass them as the strata."
        )
    return False


def _looks_like_repeated_rows(t: Array, levels: Array) -> bool:
    """Test whether small levels are made of people with several rows each, rather than of sites.

    Many levels then have one arm, and next to none has a single row in its smaller arm.
    """
    sizes = np.bincount(levels)
    minority_sizes = np.minimum(np.bincount(levels, t > 0), np.bincount(levels, t == 0))
    return bool(
        sizes.mean() < MIN_STRATUM_SIZE
        and np.average(minority_sizes == 0, weights=sizes) > MAX_SINGLE_ARM_SHARE
        and np.mean(minority_sizes == 1) < MAX_SINGLETON_SHARE
    )


def _is_rough(values: Array, levels: Array) -> bool:
    """Test the level means for lack of fit to a low-order polynomial, with little autocorrelation."""
    counts = np.bincount(levels)
    sums = np.bincount(levels, values)[counts > 0]
    counts = counts[counts > 0]
    if len(counts) < MIN_GROUPS or not values.var():
        return False
    degree = int(np.clip(len(counts) - 3, 1, 3))
    design = np.vander(np.linspace(-1, 1, len(counts)), degree + 1) * np.sqrt(counts)[:, None]
    means = sums / np.sqrt(counts * values.var())
    residuals = means - design @ np.linalg.lstsq(design, means)[0]
    chi_square = residuals @ residuals
    degrees_of_freedom = len(counts) - degree - 1
    return bool(
        chdtrc(degrees_of_freedom, chi_square) < LACK_OF_FIT_LEVEL
        and chi_square - degrees_of_freedom > MIN_VARIANCE_SHARE * len(values)
        and residuals[1:] @ residuals[:-1] < MAX_AUTOCORRELATION * chi_square
    )
