"""Which variable enters a lasso path next: bounded in float32, then decided in float64."""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.active import Active, Regression, fill_column
from anchorscreen.solvers.compiled import helper
from anchorscreen.solvers.gram import (
    BLOCK,
    Correction,
    Gram,
    block_maximum,
    dot,
    float_bits,
    pop_maximum,
)
from anchorscreen.solvers.scan import Combination, bound_correlations, bound_entries
from anchorscreen.solvers.shortlist import LENGTH, Shortlist, gather

NEGLIGIBLE = 1e-13  # an excess this small beside the terms that made it is float64 rounding
EXCLUDED = 1e9  # as a norm: the variable cannot enter
_ROUNDING = 2e-5  # allowed for in a float32 Gram entry, relative to the largest
PREDICTOR_LIMIT = (0.0, 1.0)  # a predictor enters where its correlation is 0 + 1·λ
PREDICTORS, LISTED, ANCHORS = np.arange(3)  # what a scan covers


class Search(NamedTuple):
    norms: np.ndarray
    entry_norms: np.ndarray  # float32, and EXCLUDED where a variable cannot enter
    combination: Combination  # the residual, as rows of the Gram and of its correction
    bounds: np.ndarray  # on each variable's λ of entry
    bound_bits: np.ndarray  # the same memory as integers, whose maximum is quicker to find
    maxima: np.ndarray  # of each block of `bound_bits`
    columns: np.ndarray  # Gram entries of the candidate in hand, and of the best so far
    shortlist: Shortlist

    @classmethod
    def empty(cls, gram: Gram, correction: Correction, capacity: int) -> "Search":
        size, most_rows = len(gram.rounded), capacity + len(correction.terms)
        combination = Combination.empty(gram.rounded, correction.rounded_rows, most_rows)
        bounds = np.empty(size, np.float32)
        return cls(
            norms=correction.norms,
            entry_norms=np.empty(size, np.float32),
            combination=combination,
            bounds=bounds,
            bound_bits=bounds.view(np.int32),
            maxima=np.empty(-(-size // BLOCK), np.int32),
            columns=np.empty((2, capacity)),
            shortlist=Shortlist.empty(combination),
        )


@helper
def scan(
    fit: Regression,
    active: Active,
    search: Search,
    size: int,
    line: tuple[float, float],
    scope: np.int64,
) -> None:
    """Bound the λ of entry of the variables in `scope`, which must stay below the `line`."""
    anchors, combination, norms = scope == ANCHORS, search.combination, search.entry_norms
    count, sizes = _combine(fit, active, combination, size, active.intercept, anchors)
    first, last = (fit.n_predictors, len(norms)) if anchors else (0, fit.n_predictors)
    if scope == LISTED:
        gather(search.shortlist, combination, count, norms)
        combination, norms, last = search.shortlist.combination, search.shortlist.norms, LENGTH
    error = (_ROUNDING * (sizes[0] + abs(line[0])), _ROUNDING * (sizes[1] + abs(line[1])))
    bound_entries(combination, count, norms, line, error, search.bounds, first, last)


@helper
def correlate(
    fit: Regression, active: Active, search: Search, size: int, values: np.ndarray
) -> None:
    """Bound each variable's absolute correlation with the residual of these coefficients."""
    count, sizes = _combine(fit, active, search.combination, size, values, False)
    error = _ROUNDING * sizes[0]
    bound_correlations(search.combination, count, search.entry_norms, error, search.bounds)


@helper
def _combine(
    fit: Regression, active: Active, combination: Combination, size: int, values: np.ndarray,
    without_anchors: bool,
) -> tuple[int, tuple[float, float]]:  # fmt: skip
    """Set the residual of `values − λ·slope`. Returns its count of rows, and both sizes."""
    rows, factors, n_terms = combination.rows, combination.factors, len(fit.terms)
    intercept, slope, own = active.work[0], active.work[1], rows[n_terms:]
    own[0], intercept[0], slope[0], count = fit.response, fit.cross_gain, 0.0, 1
    for k in range(size):
        if not without_anchors or active.variables[k] < fit.n_predictors:
            own[count] = active.variables[k]
            intercept[count], slope[count] = -values[k], active.slope[k]
            intercept[0] += fit.ridge_gain * active.cross[k] * intercept[count]
            slope[0] += fit.ridge_gain * active.cross[k] * slope[count]
            count += 1
    intercept_size = slope_size = 0.0
    for k in range(count):
        factors[0, n_terms + k], factors[1, n_terms + k] = intercept[k], slope[k]
        intercept_size += abs(intercept[k]) * fit.gram.size
        slope_size += abs(slope[k]) * fit.gram.size
    for slot in range(n_terms):
        row, weight = fit.batch.rows[fit.terms[slot]], fit.batch.weights[fit.terms[slot]]
        along_intercept = along_slope = 0.0
        for k in range(count):
            along_intercept += weight * row[own[k]] * intercept[k]
            along_slope += weight * row[own[k]] * slope[k]
        rows[slot], factors[0, slot], factors[1, slot] = ~slot, along_intercept, along_slope
        intercept_size += abs(along_intercept)
        slope_size += abs(along_slope)
    return n_terms + count, (intercept_size, slope_size)


@helper
def next_entry(
    fit: Regression,
    active: Active,
    search: Search,
    size: int,
    limit: tuple[float, float],
    floor: float,
    scope: np.int64,
) -> tuple[int, float, float]:
    """Try variables in float64, highest bound first, until no bound can beat the best.

    Returns the variable or -1, its λ or `floor`, and its norm with the sign that it enters with.
    """
    best, penalty, signed_norm, listed = -1, floor, 0.0, scope == LISTED
    column, maxima = search.columns[0], search.maxima[: 1 if listed else len(search.maxima)]
    bits = search.bound_bits[: LENGTH if listed else len(search.bounds)]
    for block in range(len(maxima)):
        maxima[block] = block_maximum(bits, block)
    while True:
        i = pop_maximum(bits, maxima, float_bits(penalty * (1 - 1e-6)))
        if i < 0:
            return best, penalty, signed_norm
        i = search.shortlist.variables[i] if listed else i
        if search.entry_norms[i] > EXCLUDED / 2:
            continue
        fill_column(fit, active, size, i, column)
        intercept, magnitude = column[size + 1] * fit.cross_gain, abs(column[size + 1])
        for k in range(size):
            intercept -= column[k] * active.intercept[k]
            magnitude += abs(column[k] * active.intercept[k])
        slope, norm = dot(column, active.slope, size), search.norms[i]
        line = limit if i >= fit.n_predictors else PREDICTOR_LIMIT
        for sign in (1.0, -1.0):
            excess, rate = sign * intercept - norm * line[0], norm * line[1] - sign * slope
            if excess <= NEGLIGIBLE * magnitude or rate <= 0:
                continue
            # Among variables that tie, such as copies, the first one enters.
            margin = 0.0 if best < 0 else -1e-12 if i < best else 1e-12
            if excess / rate > penalty * (1 + margin):
                best, penalty, signed_norm = i, excess / rate, sign * norm
                for k in range(size + 2):
                    search.columns[1, k] = column[k]
