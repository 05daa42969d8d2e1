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
from anchorscreen.solvers.compiled import borrowed, helper, int64, kernel
from anchorscreen.solvers.entering import (
    ANCHORS,
    EXCLUDED,
    LISTED,
    NEGLIGIBLE,
    PREDICTOR_LIMIT,
    PREDICTORS,
    Search,
    correlate,
    next_entry,
    scan,
)
from anchorscreen.solvers.gram import Batch, Correction, Gram, entry, select_response
from anchorscreen.solvers.segment import (
    KNOTS,
    Segment,
    largest_norm_ratio,
    proven_knots,
    record_knot,
    rewind,
)
from anchorscreen.solvers.shortlist import draw_shortlist

SHORTLIST_FROM = 1500  # variables; with fewer, scanning them all is as quick
_FULL_STEPS = 4  # that scan all variables, after a shortlist was of no use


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


class _Work(NamedTuple):
    gram: Gram
    batch: Batch
    correction: Correction
    active: Active
    search: Search
    segment: Segment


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
    search = Search.empty(gram, correction, capacity)
    work = _Work(gram, batch, correction, Active.empty(capacity), search, Segment.empty(capacity))
    _trace_all(work, squares, typed, bool(shortlists), paths)
    return paths


@kernel
def _trace_all(
    work: _Work, squares: np.ndarray, problem: Problem, shortlists: bool, paths: Paths
) -> None:
    gram, batch, correction, active, search, segment = borrowed(work)
    size, norms, entry_norms, norm_ratio = len(squares), search.norms, search.entry_norms, 0.0
    initial_norms, corrected_diagonal = np.empty_like(entry_norms), np.empty_like(norms)
    for position in range(len(batch.responses)):
        count, changed = select_response(batch, position, position - 1, squares, correction)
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
        last, most = problem.alpha * norms[j], problem.most_active
        count, converged = _trace(fit, active, search, segment, last, most, norm_ratio)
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
    fit: Regression, active: Active, search: Search, segment: Segment, last: float, most: int,
    norm_ratio: float,
) -> tuple[int, bool]:  # fmt: skip
    """Returns the active set's size, and False if the path went in circles."""
    has_anchors = fit.n_predictors < len(search.norms)
    penalty, size, entering = np.inf, int64(0), int64(-1)
    if has_anchors:
        size = _first_anchor(fit, active, search, size)
    n_anchors = size
    # Of the segment in hand: its knots so far, and whether its start has been scanned already.
    knots, scanned, full_steps = int64(0), False, 0
    for _ in range(100 * len(active.intercept)):
        solve_line(fit, active, size, penalty)
        listed, full_steps = norm_ratio > 0 and full_steps <= 0, full_steps - 1
        if listed and knots == 0:
            if not scanned:
                correlate(fit, active, search, size, active.values)
            record_knot(segment, knots, penalty, entering, active.values, size)
            segment.unlisted[0] = draw_shortlist(search.shortlist, search.bound_bits, fit.response)
            listed = segment.unlisted[0] < np.inf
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
            record_knot(segment, knots, penalty, entering, active.values, size)
        if listed and (done or entering < 0 or knots == KNOTS):
            proven, scanned = proven_knots(fit, active, search, segment, size, knots, norm_ratio)
            if proven < knots:
                size = rewind(active, search, segment, size, proven, knots)
                penalty, entering = segment.penalties[proven], segment.entering[proven]
                knots, full_steps = 0, _FULL_STEPS if proven < 2 else 0
                continue
            knots = 0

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
            variable = active.variables[leaving]
            n_anchors -= variable >= fit.n_predictors
            search.bounds[variable], search.entry_norms[variable] = penalty, search.norms[variable]
            remove(active, size, leaving)
            size -= 1
    return size, False
