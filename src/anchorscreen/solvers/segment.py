"""A stretch of a lasso path that ran on a shortlist, and the proof that it missed nothing.

A variable enters where its absolute correlation with the residual, |xᵀr| / norm, reaches λ. That is
convex in β. So for any t in [0, 1], an unlisted variable at a knot β between the knots β₀ and β₁
has a correlation of at most

    (1 − t) · (largest unlisted at β₀) + t · (largest unlisted at β₁)
        + norm_ratio · ‖X(β − (1 − t)β₀ − tβ₁)‖,

where norm_ratio bounds ‖x‖ / norm. Where that is not below λ, the knot is scanned itself.
"""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.active import Active, Regression
from anchorscreen.solvers.compiled import float32, helper, int32
from anchorscreen.solvers.entering import Search, correlate
from anchorscreen.solvers.gram import Batch
from anchorscreen.solvers.shortlist import largest_unlisted
from anchorscreen.solvers.symmetric import whiten

KNOTS = 9  # in one segment: a whole path to the default of 8 predictors


class Segment(NamedTuple):
    """A row for its start, and one for each knot. In between, the active set only grows."""

    penalties: np.ndarray
    entering: np.ndarray  # the variable, or -1
    values: np.ndarray
    unlisted: np.ndarray  # bounds the other variables' correlations, where they were scanned
    moves: np.ndarray  # Xβ's change from the start, in an orthonormal basis

    @classmethod
    def empty(cls, capacity: int) -> "Segment":
        penalties, unlisted = np.empty((2, 1 + KNOTS))
        values, moves = np.empty((2, 1 + KNOTS, capacity))
        return cls(penalties, np.empty(1 + KNOTS, np.int64), values, unlisted, moves)


@helper
def largest_norm_ratio(
    batch: Batch, terms: np.ndarray, squares: np.ndarray, size: float, norms: np.ndarray,
    out: np.ndarray,
) -> float:  # fmt: skip
    """Needs the uncorrected Gram's diagonal to be at most `size` times `squares`."""
    for i in range(len(out)):
        out[i] = size * squares[i]
    for term in terms:
        row, weight = batch.rows[term], batch.weights[term]
        for i in range(len(out)):
            out[i] += weight * row[i] * row[i]
    largest = int32(0)
    for i in range(len(out)):
        ratio = float32(out[i] / (norms[i] * norms[i]) if norms[i] > 0 else 0.0)
        largest = max(largest, ratio.view(np.int32))
    return 1.001 * np.sqrt(max(int32(largest).view(np.float32), 1.0))


@helper
def record_knot(
    segment: Segment, knot: int, penalty: float, entering: int, values: np.ndarray, size: int
) -> None:
    segment.penalties[knot], segment.entering[knot], row = penalty, entering, segment.values[knot]
    for k in range(min(size + KNOTS, len(row))):
        row[k] = values[k] if k < size else 0.0


@helper
def proven_knots(
    fit: Regression, active: Active, search: Search, segment: Segment, size: int, last: int,
    norm_ratio: float,
) -> tuple[int, bool]:  # fmt: skip
    """How many knots are on the true path, and whether the search's bounds are now the last's."""
    for knot in range(last + 1):
        for k in range(size):
            segment.moves[knot, k] = segment.values[knot, k] - segment.values[0, k]
        whiten(active.factor, size, segment.moves[knot])
    before = 0  # the latest knot that was scanned, but for the last
    for turn in range(last):
        knot = turn if turn else last
        if turn and _bound(segment, before, knot, last, size, norm_ratio) < segment.penalties[knot]:
            continue
        correlate(fit, active, search, size, segment.values[knot])
        segment.unlisted[knot] = largest_unlisted(
            search.shortlist, search.bounds, search.bound_bits
        )
        if turn and not segment.unlisted[knot] < segment.penalties[knot]:
            return knot - 1, False
        before = turn
    if segment.unlisted[last] < segment.penalties[last]:
        return last, before == 0
    return last - 1, False


@helper
def _bound(
    segment: Segment, before: int, knot: int, last: int, size: int, norm_ratio: float
) -> float:
    moves, part_part, part_whole, whole_whole = segment.moves, 0.0, 0.0, 0.0
    for k in range(size):
        part, whole = moves[knot, k] - moves[before, k], moves[last, k] - moves[before, k]
        part_part, part_whole = part_part + part * part, part_whole + part * whole
        whole_whole += whole * whole
    bound, start, end = np.inf, segment.unlisted[before], segment.unlisted[last]
    for step in range(17):
        t = step / 16
        distance = np.sqrt(abs(part_part - 2 * t * part_whole + t * t * whole_whole))
        bound = min(bound, (1 - t) * start + t * end + norm_ratio * distance)
    return bound


@helper
def rewind(
    active: Active, search: Search, segment: Segment, size: int, knot: int, last: int
) -> int:
    """Undo the entries after `knot`, of which the last was never made. Returns the active size."""
    for later in range(last - 1, knot, -1):
        variable = segment.entering[later]
        search.entry_norms[variable] = search.norms[variable]
        if size and active.variables[size - 1] == variable:  # or else it was collinear with others
            size -= 1
    for k in range(size):
        active.values[k] = segment.values[knot, k]
    return size
