"""Invariant causal prediction."""

from typing import Any, ClassVar, Self

import numpy as np

from anchorscreen.estimators.inputs import checked_data, checked_environments
from anchorscreen.estimators.invariant_sets import InvariantSets
from anchorscreen.solvers.environments import Regressions
from anchorscreen.solvers.invariance import Invariance, find_invariant_sets
from anchorscreen.solvers.limits import MOST_CANDIDATES


class ICP(InvariantSets):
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

    __metadata_request__fit: ClassVar = {"environments": True}

    def __init__(
        self, alpha: float = 0.01, selection: str = "boosting", max_predictors: int = 8
    ) -> None:
        self.alpha = alpha
        self.selection = selection
        self.max_predictors = max_predictors

    def fit(self, X: Any, y: Any, environments: Any = None) -> Self:
        """`environments` has a label of any kind for each sample."""
        self._check_settings()
        X, y = checked_data(self, X, y)
        grouping = checked_environments(environments, len(X))
        if grouping is None:
            self._find_nothing(X.shape[1], y.mean())
            return self
        order, bounds = grouping

        def test(columns: np.ndarray) -> tuple[np.ndarray, Invariance]:
            products = Regressions.single(columns[:, order], bounds).products()
            sizes = np.array([len(columns) - 1])
            return products, find_invariant_sets(products, sizes, self.alpha, every_set=True)

        self._fit_sets(X, y, MOST_CANDIDATES, test)
        return self
