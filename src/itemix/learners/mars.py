"""Forward selection of products, as in MARS (Friedman 1991), with the arm as one more factor.

The search starts from shared ridge slopes and a constant effect. Each pass multiplies the selected terms by
every basis function, shortlists the products by an approximate score, and tests the shortlist exactly.
"""

from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular

from itemix.arrays import MIN_LEAF_SIZE, Array
from itemix.learners.basis import (
    SHARED,
    BasisEvaluator,
    BasisExpansion,
    Shape,
    Term,
    make_intercept_terms,
    make_linear_terms,
)
from itemix.learners.knots import make_basis_functions
from itemix.learners.training import EPSILON, ExpansionLearner, TrainingSet

KNOT_COUNT = 8  # for each column; every fit shifts its knots at random
MAX_DEGREE = 3  # functions in a product; a table can seldom show more
MAX_TERMS = 80  # the cost of a pass is quadratic in this
MIN_ROWS_PER_TERM = 8  # so that a small table keeps residual degrees of freedom
MAX_PASSES = 12  # a search usually converges within four
# A term must lower the sum of squares by MIN_GAIN variances, and by GAIN_PER_LOG_ROW times log(rows).
MIN_GAIN = 8
GAIN_PER_LOG_ROW = 1.6
GAIN_PER_DEGREE = 0.25  # the relative increase for each further factor, which has more candidates
SHORTLIST_SIZE = 60  # terms tested exactly in a pass
MAX_CHILDREN = 6  # of one parent, so that one strong term does not fill the shortlist
SEED_COUNT = 10  # columns whose products are tried before they have a term
MAX_PARENTS = 90  # the newest; the cost of a pass is linear in this
ROBUST_THRESHOLD_SHARE = 0.6  # of the threshold, which the noisier robust statistic must also reach


class MARSRegressor(ExpansionLearner):
    """Ridge slopes, plus selected products of linear, quadratic, step and hinge functions.

    Parameters
    ----------
    slope_penalty : float
        The ridge penalty on the linear terms, in units of rows.
    index_weights : ndarray of shape (n_indices, n_columns), optional
        Linear combinations of the columns, which the search treats as further columns.
    single_arm_terms : bool
        Whether a term may be non-zero in one arm alone.
    random_state : int, Generator or None
        Shifts the knots.

    Attributes
    ----------
    terms_ : list of Term
        The intercepts, one slope for each column, then the selected terms.
    penalties_ : ndarray of shape (n_terms,)
    """

    def __init__(
        self,
        slope_penalty: float = 1.0,
        index_weights: Array | None = None,
        single_arm_terms: bool = True,
        random_state: Any = None,
    ):
        self.slope_penalty = slope_penalty
        self.index_weights = index_weights
        self.single_arm_terms = single_arm_terms
        self.random_state = random_state

    def fit_training_set(self, train: TrainingSet) -> Self:
        index_weights = np.empty((0, len(train.z))) if self.index_weights is None else self.index_weights
        has_single_arm_terms = self.single_arm_terms and train.arm_count > 1
        search = _ForwardSearch(
            train,
            BasisEvaluator(train.z, index_weights),
            self.slope_penalty,
            pattern_count=train.arm_count * (1 + has_single_arm_terms),
            knot_offset=np.random.default_rng(self.random_state).random(),
        )
        for _ in range(MAX_PASSES if search.functions else 0):
            previous_terms = set(search.selected)
            search.add_terms(*search.make_shortlist())
            search.prune_terms()
            if set(search.selected) <= previous_terms:
                break
        self.terms_ = search.base_terms + search.selected
        self.penalties_ = np.pad(search.penalties, (0, len(search.selected)))
        self.expansion_ = BasisExpansion.from_terms(
            index_weights, self.terms_, search.solve_coefficients(), train.arm_count
        )
        return self


class _ForwardSearch:
    """The state of a search. Vectors are augmented with one entry for each base term's ridge penalty."""

    def __init__(
        self,
        train: TrainingSet,
        evaluator: BasisEvaluator,
        slope_penalty: float,
        pattern_count: int,
        knot_offset: float,
    ):
        column_count = len(train.z)
        self.train = train
        self.evaluator = evaluator
        self.patterns = range(pattern_count)
        self.pooled_patterns = range(train.arm_count)  # the shared pattern and the contrasts
        self.functions = make_basis_functions(evaluator.columns, KNOT_COUNT, knot_offset)
        self.function_values = evaluator.evaluate_float32(self.functions)
        self.function_squares = self.function_values**2

        self.base_terms = make_intercept_terms(train.arm_count) + make_linear_terms(range(column_count))
        self.penalties = np.r_[np.full(train.arm_count, EPSILON), np.full(column_count, slope_penalty)]
        design = np.hstack([self._make_design(self.base_terms), np.diag(np.sqrt(self.penalties))])
        self.base_cholesky = np.linalg.cholesky(design @ design.T)
        self.base_orthonormal = solve_triangular(self.base_cholesky, design, lower=True, check_finite=False)
        self.y = np.pad(train.y * train.sqrt_weights, (0, len(self.base_terms)))
        self.base_residuals = self.y - (self.base_orthonormal @ self.y) @ self.base_orthonormal
        self.residuals = self.base_residuals.copy()

        self.selected: list[Term] = []
        # The selected terms with the base terms partialled out, and an orthonormal basis of them.
        self.selected_values = self.selected_orthonormal = np.empty((0, len(self.y)))
        self.child_norms: dict[Term, Array] = {}
        correlations = np.abs(train.z @ (train.y * train.weights)).round(6)
        strongest = np.argsort(-correlations, kind="stable")[:SEED_COUNT].tolist()
        simplest = {function.column: function for function in reversed(self.functions)}
        self.seeds = [(simplest[column],) for column in strongest if column in simplest]

    def make_shortlist(self) -> tuple[list[Term], Array]:
        """Return the terms to test, simplest first, and their weighted values."""
        parents = self._list_parents()
        parent_values = self._make_design(parents)
        scores = self._score_children(parents, parent_values)
        child_count = min(MAX_CHILDREN, len(self.functions))
        best_functions = np.argsort(-scores, axis=1, kind="stable")[:, : 3 * child_count]
        best_scores = np.take_along_axis(scores, best_functions, axis=1)
        best_scores[[len(parent.product) > 0 for parent in parents], child_count:] = 0
        flat_index = np.argsort(-best_scores, axis=None, kind="stable")[: 2 * SHORTLIST_SIZE]
        parent_index = (flat_index // best_functions.shape[1]).tolist()

        # A candidate is a parent times a function, or a selected term with another arm pattern.
        operands: dict[Term, tuple[Array, Array | float]] = {}
        for k, j in zip(parent_index, best_functions.flat[flat_index].tolist(), strict=True):
            function = self.functions[j]
            child = Term(parents[k].pattern, tuple(sorted((*parents[k].product, function))))
            operands[child] = parent_values[k], self.evaluator.evaluate_function(function)
        variants = [Term(pattern, term.product) for term in self.selected for pattern in self.patterns]
        for term, values in zip(variants, self._make_design(variants), strict=True):
            operands[term] = values, 1.0

        shortlist = sorted(operands.keys() - self.selected, key=lambda term: (len(term.product), term))
        design = np.empty((len(shortlist), len(self.train)))
        for output, term in zip(design, shortlist, strict=True):
            np.multiply(*operands[term], out=output)
        return shortlist, design

    def add_terms(self, shortlist: list[Term], design: Array) -> None:
        """Add terms greedily, until none in the shortlist passes its threshold."""
        row_count = len(self.train)
        raw_norms = np.vecdot(design, design)
        thresholds = self._compute_thresholds(shortlist)
        is_eligible = np.ones(len(shortlist), bool)
        on_base = design @ self.base_orthonormal[:, :row_count].T
        on_selected = design @ self.selected_orthonormal[:, :row_count].T
        norms = raw_norms - np.vecdot(on_base, on_base) - np.vecdot(on_selected, on_selected)
        covariances = design @ self.residuals[:row_count]
        while shortlist and len(self.selected) < min(MAX_TERMS, row_count // MIN_ROWS_PER_TERM):
            is_eligible &= norms > 1e-6 * raw_norms
            required = np.maximum(norms, EPSILON) * self._estimate_variance() * thresholds
            gains = is_eligible * covariances**2 / required
            best = int(gains.astype(np.float32).argmax())  # rounded, so that a tie goes to the simpler term
            if gains[best] < 1:
                return
            values = -on_base[best] @ self.base_orthonormal
            values[:row_count] += design[best]
            orthogonal = values - (self.selected_orthonormal @ values) @ self.selected_orthonormal
            direction = orthogonal / np.linalg.norm(orthogonal)
            step = direction @ self.residuals
            residuals = self.residuals - step * direction
            robust_variance = self._estimate_robust_variance(direction, residuals)
            is_robust = step**2 >= ROBUST_THRESHOLD_SHARE * thresholds[best] * robust_variance
            if not is_robust or self._has_small_support(shortlist[best]):
                is_eligible[best] = False
                continue
            self.selected.append(shortlist[best])
            self.selected_values = np.vstack([self.selected_values, values])
            self.selected_orthonormal = np.vstack([self.selected_orthonormal, direction])
            self.residuals = residuals
            projections = design @ direction[:row_count]
            norms = norms - projections**2
            covariances = covariances - step * projections

    def prune_terms(self) -> None:
        """Drop, weakest first, the terms that later ones have made redundant."""
        remaining = list(range(len(self.selected)))
        gram_inverse = np.linalg.inv(self.selected_values @ self.selected_values.T)
        coef = gram_inverse @ (self.selected_values @ self.base_residuals)
        variance = self._estimate_variance()
        thresholds = self._compute_thresholds(self.selected)
        while remaining:
            required = np.diag(gram_inverse)[remaining] * variance * thresholds[remaining]
            gains = coef[remaining] ** 2 / required
            if gains.min() >= 1:
                break
            k = remaining.pop(int(gains.astype(np.float32).argmin()))
            pivot = gram_inverse[k] / gram_inverse[k, k]
            coef = coef - pivot * coef[k]
            gram_inverse = gram_inverse - np.outer(pivot, gram_inverse[k])
        if len(remaining) < len(self.selected):
            self.selected = [self.selected[k] for k in remaining]
            values = self.selected_values = self.selected_values[remaining]
            orthonormal = np.linalg.solve(np.linalg.cholesky(values @ values.T), values)
            self.selected_orthonormal = orthonormal
            self.residuals = self.base_residuals - (orthonormal @ self.base_residuals) @ orthonormal

    def solve_coefficients(self) -> Array:
        """Return the coefficients of the base terms, then of the selected terms."""
        row_count, values = len(self.train), self.selected_values
        selected_coef = np.linalg.solve(values @ values.T, values @ self.base_residuals)
        remainder = self.y[:row_count] - selected_coef @ self._make_design(self.selected)
        base_coef = solve_triangular(self.base_cholesky.T, self.base_orthonormal[:, :row_count] @ remainder)
        return np.r_[base_coef, selected_coef]

    def _list_parents(self) -> list[Term]:
        """List the intercepts, the seeds, and the selected terms with and without each factor."""
        parents = [Term(pattern, ()) for pattern in self.patterns]
        parents += [Term(pattern, seed) for seed in self.seeds for pattern in self.pooled_patterns]
        related = []
        for term in reversed(self.selected):
            reduced = list(combinations(term.product, len(term.product) - 1)) if term.product else []
            patterns = dict.fromkeys((term.pattern, *self.pooled_patterns))
            for product in (term.product, *reduced):
                if len(product) < MAX_DEGREE:
                    related += [Term(pattern, product) for pattern in patterns]
        return list(dict.fromkeys(parents + list(dict.fromkeys(related))[:MAX_PARENTS]))

    def _score_children(self, parents: list[Term], parent_values: Array) -> Array:
        """Return (parents, functions) gains that ignore the terms already in the model."""
        if new_index := [k for k, parent in enumerate(parents) if parent not in self.child_norms]:
            norms = (parent_values[new_index] ** 2).astype(np.float32) @ self.function_squares.T
            self.child_norms |= {parents[k]: norm for k, norm in zip(new_index, norms, strict=True)}
        weighted = (parent_values * self.residuals[: len(self.train)]).astype(np.float32)
        covariances = weighted @ self.function_values.T
        return covariances**2 / (np.stack([self.child_norms[parent] for parent in parents]) + 1e-3)

    def _compute_thresholds(self, terms: list[Term]) -> Array:
        """Return the fall in the sum of squares, in variances, that each term must give."""
        degrees = np.array([len(term.product) + (term.pattern != SHARED) for term in terms])
        threshold = max(MIN_GAIN, GAIN_PER_LOG_ROW * np.log(len(self.train)))
        return threshold * (1 + GAIN_PER_DEGREE * (degrees - 1))

    def _make_design(self, terms: list[Term]) -> Array:
        return self.train.make_design(self.evaluator, terms)

    def _has_small_support(self, term: Term) -> bool:
        """Test whether the term, or its difference from a simpler one, rests on too few people."""
        train = self.train
        simpler = [Term(SHARED, term.product)] if term.pattern >= train.arm_count else []
        for step in term.product:
            if step.shape in (Shape.STEP_UP, Shape.STEP_DOWN):
                simpler.append(Term(term.pattern, tuple(other for other in term.product if other != step)))
        values, *simpler_values = self.evaluator.evaluate_terms([term, *simpler], train.t, train.arm_count)
        masks = [values != other for other in (0, *simpler_values)]
        if SHARED < term.pattern < train.arm_count:
            masks += [masks[0] & (train.t == term.pattern), masks[0] & (train.t != term.pattern)]
        return any(train.count_people(mask) < MIN_LEAF_SIZE for mask in masks)

    def _estimate_variance(self) -> float:
        degrees_of_freedom = max(len(self.train) - len(self.selected) - 2, 1)
        return self.residuals @ self.residuals / degrees_of_freedom + EPSILON

    def _estimate_robust_variance(self, direction: Array, residuals: Array) -> float:
        """Return the cluster-robust HC3 variance of the coefficient on the unit vector `direction`."""
        row_count = len(self.train)
        loadings = direction[:row_count]
        leave_one_out = residuals[:row_count] / np.maximum(1 - loadings**2, EPSILON)
        scores = self.train.sum_by_cluster(loadings * leave_one_out)
        return float(scores @ scores)
