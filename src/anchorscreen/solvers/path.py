"""The one lasso solver: an exact homotopy over a shared Gram plus a low-rank correction.

For a response j it follows, as λ falls,

    ½‖r‖² + ½ gain · max_k (a_kᵀr / norm_k)² + λ Σ norm_i |β_i|,    r = x_j − Xβ.

The anchors a_k, if any, are the Gram's variables from `n_predictors` on. An anchor that attains
the maximum joins the active set like a predictor, with minus its multiplier as the coefficient.
"""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.active import (
    Active,
    Regression,
    add,
    advance,
    anchor_limit,
    fill_column,
    next_drop,
    remove,
    solve_line,
)
from anchorscreen.solvers.compiled import helper, int64, kernel
from anchorscreen.solvers.entering import (
    ANCHORS,
    CORRELATIONS,
    EXCLUDED,
    LISTED,
    NEGLIGIBLE,
    PREDICTOR_LIMIT,
    PREDICTORS,
    Search,
    next_entry,
    scan,
)
from anchorscreen.solvers.gram import Batch, Correction, Gram, entry, select_response
from anchorscreen.solvers.shortlist import (
    KNOTS,
    LENGTH,
    draw_shortlist,
    is_proven,
    largest_norm_ratio,
    largest_unlisted,
    record_knot,
)

SHORTLIST_FROM = 6 * LENGTH  # variables; with fewer, scanning them all is as quick


class Problem(NamedTuple):
    """Stop at λ = alpha · norm_j, or before more than `most_active` predictors are active.

    A positive `ridge` says that the Gram is Lava's, with the response still inside its kernel.
    `weighted` says that the norms are weights of the penalty, unrelated to the Gram's diagonal.
    """

    n_predictors: int
    most_active: int
    alpha: float = 0.0
    gain: float = 0.0
    ridge: float = 0.0
    weighted: bool = False


class Paths(NamedTuple):
    """The end of each response's path, one row a response, padded with variable -1."""

    variables: np.ndarray
    coefficients: np.ndarray
    standardised: np.ndarray
    converged: np.ndarray


def trace_paths(gram: Gram, batch: Batch, squares: np.ndarray, problem: Problem) -> Paths:
    """Solve for each response of the batch. `squares` are the squared norms, before the batch."""
    n_predictors, most, alpha, gain, ridge, weighted = problem
    most, n_anchors = min(most, n_predictors), len(squares) - n_predictors
    shape = (len(batch.responses), most + min(most + 1, n_anchors))
    paths = Paths(np.full(shape, -1), np.zeros(shape), np.zeros(shape), np.ones(shape[0], bool))
    typed = Problem(int(n_predictors), int(most), float(alpha), float(gain), float(ridge))
    shortlists = n_predictors >= SHORTLIST_FROM and not n_anchors and not weighted
    capacity = shape[1] + 2  # a Gram column also holds the entering variable and the response
    correction = Correction.empty(batch)
    active, search = Active.empty(capacity), Search.empty(gram, correction, capacity)
    _trace_all(gram, batch, squares, typed, bool(shortlists), correction, active, search, paths)
    return paths


@kernel
def _trace_all(
    gram: Gram,
    batch: Batch,
    squares: np.ndarray,
    problem: Problem,
    shortlists: bool,
    correction: Correction,
    active: Active,
    search: Search,
    paths: Paths,
) -> None:
    size, norms, entry_norms, norm_ratio = len(squares), search.norms, search.entry_norms, 0.0
    initial_norms, corrected_diagonal = np.empty_like(entry_norms), np.empty_like(norms)
    for position in range(len(batch.responses)):
        count, changed = select_response(batch, position, squares, correction)
        j, terms = batch.responses[position], correction.terms[:count]
        if changed and shortlists:
            norm_ratio = largest_norm_ratio(
                batch, terms, squares, gram.size, norms, corrected_diagonal
            )
        for i in range(size if changed else 0):
            initial_norms[i] = norms[i] if norms[i] > 0 else EXCLUDED
        if norms[j] == 0:
            continue
        for i in range(size):
            entry_norms[i] = initial_norms[i]
        entry_norms[j] = EXCLUDED
        own = entry(gram, batch, terms, j, j)
        ridge_gain = 1 / (problem.ridge - own) if problem.ridge > 0 else 0.0
        fit = Regression(
            gram, batch, terms, j, problem.n_predictors, problem.gain, ridge_gain,
            1 + ridge_gain * own,
        )  # fmt: skip
        last = problem.alpha * norms[j]
        count, converged = _trace(fit, active, search, last, problem.most_active, norm_ratio)
        paths.converged[position] = converged
        for k in range(count):
            i, value = active.variables[k], active.values[k]
            unit = 1.0 if i < problem.n_predictors else 0.0  # predictors are standardised
            if abs(value) > NEGLIGIBLE * max(abs(active.intercept[k]), unit):
                paths.variables[position, k] = i
                paths.coefficients[position, k] = value
                paths.standardised[position, k] = value * norms[i] / norms[j]


@helper
def _first_anchor(fit: Regression, active: Active, search: Search, size: int) -> int:
    """Activate the anchor that holds the maximum at β = 0. Returns how many are now active."""
    for i in range(fit.n_predictors):
        search.bounds[i] = 0
    scan(fit, active, search, size, PREDICTOR_LIMIT, ANCHORS)
    anchor, _, signed_norm = next_entry(fit, active, search, size, PREDICTOR_LIMIT, 0.0, ANCHORS)
    for i in range(fit.n_predictors, len(search.norms)):
        if anchor < 0 and search.norms[i] > 0:  # all are orthogonal to the response: any will do
            anchor, signed_norm = i, search.norms[i]
            fill_column(fit, active, size, anchor, search.columns[1])
    if anchor < 0:
        return 0
    search.entry_norms[anchor] = EXCLUDED
    add(fit, active, size, anchor, signed_norm, search.columns[1])
    active.values[0] = active.cross[0] / active.factor[0, 0]
    return 1


@helper
def _trace(
    fit: Regression, active: Active, search: Search, last: float, most: int, norm_ratio: float
) -> tuple[int, bool]:
    """Returns the active set's size, and False if the path went in circles."""
    has_anchors, shortlist = fit.n_predictors < len(search.norms), search.shortlist
    penalty, size, entering = np.inf, int64(0), int64(-1)
    if has_anchors:
        size = _first_anchor(fit, active, search, size)
    n_anchors = size
    # The segment in hand: its knots so far, and its start. After an unproven one, steps scan all.
    knots, first_size, unlisted, full_steps, scanned = int64(0), size, 0.0, 0, False
    for _ in range(100 * len(active.intercept)):
        solve_line(fit, active, size, penalty)
        listed = norm_ratio > 0 and full_steps <= 0 and size < LENGTH // 4
        full_steps -= 1
        if (listed := listed or knots > 0) and knots == 0:
            unlisted = _start_segment(fit, active, search, size, penalty, scanned)
            first_size, listed = size, unlisted < np.inf
        limit = anchor_limit(fit, active, size)
        leaving, drop = next_drop(fit, active, size, entering)
        scope = LISTED if listed else PREDICTORS
        scan(fit, active, search, size, PREDICTOR_LIMIT, scope)
        if has_anchors:
            scan(fit, active, search, size, limit, ANCHORS)
        entering, event, signed_norm = next_entry(
            fit, active, search, size, limit, max(last, drop), scope
        )
        penalty = min(penalty, event)
        advance(active, size, penalty)
        full = entering < fit.n_predictors and size - n_anchors == most
        done = full if entering >= 0 else drop <= last

        scanned = False
        if listed:
            knots += 1
            record_knot(shortlist, knots, penalty, active.values, size)
        if listed and (done or entering < 0 or knots == KNOTS):
            scanned = _segment_is_exact(fit, active, search, size, knots, unlisted, norm_ratio)
            full_steps, knots = 0 if scanned else knots, 0
            if not scanned:
                size, penalty = first_size, _rewind(active, search, size, first_size)
                entering = -1
                continue

        if done:
            return size, True
        if entering >= 0:
            search.entry_norms[entering] = EXCLUDED
            if add(fit, active, size, entering, signed_norm, search.columns[1]):
                size += 1
                n_anchors += entering >= fit.n_predictors
        elif active.variables[leaving] >= fit.n_predictors and n_anchors == 1:
            active.signed_norms[leaving] *= -1  # the only anchor's residual passes through zero
        else:
            n_anchors -= active.variables[leaving] >= fit.n_predictors
            search.bounds[active.variables[leaving]] = penalty
            _release(active, search, size, leaving)
            size -= 1
    return size, False


@helper
def _start_segment(
    fit: Regression, active: Active, search: Search, size: int, penalty: float, scanned: bool
) -> float:
    """Draw up a shortlist. Returns a bound on the correlation of the variables left off it."""
    if not scanned:
        scan(fit, active, search, size, PREDICTOR_LIMIT, CORRELATIONS)
    record_knot(search.shortlist, int64(0), penalty, active.values, size)
    return draw_shortlist(
        search.shortlist, search.bound_bits, active.variables[:size], fit.response
    )


@helper
def _segment_is_exact(
    fit: Regression, active: Active, search: Search, size: int, knots: int, unlisted: float,
    norm_ratio: float,
) -> bool:  # fmt: skip
    scan(fit, active, search, size, PREDICTOR_LIMIT, CORRELATIONS)
    ends = (unlisted, largest_unlisted(search.shortlist, search.bounds, search.bound_bits))
    return is_proven(search.shortlist, knots, active.factor, size, ends, norm_ratio)


@helper
def _rewind(active: Active, search: Search, size: int, first_size: int) -> float:
    """Go back to the start of the segment, and return its λ."""
    for slot in range(size - 1, first_size - 1, -1):
        _release(active, search, slot + 1, slot)
    start = search.shortlist.knots[0]
    for k in range(first_size):
        active.values[k] = start[1 + k]
    return start[0]


@helper
def _release(active: Active, search: Search, size: int, slot: int) -> None:
    search.entry_norms[active.variables[slot]] = search.norms[active.variables[slot]]
    remove(active, size, slot)
