"""The float32 passes of the lasso path: how soon could each variable enter?

A variable's correlation with the residual is a line in λ, `intercept + λ·slope`. Both parts are
combinations of a few rows. Passes are bound by loads and stores, so they take several rows at once.
"""

from typing import Any, NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import float32, helper

GROUP = 5  # rows; the factors of two such sums fit AVX2's 16 registers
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
        padded = most_rows + 2 * GROUP
        rows, factors = np.empty(padded, np.int64), np.empty((2, padded), np.float32)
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
    _pad(combination, count)
    limit0, limit1 = float32(limit[0]), float32(limit[1])
    error0, error1 = float32(error[0]), float32(error[1])
    for start in range(first, last, _STRIPE):
        stop = min(start + _STRIPE, last)
        size = stop - start
        intercepts, slopes = combination.partial[0, :size], combination.partial[1, :size]
        norm, out = norms[start:stop], bounds[start:stop]
        for k in range(0, count, GROUP):
            rows = _rows(combination, k, start, stop)
            a, b = _factors(combination.factors[0], k), _factors(combination.factors[1], k)
            if k + GROUP < count:
                for i in range(size):
                    intercept, slope = _sum(a, rows, i), _sum(b, rows, i)
                    intercepts[i] += intercept
                    slopes[i] += slope
                continue
            for i in range(size):
                intercept, slope = intercepts[i] + _sum(a, rows, i), slopes[i] + _sum(b, rows, i)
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
def bound_correlations(
    combination: Combination, count: int, norms: np.ndarray, error: float, bounds: np.ndarray
) -> None:
    """Bound |intercept| / norm from above. Rows that are read together come sooner from memory."""
    _pad(combination, count)
    size, allowance, factors = len(norms), float32(error), combination.factors[0]
    for k in range(0, count, 2 * GROUP):
        rows, more = _rows(combination, k, 0, size), _rows(combination, k + GROUP, 0, size)
        a, b, is_last = _factors(factors, k), _factors(factors, k + GROUP), k + 2 * GROUP >= count
        for i in range(size):
            total = (bounds[i] if k else float32(0)) + _sum(a, rows, i) + _sum(b, more, i)
            bounds[i] = (abs(total) + allowance) / norms[i] if is_last else total


@helper
def _pad(combination: Combination, count: int) -> None:
    for k in range(count, count + 2 * GROUP):
        combination.rows[k] = combination.rows[count - 1]
        combination.factors[0, k] = combination.factors[1, k] = 0


@helper
def _positive(value: float) -> float:
    return value if value > _TINY else _TINY


@helper
def whole_row(combination: Combination, k: int) -> np.ndarray:
    index = combination.rows[k]
    return combination.gram[index] if index >= 0 else combination.corrections[~index]


@helper
def _rows(combination: Combination, k: int, start: int, stop: int) -> tuple[np.ndarray, ...]:
    return (
        whole_row(combination, k)[start:stop],
        whole_row(combination, k + 1)[start:stop],
        whole_row(combination, k + 2)[start:stop],
        whole_row(combination, k + 3)[start:stop],
        whole_row(combination, k + 4)[start:stop],
    )


@helper
def _factors(factors: np.ndarray, k: int) -> tuple[float, ...]:
    return factors[k], factors[k + 1], factors[k + 2], factors[k + 3], factors[k + 4]


@helper
def _sum(a: tuple[float, ...], r: tuple[np.ndarray, ...], i: int) -> Any:
    return a[0] * r[0][i] + a[1] * r[1][i] + a[2] * r[2][i] + a[3] * r[3][i] + a[4] * r[4][i]
