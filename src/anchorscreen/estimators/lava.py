"""Lava: a sparse signal under dense confounding."""

from typing import Any, Self

import numpy as np

from anchorscreen.errors import InputError
from anchorscreen.estimators.inputs import check_number, checked_data, checked_features, warn_unless
from anchorscreen.estimators.linear import LinearRegressor
from anchorscreen.solvers.corrections import spectral_ridge
from anchorscreen.solvers.projection import centred
from anchorscreen.solvers.single import Quadratic, minimise
from anchorscreen.solvers.spectrum import positive_eigenpairs
from anchorscreen.solvers.wide import Transformed, column_blocks, row_gram


class Lava(LinearRegressor):
    """A sparse part β, and a dense part b that takes up hidden confounding. It minimises

        ½ [ ‖y − X(β + b)‖²/n + ridge · ‖b‖² ] + α‖β‖₁.

    Only the smaller of XᵀX and XXᵀ is formed. A wide X is read in blocks and never copied, so it
    can be int8 genotypes, or a memory-mapped file.

    Parameters
    ----------
    alpha : at least 0
    ridge : above 0, or "auto"
        "auto" sets n · ridge to the squared median of the non-zero singular values of centred X.

    Attributes
    ----------
    coef_ : the sparse part, which estimates the causal effects
    dense_coef_ : the dense part. Predictions use both.
    intercept_, ridge_
    """

    def __init__(self, alpha: float = 0.1, ridge: float | str = "auto") -> None:
        self.alpha = alpha
        self.ridge = ridge

    def fit(self, X: Any, y: Any) -> Self:
        check_number("alpha", self.alpha)
        if self.ridge != "auto" and (isinstance(self.ridge, str) or not 0 < self.ridge < np.inf):
            raise InputError(
                f"ridge must be 'auto' or a finite number above 0, not {self.ridge!r}."
            )
        X, y = checked_data(self, X, y, dtype="numeric")
        response, wide = centred(y), len(X) <= X.shape[1]
        if wide:
            values, vectors = positive_eigenpairs(row_gram(X))
        else:
            design = centred(np.asarray(X, dtype=np.float64))
            values, vectors = positive_eigenpairs(design.T @ design)
        c = spectral_ridge(values) if self.ridge == "auto" else len(X) * float(self.ridge)

        # K^½ X and K^½ y, in the coordinates of X's left singular vectors.
        shrink = np.sqrt(c / (values + c))
        if wide:
            loss = Quadratic(Transformed((vectors * shrink).T, X), shrink * (response @ vectors))
        else:
            singular = np.sqrt(values)
            scores = response @ design @ vectors / singular
            loss = Quadratic((vectors * shrink * singular).T, shrink * scores)
        if self.alpha == 0:  # the fit of least norm, as the rows of K^½ X are orthogonal
            self.coef_ = (loss.y / (values * shrink**2)) @ loss.X
            self.dense_coef_ = np.zeros(X.shape[1])
        else:
            self.coef_, converged = minimise(loss, self.alpha * len(X))
            warn_unless(converged)
            active = np.flatnonzero(self.coef_)
            self.dense_coef_ = (loss.y - loss.X[:, active] @ self.coef_[active]) @ loss.X / c
        self.intercept_ = y.mean() - X.mean(axis=0, dtype=float) @ (self.coef_ + self.dense_coef_)
        self.ridge_ = c / len(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        blocks = column_blocks(checked_features(self, X, dtype="numeric"))
        both = self.coef_ + self.dense_coef_
        return sum(block @ both[part] for part, block in blocks) + self.intercept_
