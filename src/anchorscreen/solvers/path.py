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
    CLOSED,
    LISTED,
    NEGLIGIBLE,
    PREDICTOR_LIMIT,
    PREDICTORS,
    STRENGTHS,
    Search,
    next_entry,
    scan,
)
from anchorscreen.solvers.gram import BLOCK, Batch, Gram, entry, most_terms, select_response
from anchorscreen.solvers.scan import GROUP, Combination
from anchorscreen.solvers.shortlist import (
    KINKS,
    LENGTH,
    Shortlist,
    enlist,
    is_proven,
    largest_reach,
    record,
    strongest_unlisted,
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
    _trace_all(gram, batch, squares, typed, bool(shortlists), paths)
    return paths


@kernel
def _trace_all(
    gram: Gram, batch: Batch, squares: np.ndarray, problem: Problem, shortlists: bool, paths: Paths
) -> None:
    size, room, rank = len(squares), paths.variables.shape[1] + 2, most_terms(batch)
    slots = room + rank + GROUP
    integers = np.empty((6, max(slots, LENGTH + 1)), np.int64)
    vectors = np.empty((12 + KINKS, room), np.float64)
    factor = np.empty((room, room), np.float64)
    wide = np.empty((2, size), np.float64)
    long = np.empty((5 + rank, size), np.float32)
    factors = np.empty((2, slots), np.float32)
    listed = np.empty((1 + slots, LENGTH), np.float32)
    maxima = np.empty((1, (size + BLOCK - 1) // BLOCK), np.float32)[0].view(np.int32)
    active = Active(
        integers[0], vectors[0], vectors[1], vectors[6], vectors[2], vectors[3],
        factor, vectors[4:6],
    )  # fmt: skip
    norms, open_norms, bounds, partial, rounded_rows = (
        wide[0],
        long[0],
        long[1],
        long[2:4],
        long[5:],
    )
    shortlist = Shortlist(
        integers[3], Combination(listed[1:], rounded_rows, integers[4], factors, partial),
        integers[5, :slots], listed[0], vectors[11:], vectors[9:11],
    )  # fmt: skip
    search = Search(
        norms, open_norms, Combination(gram.rounded, rounded_rows, integers[1], factors, partial),
        bounds, bounds.view(np.int32), maxima, vectors[7:9], shortlist,
    )  # fmt: skip
    for i in range(size):
        partial[0, i] = partial[1, i] = 0

    reach, fresh = 0.0, long[4]
    for position in range(len(batch.responses)):
        count, changed = select_response(batch, position, squares, integers[2], rounded_rows, norms)
        j, terms = batch.responses[position], integers[2, :count]
        if changed and shortlists:
            reach = largest_reach(batch, terms, squares, gram.size, norms, wide[1])
        for i in range(size if changed else 0):
            fresh[i] = norms[i] if norms[i] > 0 else CLOSED
        if norms[j] == 0:
            continue
        for i in range(size):
            open_norms[i] = fresh[i]
        open_norms[j] = CLOSED
        own = entry(gram, batch, terms, j, j)
        ridge_gain = 1 / (problem.ridge - own) if problem.ridge > 0 else 0.0
        fit = Regression(
            gram, batch, terms, j, problem.n_predictors, problem.gain, ridge_gain,
            1 + ridge_gain * own,
        )  # fmt: skip
        last = problem.alpha * norms[j]
        count, converged = _trace(fit, active, search, last, problem.most_active, reach)
        paths.converged[position] = converged
        for k in range(count):
            value = active.values[k]
            if abs(value) > NEGLIGIBLE * abs(active.level[k]):
                i = active.variables[k]
                paths.variables[position, k] = i
                paths.coefficients[position, k] = value
                paths.standardised[position, k] = value * norms[i] / norms[j]


@helper
def _open_anchors(fit: Regression, active: Active, search: Search, size: int) -> int:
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
    search.open_norms[anchor] = CLOSED
    add(fit, active, size, anchor, signed_norm, search.columns[1])
    active.values[0] = active.cross[0] / active.factor[0, 0]
    return 1


@helper
def _trace(
    fit: Regression, active: Active, search: Search, last: float, most: int, reach: float
) -> tuple[int, bool]:
    """Returns the active set's size, and False if the path went in circles."""
    has_anchors, shortlist = fit.n_predictors < len(search.norms), search.shortlist
    penalty, size = np.inf, int64(0)
    if has_anchors:
        size = _open_anchors(fit, active, search, size)
    n_anchors = size
    # The stretch in hand: its kinks so far, and its start. After a failed one, steps scan all.
    kinks, first_size, unlisted, full_steps, surveyed = int64(0), size, 0.0, 0, False
    for _ in range(100 * len(active.level)):
        solve_line(fit, active, size, penalty)
        listed = reach > 0 and full_steps <= 0 and size < LENGTH // 4
        full_steps -= 1
        if (listed := listed or kinks > 0) and kinks == 0:
            unlisted = _open_stretch(fit, active, search, size, penalty, surveyed)
            first_size, listed = size, unlisted < np.inf
        limit = anchor_limit(fit, active, size)
        leaving, drop = next_drop(fit, active, size)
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

        surveyed = False
        if listed:
            kinks += 1
            record(shortlist, kinks, penalty, active.values, size)
        if listed and (done or entering < 0 or kinks == KINKS):
            surveyed = _stretch_holds(fit, active, search, size, kinks, unlisted, reach)
            full_steps, kinks = 0 if surveyed else kinks, 0
            if not surveyed:
                size, penalty = first_size, _rewind(active, search, size, first_size)
                continue

        if done:
            return size, True
        if entering >= 0:
            search.open_norms[entering] = CLOSED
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
def _open_stretch(
    fit: Regression, active: Active, search: Search, size: int, penalty: float, surveyed: bool
) -> float:
    """Draw up a shortlist. Returns a bound on the strength of the variables left off it."""
    if not surveyed:
        scan(fit, active, search, size, PREDICTOR_LIMIT, STRENGTHS)
    record(search.shortlist, int64(0), penalty, active.values, size)
    return enlist(search.shortlist, search.bound_bits, active.variables[:size], fit.response)


@helper
def _stretch_holds(
    fit: Regression, active: Active, search: Search, size: int, kinks: int, unlisted: float,
    reach: float,
) -> bool:  # fmt: skip
    scan(fit, active, search, size, PREDICTOR_LIMIT, STRENGTHS)
    ends = (unlisted, strongest_unlisted(search.shortlist, search.bounds, search.bound_bits))
    return is_proven(search.shortlist, kinks, active.factor, size, ends, reach)


@helper
def _rewind(active: Active, search: Search, size: int, first_size: int) -> float:
    """Go back to the start of the stretch, and return its λ."""
    for slot in range(size - 1, first_size - 1, -1):
        _release(active, search, slot + 1, slot)
    start = search.shortlist.kinks[0]
    for k in range(first_size):
        active.values[k] = start[1 + k]
    return start[0]


@helper
def _release(active: Active, search: Search, size: int, slot: int) -> None:
    search.open_norms[active.variables[slot]] = search.norms[active.variables[slot]]
    remove(active, size, slot)
