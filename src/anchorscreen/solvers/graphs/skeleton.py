"""PC's tests of conditional independence, in the stable form of Colombo and Maathuis 2014.

At order k, a pair is separated if Fisher's z finds it independent given some k neighbours of one
of the two. Neighbours are those at the start of that order, so no order of the variables matters.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from anchorscreen.parallel import thread_map
from anchorscreen.solvers.compiled import float32, helper, int32, kernel
from anchorscreen.spans import spans

ADJACENT = np.iinfo(np.int8).max  # in place of the order at which a pair was separated
_COLLINEAR = float32(1e-5)  # a residual variance this small is the rounding of float32 correlations
_LANES = 128  # conditions that are tried together, before looking whether one has separated
_PADDING = 32  # vectorised loops take this many at once, and any remainder one by one
_ROWS = 128  # variables that a worker takes at a time


class Neighbours(NamedTuple):
    """Those of variable i are `indices[starts[i]:starts[i + 1]]`. The most correlated come first,
    as they are the likeliest to separate a pair.
    """

    starts: np.ndarray
    indices: np.ndarray

    @classmethod
    def of(cls, adjacent: np.ndarray, correlations: np.ndarray) -> "Neighbours":
        rows, columns = np.divmod(np.flatnonzero(adjacent), len(adjacent))
        order = np.argsort(2.0 * rows - np.abs(correlations[rows, columns]))
        return cls(np.searchsorted(rows, np.arange(len(adjacent) + 1)), columns[order])


class Skeleton(NamedTuple):
    neighbours: Neighbours
    into_collider: np.ndarray  # for each neighbour j of i, whether j → i is part of a collider


def find_skeleton(
    correlations: np.ndarray, n_samples: int, alpha: float, most_conditions: int, workers: int = 1
) -> Skeleton:
    """`correlations` are float32, and all zero for a constant."""
    orders = np.arange(min(most_conditions, n_samples - 4) + 1)
    size = len(correlations)
    # The squared partial correlation at which Fisher's z has the p-value α.
    limits = (np.tanh(ndtri(alpha / 2) / np.sqrt(n_samples - 3 - orders)) ** 2).astype(np.float32)
    separated = np.zeros((size, size), np.int8)
    parts = spans(size, _ROWS) if len(orders) else []
    thread_map(
        lambda part: _low_orders(correlations, limits, separated, *_ends(part)), parts, workers
    )
    before = []  # the neighbours at the start of each order from 2 on
    for order in range(2, len(orders)):
        before.append(Neighbours.of(separated == ADJACENT, correlations))
        _separate_all(correlations, before[-1], order, limits[order], separated, workers)

    neighbours = Neighbours.of(separated == ADJACENT, correlations)
    into_collider = np.zeros(len(neighbours.indices), bool)
    for order in range(len(orders)):
        candidates = before[order - 2] if order >= 2 else neighbours
        _mark_colliders(
            correlations, separated, neighbours, candidates, order, limits[order], into_collider
        )
    return Skeleton(neighbours, into_collider)


def _ends(part: slice) -> tuple[int, int]:
    return part.start, part.stop


def _separate_all(
    correlations: np.ndarray,
    neighbours: Neighbours,
    order: int,
    limit: float,
    separated: np.ndarray,
    workers: int,
) -> None:
    def run(part: slice) -> None:
        _high_order(correlations, neighbours, order, limit, separated, *_ends(part))

    thread_map(run, spans(len(separated), _ROWS), workers)


@helper
def _independent(
    pair: tuple[float, float, float], with_i: float, with_j: float, variance: float, limit: float
) -> bool:
    """Given one more variable. `pair` has the variances of i and j so far, and their covariance."""
    left_i, left_j = pair[0] * variance - with_i * with_i, pair[1] * variance - with_j * with_j
    covariance, floor = pair[2] * variance - with_i * with_j, _COLLINEAR * variance
    regular = (left_i > floor) & (left_j > floor) & (variance > _COLLINEAR)
    return regular & (covariance * covariance < limit * left_i * left_j)


@kernel
def _low_orders(
    correlations: np.ndarray, limits: np.ndarray, separated: np.ndarray, first: int, last: int
) -> None:
    """Orders 0 and 1, for j < i. Most genes are neighbours here, so whole rows are scanned."""
    size, one, marginal = len(correlations), float32(1), limits[0]
    limit = limits[min(1, len(limits) - 1)]
    widest = float32(1.001) * np.sqrt(limit)
    for j in range(last):
        for i in range(max(first, j + 1), last):
            pair = (one, one, correlations[j, i])
            if pair[2] * pair[2] < marginal:
                continue
            found = int32(0)
            for start in range(0, size if len(limits) > 1 else 0, _LANES):
                of_i = correlations[i, start : start + _LANES]
                of_j = correlations[j, start : start + _LANES]
                near = int32(0)  # a cheaper test, which every separating condition passes
                for k in range(len(of_i)):
                    near = int32(near + (abs(pair[2] - of_i[k] * of_j[k]) < widest))
                for k in range(len(of_i) if near else 0):
                    a, b = of_i[k], of_j[k]
                    adjacent = (a * a >= marginal) | (b * b >= marginal)
                    found = int32(found + (adjacent & _independent(pair, a, b, one, limit)))
                if found:
                    break
            separated[i, j] = separated[j, i] = 1 if found else ADJACENT


@kernel
def _high_order(
    correlations: np.ndarray,
    neighbours: Neighbours,
    order: int,
    limit: float,
    separated: np.ndarray,
    first: int,
    last: int,
) -> None:
    starts, indices = neighbours
    for i in range(first, last):
        around = indices[starts[i] : starts[i + 1]]
        left = np.array([k for k, j in enumerate(around) if separated[i, j] == ADJACENT])
        among, with_i = _local(correlations, i, around, len(around))
        for k in left[_inseparable(among, with_i, left, len(around), order, limit) :]:
            separated[i, around[k]] = separated[around[k], i] = order


@kernel
def _mark_colliders(
    correlations: np.ndarray,
    separated: np.ndarray,
    neighbours: Neighbours,
    candidates: Neighbours,
    order: int,
    limit: float,
    into_collider: np.ndarray,
) -> None:
    """i → middle ← j, where i and j were separated at this order, by no set that holds `middle`."""
    starts, indices = neighbours
    for middle in range(len(separated)):
        for a in range(starts[middle], starts[middle + 1]):
            for b in range(starts[middle], a):
                i, j = indices[a], indices[b]
                if separated[i, j] != order or (into_collider[a] and into_collider[b]):
                    continue
                between = order == 1 and _independent(
                    (float32(1), float32(1), correlations[i, j]),
                    correlations[middle, i], correlations[middle, j], float32(1), limit,
                )  # fmt: skip
                for end in (i, j):
                    if order > 1 and not between:
                        around = candidates.indices[
                            candidates.starts[end] : candidates.starts[end + 1]
                        ]
                        between = _separates(correlations, i, j, middle, around, order, limit)
                if not between:
                    into_collider[a] = into_collider[b] = True


@helper
def _separates(
    correlations: np.ndarray,
    i: int,
    j: int,
    middle: int,
    around: np.ndarray,
    order: int,
    limit: float,
) -> bool:
    """Whether `middle` does so for i and j, with others from `around`."""
    variables = np.empty(2 + len(around), np.int64)
    variables[0], variables[1] = middle, j
    for k in range(len(around)):
        variables[2 + k] = around[k]
    among, with_i = _local(correlations, i, variables, 2 if order == 2 else len(variables))
    return not _inseparable(among, with_i, np.ones(1, np.int64), 1, order, limit)


@helper
def _local(
    correlations: np.ndarray, i: int, variables: np.ndarray, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Correlations of the first `rows` variables with them all, and of i. The padding is i."""
    padded = np.full(-(-len(variables) // _PADDING) * _PADDING, i, np.uint32)
    for k in range(len(variables)):
        padded[k] = variables[k]
    local = np.empty((rows + 1, len(padded)), np.float32)
    for a in range(rows + 1):
        row, out = correlations[variables[a] if a < rows else i], local[a]
        for k in range(len(padded)):
            out[k] = row[padded[k]]
    return local[:rows], local[rows]


@helper
def _inseparable(
    among: np.ndarray, with_i: np.ndarray, left: np.ndarray, firsts: int, order: int, limit: float
) -> int:
    """Move to the end of `left` those that `order` others separate from i. Returns how many stay.

    A set starts with one of the `firsts` first variables. The search is depth first, so that a
    condition is regressed out once for all the sets that start with it.
    """
    count, remaining = len(with_i), len(left)
    # At each depth, what is left of the variables' covariances with i, and of their variances.
    covariances = np.empty((order, count), np.float32)
    variances = np.empty((order, count), np.float32)
    loadings = np.empty((order, count), np.float32)  # on each condition, given the earlier ones
    own, following = np.empty(order, np.float32), np.empty(order, np.int64)
    with_j = np.empty(count, np.float32)
    for k in range(count):
        covariances[0, k], variances[0, k] = with_i[k], 1
    own[0], following[0], depth = 1, 0, 0
    while depth >= 0 and remaining:
        start = following[depth]
        if depth == order - 1:
            start -= start % _PADDING
            a, variance, b = covariances[depth, start:], variances[depth, start:], with_j[start:]
            for place in range(remaining - 1, -1, -1):
                j, found = left[place], int32(0)
                source = among[j, start:]
                for earlier in range(depth):
                    row, factor = loadings[earlier, start:], loadings[earlier, j]
                    for k in range(len(b)):
                        b[k] = source[k] - factor * row[k]
                    source = b
                pair = (own[depth], variances[depth, j], covariances[depth, j])
                for k in range(len(b)):
                    found = int32(found + _independent(pair, a[k], source[k], variance[k], limit))
                if found:
                    remaining -= 1
                    left[place], left[remaining] = left[remaining], j
        if depth == order - 1 or start >= (len(among) if depth else firsts):
            depth -= 1
            continue
        following[depth] = following[depth + 1] = start + 1
        if variances[depth, start] <= _COLLINEAR:
            continue
        scale = float32(1) / np.sqrt(variances[depth, start])
        of_i = covariances[depth, start] * scale
        own[depth + 1], loading, source = own[depth] - of_i * of_i, loadings[depth], among[start]
        for k in range(count):
            loading[k] = source[k] * scale
        for earlier in range(depth):
            row, factor = loadings[earlier], loadings[earlier, start] * scale
            for k in range(count):
                loading[k] -= factor * row[k]
        for k in range(count):
            covariances[depth + 1, k] = covariances[depth, k] - of_i * loading[k]
        for k in range(count):
            variances[depth + 1, k] = variances[depth, k] - loading[k] * loading[k]
        depth += 1
    return remaining
