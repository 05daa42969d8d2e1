"""Pooled least squares on sets of candidates, from their moments, and ICP's intervals."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from anchorscreen.solvers.compiled import kernel
from anchorscreen.solvers.invariance import EXPLAINED, pool_centred


class Estimates(NamedTuple):
    """Per regression and predictor."""

    coefficients: np.ndarray
    pvalues: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def pooled_fits(
    products: np.ndarray, regressions: np.ndarray, sets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and standard errors of regression `regressions[k]` on the bit mask `sets[k]`.

    There is an intercept. A predictor that the earlier ones explain gets 0, as do those left out.
    """
    coefficients, errors = np.zeros((2, len(sets), products.shape[-1] - 2))
    pooled = pool_centred(products.sum(axis=1, keepdims=True))[:, 0]
    _fit_all(pooled, np.array(regressions), np.array(sets), coefficients, errors)
    return coefficients, errors


def union_of_intervals(
    products: np.ndarray, accepted: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each predictor's lowest and highest end over a regression's `accepted` sets, or else NaN."""
    regressions, sets = np.nonzero(accepted)
    coefficients, errors = pooled_fits(products, regressions, sets)
    half_width = ndtri(1 - alpha / 4) * errors  # half of α is spent on the tests, as in R
    lower, upper = np.full((2, len(products), coefficients.shape[1]), np.nan)
    found, firsts = np.unique(regressions, return_index=True)
    lower[found] = np.minimum.reduceat(coefficients - half_width, firsts)
    upper[found] = np.maximum.reduceat(coefficients + half_width, firsts)
    return lower, upper


@kernel
def _fit_all(
    pooled: np.ndarray,
    regressions: np.ndarray,
    sets: np.ndarray,
    coefficients: np.ndarray,
    errors: np.ndarray,
) -> None:
    """By the sweep operator (Goodnight 1979), which leaves the slopes and the inverse in place."""
    size = coefficients.shape[1]
    swept = np.empty((size + 1, size + 1), np.float64)
    for fit in range(len(sets)):
        moments, used, freedom = pooled[regressions[fit]], 0, pooled[regressions[fit], -1, -1] - 1
        for a in range(size + 1):
            for b in range(size + 1):
                swept[a, b] = moments[a, b]
        for k in range(size):
            if not sets[fit] >> k & 1 or swept[k, k] <= EXPLAINED * moments[k, k]:
                continue
            used, freedom, inverse, swept[k, k] = used | 1 << k, freedom - 1, 1 / swept[k, k], 1.0
            for b in range(size + 1):
                swept[k, b] *= inverse
            for a in range(size + 1):
                if a != k:
                    factor, swept[a, k] = swept[a, k], 0.0
                    for b in range(size + 1):
                        swept[a, b] -= factor * swept[k, b]
        variance = np.maximum(swept[size, size], 0.0) / np.maximum(freedom, 1.0)
        for k in range(size):
            if used >> k & 1:
                coefficients[fit, k] = swept[k, size]
                errors[fit, k] = np.sqrt(variance * abs(swept[k, k]))
