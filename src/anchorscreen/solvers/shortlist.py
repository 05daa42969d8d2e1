"""The variables that correlate most with the residual, on which a lasso path runs for a while."""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import helper, int32, int64
from anchorscreen.solvers.gram import BLOCK, largest
from anchorscreen.solvers.scan import Combination, whole_row

LENGTH = 96
_LOWEST, _HIGHEST = 0x38000000, 0x44000000  # the bits of the float32 3e-5 and 512


class Shortlist(NamedTuple):
    variables: np.ndarray  # LENGTH of them, padded with one that cannot enter
    combination: Combination  # over the listed variables only
    sources: np.ndarray  # which row each row of that combination was gathered from
    norms: np.ndarray  # of the listed variables, as in the search
    lanes: np.ndarray  # lane k holds the largest correlation of the variables k, k + BLOCK, …
    leading_lanes: np.ndarray

    @classmethod
    def empty(cls, whole: Combination) -> "Shortlist":
        gathered = np.empty((len(whole.rows), LENGTH), np.float32)
        return cls(
            variables=np.empty(LENGTH + 1, np.int64),  # listing writes one past its end
            combination=whole._replace(gram=gathered, rows=np.empty_like(whole.rows)),
            sources=np.empty_like(whole.rows),
            norms=np.empty(LENGTH, np.float32),
            lanes=np.empty(BLOCK, np.int32),
            leading_lanes=np.empty(BLOCK + 1, np.int64),
        )


@helper
def draw_shortlist(shortlist: Shortlist, bits: np.ndarray, padding: int) -> float:
    """List the most correlated variables. Returns a bound for the others, or else infinity.

    `bits` are the correlations seen as integers. One vectorised pass finds each lane's largest,
    and only the leading lanes are then searched.
    """
    lanes, leading, listed = shortlist.lanes, shortlist.leading_lanes, shortlist.variables
    for k in range(BLOCK):
        lanes[k] = 0
    for start in range(0, len(bits), BLOCK):
        part = bits[start : start + BLOCK]
        for k in range(len(part)):
            lanes[k] = max(lanes[k], part[k])
    room = LENGTH * 3 // 4  # as some lanes hold several
    while room:
        floor, n_leading, count = _threshold(lanes, room), 0, 0
        for k in range(BLOCK):
            leading[np.uint64(n_leading)] = k
            n_leading += lanes[k] > floor
        for start in range(0, len(bits), BLOCK):
            for k in range(n_leading):
                i = np.uint64(start + leading[k])
                listed[np.uint64(min(count, LENGTH))] = i
                count += int64(i < np.uint64(len(bits)) and bits[i] > floor)
        if count <= LENGTH:
            for k in range(count, LENGTH):
                listed[k] = padding
            for slot in range(len(shortlist.sources)):
                shortlist.sources[slot] = len(bits)
            return int32(floor).view(np.float32)
        room = room * 3 // 4
    return np.inf


@helper
def _threshold(bits: np.ndarray, room: int) -> int:
    """One that nearly `room` of the entries pass, by bisection."""
    low, high = int32(_LOWEST), int32(_HIGHEST)
    while high - low > 1:
        middle, count = int32(low + (high - low) // 2), int32(0)
        for i in range(len(bits)):
            count = int32(count + (bits[i] > middle))
        low, high = (middle, high) if count > room else (low, middle)
        if room * 7 // 8 <= count <= room:
            break
    return high


@helper
def gather(shortlist: Shortlist, whole: Combination, count: int, norms: np.ndarray) -> None:
    """Make the shortlist's combination that of `whole`, fetching only the rows that are new."""
    listed, part = shortlist.variables, shortlist.combination
    for slot in range(count):
        part.rows[slot] = slot
        if shortlist.sources[slot] != whole.rows[slot]:
            shortlist.sources[slot], row = whole.rows[slot], whole_row(whole, slot)
            for k in range(LENGTH):
                part.gram[slot, k] = row[np.uint64(listed[k])]
    for k in range(LENGTH):
        shortlist.norms[k] = norms[np.uint64(listed[k])]


@helper
def largest_unlisted(shortlist: Shortlist, correlations: np.ndarray, bits: np.ndarray) -> float:
    """`bits` is `correlations` seen as integers."""
    listed, saved = shortlist.variables, shortlist.norms
    for k in range(LENGTH):
        saved[k] = correlations[listed[k]]
    for k in range(LENGTH):
        correlations[listed[k]] = 0
    best = largest(bits)
    for k in range(LENGTH):
        correlations[listed[k]] = saved[k]
    return int32(best).view(np.float32)
