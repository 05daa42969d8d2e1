"""The active set of one lasso path. Between knots its coefficients are `intercept − λ·slope`."""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import helper
from anchorscreen.solvers.gram import Batch, Gram, entry
from anchorscreen.solvers.symmetric import delete, insert, solve_in_place

# A slope this small beside the others is rounding error: tied anchors can pin a predictor at zero.
_STILL = 1e-14


class Regression(NamedTuple):
    """One response's problem. Variables from `n_predictors` on are anchors."""

    gram: Gram
    batch: Batch
    terms: np.ndarray
    response: int
    n_predictors: int
    gain: float
    ridge_gain: float  # Lava's Gram without the response is G + ridge_gain · g gᵀ
    cross_gain: float  # so entries with the response grow by this factor


class Active(NamedTuple):
    """Predictors come before anchors."""

    variables: np.ndarray
    signed_norms: np.ndarray  # each variable's norm, with the sign that it entered with
    cross: np.ndarray  # Gram entries with the response
    values: np.ndarray  # the coefficients at the last knot
    intercept: np.ndarray
    slope: np.ndarray
    factor: np.ndarray  # L D Lᵀ of the active variables' Gram
    work: np.ndarray  # two rows that any step may overwrite

    @classmethod
    def empty(cls, capacity: int) -> "Active":
        return cls(
            variables=np.empty(capacity, np.int64),
            signed_norms=np.empty(capacity),
            cross=np.empty(capacity),
            values=np.empty(capacity),
            intercept=np.empty(capacity),
            slope=np.empty(capacity),
            factor=np.empty((capacity, capacity)),
            work=np.empty((2, capacity)),
        )


@helper
def solve_line(fit: Regression, active: Active, size: int, penalty: float) -> None:
    slope = active.slope
    for k in range(size):
        slope[k] = active.signed_norms[k] if active.variables[k] < fit.n_predictors else 0.0
    solve_in_place(active.factor, size, slope)
    # The intercept follows from continuity. Solving for it would let near copies jump past zero.
    for k in range(size):
        moved = penalty * active.slope[k] if penalty < np.inf else 0.0
        active.intercept[k] = active.values[k] + moved


@helper
def advance(active: Active, size: int, penalty: float) -> None:
    for k in range(size):
        active.values[k] = active.intercept[k] - penalty * active.slope[k]


@helper
def anchor_limit(fit: Regression, active: Active, size: int) -> tuple[float, float]:
    """The anchors' maximum as a line in λ."""
    intercept = slope = 0.0
    for k in range(size):
        if active.variables[k] >= fit.n_predictors:
            intercept -= active.signed_norms[k] * active.intercept[k] / fit.gain
            slope += active.signed_norms[k] * active.slope[k] / fit.gain
    return intercept, slope


@helper
def next_drop(fit: Regression, active: Active, size: int, newest: int) -> tuple[int, float]:
    """The variable that entered at the last knot moves away from zero, whatever rounding says."""
    leaving, penalty, still = -1, 0.0, 0.0
    for k in range(size):
        still += _STILL * abs(active.slope[k])
    for k in range(size):
        sign = active.signed_norms[k] * (1 if active.variables[k] < fit.n_predictors else -1)
        intercept, slope = sign * active.intercept[k], sign * active.slope[k]
        if active.variables[k] == newest:
            continue
        if intercept < 0 and slope < -still and intercept / slope > penalty:
            leaving, penalty = k, intercept / slope
    return leaving, penalty


@helper
def fill_column(fit: Regression, active: Active, size: int, i: int, column: np.ndarray) -> None:
    """Variable i's float64 entries with the active set, itself and the response."""
    cross = entry(fit.gram, fit.batch, fit.terms, i, fit.response)
    for k in range(size):
        other = active.variables[k]
        if min(i, other) >= fit.n_predictors:
            column[k] = 0.0
        else:
            column[k] = entry(fit.gram, fit.batch, fit.terms, i, other)
            column[k] += fit.ridge_gain * cross * active.cross[k]
    column[size] = entry(fit.gram, fit.batch, fit.terms, i, i) + fit.ridge_gain * cross * cross
    column[size + 1] = cross


@helper
def add(
    fit: Regression, active: Active, size: int, i: int, signed_norm: float, column: np.ndarray
) -> bool:
    """False if the variable is a combination of those that are active."""
    n_active = 0
    while n_active < size and active.variables[n_active] < fit.n_predictors:
        n_active += 1
    slot = n_active
    if i >= fit.n_predictors:
        if size > 2 * n_active:  # k predictors can tie at most k + 1 anchors at the maximum
            return False
        slot, active.signed_norms[size] = size, signed_norm
        for k in range(n_active, size + 1):
            column[k] = -signed_norm * active.signed_norms[k] / fit.gain
    if not insert(active.factor, size, slot, column, active.work):
        return False
    for k in range(size, slot, -1):
        _move(active, k - 1, k)
    active.variables[slot], active.signed_norms[slot] = i, signed_norm
    active.cross[slot], active.values[slot] = column[size + 1], 0.0
    return True


@helper
def remove(active: Active, size: int, slot: int) -> None:
    delete(active.factor, size, slot, active.work)
    for k in range(slot, size - 1):
        _move(active, k + 1, k)


@helper
def _move(active: Active, source: int, target: int) -> None:
    active.variables[target] = active.variables[source]
    active.signed_norms[target] = active.signed_norms[source]
    active.cross[target], active.values[target] = active.cross[source], active.values[source]
