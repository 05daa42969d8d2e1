"""Invariant causal prediction."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import ndtri
from sklearn.utils import Tags

from anchorscreen.errors import InputError
from anchorscreen.estimators.inputs import check_level, checked_data, checked_environments
from anchorscreen.estimators.linear import LinearRegressor
from anchorscreen.solvers.candidates import select_candidates
from anchorscreen.solvers.environments import Regressions
from anchorscreen.solvers.gram import Batch
from anchorscreen.solvers.invariance import find_invariant_sets, members, pooled_fits
from anchorscreen.solvers.limits import check_candidate_count
from anchorscreen.solvers.moments import Moments
from anchorscreen.spans import spans

_MOST_PREDICTORS = 30_000  # preselection holds a float32 Gram of them all


class ICP(LinearRegressor):
    """The predictors that every invariant set shares (Peters, Bühlmann and Meinshausen 2016).

    A set is invariant if the residuals of its pooled least squares have the same mean and variance
    in each environment as in the rest, by Welch's t and the F test.

    Parameters
    ----------
    alpha : the level, between 0 and 1
    selection : "boosting", "lasso" or "all"
        How the candidates are chosen. Every subset of them is tested, so "all" takes at most 20.
    max_predictors : most candidates that "boosting" and "lasso" choose

    Attributes
    ----------
    pvalues_ : (p,), the largest p-value of a set without the predictor
    conf_int_ : (p, 2), the union of the accepted sets' intervals; NaN if the model is rejected
    rejected_ : whether no set has p > max(0.01, alpha). Then every p-value is 1.
    candidates_ : the predictors that were considered
    accepted_sets_ : tuples of predictors with p > alpha
    set_pvalues_ : (2 ** candidates,); bit k of the index says whether candidate k is in the set
    coef_, intercept_ : least squares on the set with the largest p-value, for `predict`
    """

    pvalues_: np.ndarray
    conf_int_: np.ndarray
    rejected_: bool
    candidates_: np.ndarray
    accepted_sets_: list[tuple[int, ...]]
    set_pvalues_: np.ndarray

    __metadata_request__fit: ClassVar = {"environments": True}

    def __init__(
        self, alpha: float = 0.01, selection: str = "boosting", max_predictors: int = 8
    ) -> None:
        self.alpha = alpha
        self.selection = selection
        self.max_predictors = max_predictors

    def fit(self, X: Any, y: Any, environments: Any = None) -> Self:
        """`environments` has a label of any kind for each sample."""
        check_level(self.alpha)
        if self.selection not in ("boosting", "lasso", "all"):
            raise InputError(f"selection must be boosting, lasso or all, not {self.selection!r}.")
        if not isinstance(self.max_predictors, Integral) or self.max_predictors < 1:
            raise InputError(f"max_predictors must be at least 1, not {self.max_predictors!r}.")
        X, y = checked_data(self, X, y)
        size = X.shape[1]
        self.pvalues_, self.conf_int_, self.coef_ = (
            np.ones(size),
            np.zeros((size, 2)),
            np.zeros(size),
        )
        self.candidates_, self.set_pvalues_ = np.empty(0, dtype=int), np.ones(1)
        self.rejected_, self.accepted_sets_ = False, [()]
        if grouping := checked_environments(environments, len(X)):
            check_candidate_count(
                size if self.selection == "all" else min(size, self.max_predictors)
            )
            if size > _MOST_PREDICTORS:
                raise InputError(
                    f"ICP takes at most {_MOST_PREDICTORS:,} predictors, not {size:,}."
                )
            self._test_sets(np.column_stack([X, y])[grouping[0]], grouping[1])
        self.intercept_ = y.mean() - X.mean(axis=0) @ self.coef_
        return self

    def _test_sets(self, data: np.ndarray, bounds: np.ndarray) -> None:
        response = data.shape[1] - 1
        moments = Moments(data.__getitem__, np.arange(len(data)), response + 1, workers=1)
        batch = Batch.plain(np.array([response]), response + 1)
        chosen = select_candidates(
            moments.gram, batch, moments.squares, self.selection, self.max_predictors
        )[0]
        self.candidates_ = chosen = chosen[chosen >= 0]
        columns = moments.standardised(moments.rows).T[[*chosen, response]]
        products = Regressions.single(columns, bounds).products()
        found = find_invariant_sets(products, np.array([len(chosen)]), self.alpha, every_set=True)
        self.pvalues_[chosen], self.set_pvalues_ = found.pvalues[0], found.set_pvalues[0]
        self.rejected_ = bool(found.rejected[0])
        if self.rejected_:
            self.conf_int_[:], self.accepted_sets_ = np.nan, []
            return

        units = moments.unscaled(np.ones(len(chosen)), chosen, response)
        self.coef_[chosen] = (
            pooled_fits(products, members(found.best_set, len(chosen)))[0][0] * units
        )
        accepted = members(np.flatnonzero(self.set_pvalues_ > self.alpha), len(chosen))
        self.accepted_sets_ = [tuple(chosen[row].tolist()) for row in accepted]
        lower, upper = np.full(len(chosen), np.inf), np.full(len(chosen), -np.inf)
        for part in spans(len(accepted), 4096):
            coefficients, errors = pooled_fits(products, accepted[part])
            half_width = ndtri(1 - self.alpha / 4) * errors
            lower = np.minimum(lower, (coefficients - half_width).min(axis=0))
            upper = np.maximum(upper, (coefficients + half_width).max(axis=0))
        self.conf_int_[chosen] = np.column_stack([lower, upper]) * units[:, None]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # it aims at causes, not at accuracy
        return tags
