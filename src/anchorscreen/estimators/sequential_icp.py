"""Invariant causal prediction where the environments are unknown, but the rows are in order."""

from typing import Any, Self

import numpy as np

from anchorscreen.errors import InputError
from anchorscreen.estimators.inputs import check_count, checked_data
from anchorscreen.estimators.invariant_sets import InvariantSets
from anchorscreen.solvers.environments import Regressions
from anchorscreen.solvers.invariance import Invariance, rejection_level
from anchorscreen.solvers.limits import MIN_SAMPLES
from anchorscreen.solvers.sequential import sequential_pvalues

_MOST_CANDIDATES = 12  # each of the 4096 sets takes some milliseconds
_MOST_BLOCKS = 50


class SequentialICP(InvariantSets):
    """ICP for rows in time order, with no labels (Pfister, Bühlmann and Peters 2019).

    The rows are cut into equal blocks. A set is invariant if no run of blocks differs from the
    rest, in its coefficients or in its residual variance, by more than permuted residuals do. The
    response's noise must be independent over time: where it is not, add lagged columns to X.

    Parameters
    ----------
    alpha : the level, between 0 and 1
    selection : "boosting", "lasso" or "all"
        How the candidates are chosen. Every subset of them is tested, so "all" takes at most 12.
    max_predictors : most candidates that "boosting" and "lasso" choose
    blocks : from 2 to 50; fewer are used if a block would have under 3 rows
    resamples : how many permutations. No p-value is below 2 / (resamples + 1).
    random_state : a seed or a generator, for the permutations

    Attributes
    ----------
    pvalues_, conf_int_, rejected_, candidates_, accepted_sets_, set_pvalues_, coef_, intercept_ :
        as in `ICP`
    """

    def __init__(
        self,
        alpha: float = 0.05,
        selection: str = "boosting",
        max_predictors: int = 8,
        blocks: int = 10,
        resamples: int = 999,
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.selection = selection
        self.max_predictors = max_predictors
        self.blocks = blocks
        self.resamples = resamples
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._check_settings()
        check_count("blocks", self.blocks, 2, _MOST_BLOCKS)
        check_count(f"at alpha {self.alpha:g}, resamples", self.resamples, int(2 / self.alpha))
        X, y = checked_data(self, X, y)
        if len(X) < 2 * MIN_SAMPLES:
            raise InputError(f"two blocks need {2 * MIN_SAMPLES} rows, not {len(X)} sample(s).")
        self._fit_sets(X, y, _MOST_CANDIDATES, self._test)
        return self

    def _test(self, columns: np.ndarray) -> tuple[np.ndarray, Invariance]:
        width, n = len(columns) - 1, columns.shape[1]
        blocks, rng = min(self.blocks, n // MIN_SAMPLES), np.random.default_rng(self.random_state)
        of_sets = sequential_pvalues(columns.T, blocks, self.resamples, rng)
        rejected = of_sets.max(keepdims=True) <= rejection_level(self.alpha)
        without = [of_sets[np.arange(len(of_sets)) >> k & 1 == 0].max() for k in range(width)]
        pvalues = np.where(rejected, 1.0, [without])
        found = Invariance(pvalues, of_sets.argmax(axis=0, keepdims=True), rejected, of_sets[None])
        return Regressions.single(columns, np.array([0, n])).products(), found
