"""Following a segment of a lasso path on a shortlist, and proving that nothing was missed.

A variable enters where its absolute correlation with the residual, |xᵀr| / norm, reaches λ. That is
convex in β. So for any t in [0, 1], an unlisted variable at a knot β of a segment from β₀ to β₁ has
a correlation of at most

    (1 − t) · (largest unlisted at β₀) + t · (largest unlisted at β₁)
        + norm_ratio · ‖X(β − (1 − t)β₀ − tβ₁)‖,

where norm_ratio bounds ‖x‖ / norm. If that is below λ at every knot, the segment is the true path.
"""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import float32, helper, int32
from anchorscreen.solvers.gram import BLOCK, Batch, dot
from anchorscreen.solvers.scan import Combination
from anchorscreen.solvers.symmetric import whiten

LENGTH = BLOCK
KNOTS = 9  # in one segment: a whole path to the default of 8 predictors
_LOWEST, _HIGHEST = 0x38000000, 0x44000000  # the bits of the float32 3e-5 and 512


class Shortlist(NamedTuple):
    variables: np.ndarray  # LENGTH of them, padded with one that cannot enter
    combination: Combination  # over the listed variables only
    sources: np.ndarray  # which row each row of that combination was gathered from
    norms: np.ndarray  # of the listed variables, as in the search
    knots: np.ndarray  # λ and then β, at the segment's start and at each knot
    moves: np.ndarray  # Xβ's change from the start, to the end and to the knot in hand

    @classmethod
    def empty(cls, whole: Combination, capacity: int) -> "Shortlist":
        gathered = np.empty((len(whole.rows), LENGTH), np.float32)
        return cls(
            variables=np.empty(LENGTH + 1, np.int64),  # listing writes one past its end
            combination=whole._replace(gram=gathered, rows=np.empty_like(whole.rows)),
            sources=np.empty_like(whole.rows),
            norms=np.empty(LENGTH, np.float32),
            knots=np.empty((1 + KNOTS, capacity)),
            moves=np.empty((2, capacity)),
        )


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
def _count_above(bits: np.ndarray, floor: int) -> int:
    count = int32(0)
    for i in range(len(bits)):
        count = int32(count + (bits[i] > floor))
    return count


@helper
def draw_shortlist(
    shortlist: Shortlist, bits: np.ndarray, active: np.ndarray, padding: int
) -> float:
    """List the `active` and the most correlated variables. Returns a bound for the others."""
    room = LENGTH - len(active)
    low, high = int32(_LOWEST), int32(_HIGHEST)
    while high - low > 1:
        middle = int32(low + (high - low) // 2)
        count = _count_above(bits, middle)
        low, high = (middle, high) if count > room else (low, middle)
        if room * 2 // 3 <= count <= room:
            break
    if _count_above(bits, high) > room:
        return np.inf
    listed, count = shortlist.variables, 0
    for i in range(len(bits)):
        listed[np.uint64(count)] = i
        count += bits[i] > high
    for k in range(count, LENGTH):
        listed[k] = active[k - count] if k - count < len(active) else padding
    for slot in range(len(shortlist.sources)):
        shortlist.sources[slot] = len(bits)
    return int32(high).view(np.float32)


@helper
def gather(shortlist: Shortlist, whole: Combination, count: int, norms: np.ndarray) -> None:
    """Make the shortlist's combination that of `whole`, fetching only the rows that are new."""
    listed, part = shortlist.variables, shortlist.combination
    for slot in range(count):
        index = whole.rows[slot]
        part.rows[slot] = slot
        if shortlist.sources[slot] != index:
            shortlist.sources[slot] = index
            row = whole.gram[index] if index >= 0 else whole.corrections[~index]
            for k in range(LENGTH):
                part.gram[slot, k] = row[np.uint64(listed[k])]
    for k in range(LENGTH):
        shortlist.norms[k] = norms[np.uint64(listed[k])]


@helper
def largest_unlisted(shortlist: Shortlist, correlations: np.ndarray, bits: np.ndarray) -> float:
    """`bits` is `correlations` seen as integers."""
    listed, saved, best = shortlist.variables, shortlist.norms, int32(0)
    for k in range(LENGTH):
        saved[k] = correlations[listed[k]]
    for k in range(LENGTH):
        correlations[listed[k]] = 0
    for i in range(len(bits)):
        best = max(best, bits[i])
    for k in range(LENGTH):
        correlations[listed[k]] = saved[k]
    return int32(best).view(np.float32)


@helper
def record_knot(
    shortlist: Shortlist, knot: int, penalty: float, values: np.ndarray, size: int
) -> None:
    row = shortlist.knots[knot]
    row[0] = penalty
    for k in range(min(size + KNOTS, len(row) - 1)):
        row[1 + k] = values[k] if k < size else 0.0


@helper
def is_proven(
    shortlist: Shortlist, last: int, factor: np.ndarray, size: int, ends: tuple[float, float],
    norm_ratio: float,
) -> bool:  # fmt: skip
    """`factor` is that of the active set's Gram, which only grew during the segment."""
    knots, whole, part = shortlist.knots, shortlist.moves[0], shortlist.moves[1]
    for knot in range(last, 0, -1):
        for k in range(size):
            part[k] = knots[knot, 1 + k] - knots[0, 1 + k]
        whiten(factor, size, part)
        for k in range(size if knot == last else 0):
            whole[k] = part[k]
        part_part, part_whole = dot(part, part, size), dot(part, whole, size)
        whole_whole = dot(whole, whole, size)
        bound = np.inf
        for step in range(17):
            t = step / 16
            distance = np.sqrt(abs(part_part - 2 * t * part_whole + t * t * whole_whole))
            bound = min(bound, (1 - t) * ends[0] + t * ends[1] + norm_ratio * distance)
        if not bound < knots[knot, 0]:
            return False
    return True
