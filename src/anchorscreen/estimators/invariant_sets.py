"""What the ICP estimators share: choosing candidates, and reading off the tests of their sets."""

from collections.abc import Callable

import numpy as np
from sklearn.utils import Tags

from anchorscreen.errors import InputError
from anchorscreen.estimators.inputs import check_count, check_level
from anchorscreen.estimators.linear import LinearRegressor
from anchorscreen.solvers.candidates import select_candidates
from anchorscreen.solvers.gram import Batch
from anchorscreen.solvers.intervals import pooled_fits, union_of_intervals
from anchorscreen.solvers.invariance import Invariance, members
from anchorscreen.solvers.limits import check_candidate_count
from anchorscreen.solvers.moments import Moments

_MOST_PREDICTORS = 30_000  # preselection holds a float32 Gram of them all

# From the candidates' and the response's standardised values: their products, and the sets' tests.
Test = Callable[[np.ndarray], tuple[np.ndarray, Invariance]]


class InvariantSets(LinearRegressor):
    alpha: float
    selection: str
    max_predictors: int

    def _check_settings(self) -> None:
        check_level(self.alpha)
        if self.selection not in ("boosting", "lasso", "all"):
            raise InputError(f"selection must be boosting, lasso or all, not {self.selection!r}.")
        check_count("max_predictors", self.max_predictors, 1)

    def _find_nothing(self, size: int, intercept: float) -> None:
        self.pvalues_, self.conf_int_ = np.ones(size), np.zeros((size, 2))
        self.coef_, self.intercept_ = np.zeros(size), intercept
        self.candidates_, self.set_pvalues_ = np.empty(0, dtype=int), np.ones(1)
        self.rejected_ = False
        self.accepted_sets_: list[tuple[int, ...]] = [()]

    def _fit_sets(self, X: np.ndarray, y: np.ndarray, most_candidates: int, test: Test) -> None:
        size = response = X.shape[1]
        count = size if self.selection == "all" else min(size, self.max_predictors)
        check_candidate_count(count, most_candidates)
        if size > _MOST_PREDICTORS:
            raise InputError(f"ICP takes at most {_MOST_PREDICTORS:,} predictors, not {size:,}.")
        self._find_nothing(size, y.mean())
        data = np.column_stack([X, y])
        moments = Moments(data.__getitem__, np.arange(len(data)), size + 1, workers=1)
        batch = Batch.plain(np.array([response]), size + 1)
        chosen = select_candidates(
            moments.gram, batch, moments.squares, self.selection, self.max_predictors
        )[0]
        self.candidates_ = chosen = chosen[chosen >= 0]
        products, found = test(moments.standardised(moments.rows).T[[*chosen, response]])
        self.pvalues_[chosen], self.set_pvalues_ = found.pvalues[0], found.set_pvalues[0]
        self.rejected_ = bool(found.rejected[0])
        if self.rejected_:
            self.conf_int_[:], self.accepted_sets_ = np.nan, []
            return

        units = moments.unscaled(np.ones(len(chosen)), chosen, response)
        self.coef_[chosen] = pooled_fits(products, np.zeros(1, int), found.best_set)[0][0] * units
        self.intercept_ -= X.mean(axis=0) @ self.coef_
        accepted = found.set_pvalues > self.alpha
        sets = members(np.flatnonzero(accepted), len(chosen))
        self.accepted_sets_ = [tuple(chosen[row].tolist()) for row in sets]
        self.conf_int_[chosen] = (
            np.vstack(union_of_intervals(products, accepted, self.alpha)) * units
        ).T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # it aims at causes, not at accuracy
        return tags
