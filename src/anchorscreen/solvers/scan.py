"""The float32 pass of the lasso path: how soon could each variable enter?

A variable's correlation with the residual is a line in λ, `intercept + λ·slope`. Both parts are
combinations of a few rows. Passes are bound by loads and stores, so they take GROUP rows at once.
"""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import float32, helper, inlined

GROUP = 5  # rows; their 10 factors and the sums fit AVX2's 16 registers
_STRIPE = 2048  # variables scanned together, so that partial sums stay in the first cache
_TINY = float32(1e-12)  # stands for a rate of 0; its square is still a normal float32


class Combination(NamedTuple):
    """Row k is `gram[rows[k]]`, or `corrections[~rows[k]]` if that is negative."""

    gram: np.ndarray
    corrections: np.ndarray
    rows: np.ndarray
    factors: np.ndarray  # of the intercept, and of the slope
    partial: np.ndarray  # sums of the groups so far, in one stripe; zero between scans

    @classmethod
    def empty(cls, gram: np.ndarray, corrections: np.ndarray, most_rows: int) -> "Combination":
        rows, factors = np.empty(most_rows, np.int64), np.empty((2, most_rows), np.float32)
        return cls(gram, corrections, rows, factors, np.zeros((2, _STRIPE), np.float32))


@helper
def bound_entries(
    combination: Combination,
    count: int,
    norms: np.ndarray,
    limit: tuple[float, float],
    error: tuple[float, float],
    bounds: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Bound from above the λ at which |intercept + λ·slope| meets norm · (limit₀ + λ·limit₁).

    `error` bounds the rounding in the intercept and the slope.
    """
    while count % GROUP:
        combination.rows[count] = combination.rows[count - 1]
        combination.factors[0, count] = combination.factors[1, count] = 0
        count += 1
    limit0, limit1 = float32(limit[0]), float32(limit[1])
    error0, error1 = float32(error[0]), float32(error[1])
    for start in range(first, last, _STRIPE):
        stop = min(start + _STRIPE, last)
        size = stop - start
        intercepts, slopes = combination.partial[0, :size], combination.partial[1, :size]
        norm, out = norms[start:stop], bounds[start:stop]
        for k in range(0, count, GROUP):
            r0, a0, b0 = _term(combination, k, start, stop)
            r1, a1, b1 = _term(combination, k + 1, start, stop)
            r2, a2, b2 = _term(combination, k + 2, start, stop)
            r3, a3, b3 = _term(combination, k + 3, start, stop)
            r4, a4, b4 = _term(combination, k + 4, start, stop)
            if k + GROUP < count:
                for i in range(size):
                    x0, x1, x2, x3, x4 = r0[i], r1[i], r2[i], r3[i], r4[i]
                    intercepts[i] += a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3 + a4 * x4
                    slopes[i] += b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3 + b4 * x4
                continue
            for i in range(size):
                x0, x1, x2, x3, x4 = r0[i], r1[i], r2[i], r3[i], r4[i]
                intercept = intercepts[i] + a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3 + a4 * x4
                slope = slopes[i] + b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3 + b4 * x4
                over, under = error0 - norm[i] * limit0, norm[i] * limit1 - error1
                rise, rise_rate = over + intercept, _positive(under - slope)
                fall, fall_rate = over - intercept, _positive(under + slope)
                rising, falling = rise * fall_rate, fall * rise_rate
                out[i] = (rising if rising > falling else falling) / (rise_rate * fall_rate)
        if count > GROUP:
            for i in range(size):
                intercepts[i] = 0
            for i in range(size):
                slopes[i] = 0


@helper
def _positive(value: float) -> float:
    return value if value > _TINY else _TINY


@inlined
def _term(
    combination: Combination, k: int, start: int, stop: int
) -> tuple[np.ndarray, float, float]:
    index = combination.rows[k]
    row = combination.gram[index] if index >= 0 else combination.corrections[~index]
    return row[start:stop], combination.factors[0, k], combination.factors[1, k]
