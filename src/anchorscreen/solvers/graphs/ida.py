"""Local IDA (Maathuis, Kalisch and Bühlmann 2009): a lower bound on each total effect.

A cause's effect is its slope in a regression that also holds its parents. Where the graph leaves
the parents open, each possible set gives one effect, and the smallest in size is the bound.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from anchorscreen.parallel import thread_map
from anchorscreen.solvers.compiled import float32, kernel
from anchorscreen.solvers.gram import Gram
from anchorscreen.solvers.graphs.pc import Graph
from anchorscreen.spans import spans

_NONE = 1e-9  # a standardised effect this small is rounding error
_MOST_SETS = 256  # of a cause's parents, which is all of them for up to 8 siblings
_RESPONSES = 64  # at a time, side by side in SIMD lanes


class Effects(NamedTuple):
    cause: np.ndarray
    response: np.ndarray
    slope: np.ndarray  # between the Gram's variables


def parent_sets(graph: Graph, cause: int) -> list[list[int]]:
    """The neighbours that point at the cause, with each set of siblings that adds no collider.

    Larger sets of siblings are passed over once they would be more than `_MOST_SETS`.
    """
    neighbours, parents = graph.neighbours, graph.parents(cause)
    siblings = [s for s in sorted(graph.siblings(cause)) if parents <= neighbours[s]]
    cliques: list[list[int]] = [[]]
    largest = [[sibling] for sibling in siblings]
    while largest and (len(cliques) == 1 or len(cliques) + len(largest) <= _MOST_SETS):
        cliques += largest
        largest = [
            [*clique, s]
            for clique in largest
            for s in siblings
            if s > clique[-1] and neighbours[s].issuperset(clique)
        ]
    return [[*sorted(graph.arrows_from[cause]), *clique] for clique in cliques]


def largest_effects(
    graph: Graph, gram: Gram, responses: np.ndarray, most: int, workers: int = 1
) -> Effects:
    """For each response, the `most` causes with the largest bounds, unless those are zero."""
    size = len(graph.neighbours)
    regressions = [[cause, *found] for cause in range(size) for found in parent_sets(graph, cause)]
    weights = _slope_weights(gram, regressions)
    causes = np.array([variables[0] for variables in regressions])
    starts = np.searchsorted(causes, np.arange(size + 1))
    rows = (weights.indptr, weights.indices, weights.data.astype(np.float32))
    chosen = np.empty((len(responses), min(most, size - 1)), np.int64)
    thread_map(
        lambda part: _strongest(gram.rounded, rows, starts, responses[part], chosen[part]),
        spans(len(responses), _RESPONSES),
        workers,
    )
    cause, response = chosen.ravel(), np.repeat(responses, chosen.shape[1])

    # float32 chose the pairs. Each one's regressions are now repeated in float64.
    counts = np.diff(starts)[cause]
    pair, firsts = np.repeat(np.arange(len(cause)), counts), np.cumsum(counts) - counts
    terms = weights[starts[cause][pair] + np.arange(len(pair)) - firsts[pair]].tocoo()
    products = terms.data * gram.entries(terms.col, response[pair][terms.row])
    slopes = np.bincount(terms.row, products, len(pair))
    slope = slopes[np.lexsort((np.abs(slopes), pair))[firsts]]
    keep = np.abs(slope) > _NONE
    return Effects(cause[keep], response[keep], slope[keep])


@kernel
def _strongest(
    gram: np.ndarray, weights: tuple[np.ndarray, np.ndarray, np.ndarray], starts: np.ndarray,
    responses: np.ndarray, chosen: np.ndarray,
) -> None:  # fmt: skip
    """`weights` are CSR, and cause k has their rows `starts[k]:starts[k + 1]`."""
    (firsts, variables, values), (count, most) = weights, chosen.shape
    columns, largest = np.empty((len(gram), count), np.float32), np.full((count, most), -1.0)
    for i in range(len(gram)):
        for k in range(count):
            columns[i, k] = gram[responses[k], i]
    bounds, effects = np.empty(count, np.float32), np.empty(count, np.float32)
    for cause in range(len(gram)):
        for regression in range(starts[cause], starts[cause + 1]):
            for k in range(count):
                effects[k] = 0
            for term in range(firsts[regression], firsts[regression + 1]):
                weight, row = values[term], columns[variables[term]]
                for k in range(count):
                    effects[k] += weight * row[k]
            for k in range(count):
                earlier = bounds[k] if regression > starts[cause] else float32(np.inf)
                bounds[k] = abs(effects[k]) if abs(effects[k]) < earlier else earlier
        for k in range(count):
            slot = most - 1
            if bounds[k] > largest[k, slot] and cause != responses[k]:
                while slot and bounds[k] > largest[k, slot - 1]:
                    largest[k, slot], chosen[k, slot] = largest[k, slot - 1], chosen[k, slot - 1]
                    slot -= 1
                largest[k, slot], chosen[k, slot] = bounds[k], cause


def _slope_weights(gram: Gram, regressions: list[list[int]]) -> scipy.sparse.csr_array:
    """Row k times a response's column of the Gram is the slope of regression k's first variable."""
    sizes = np.array(list(map(len, regressions)))
    starts, variables = np.concatenate([[0], np.cumsum(sizes)]), np.concatenate(regressions)
    weights = np.empty(len(variables))
    for size in np.unique(sizes):
        places = starts[:-1][sizes == size, None] + np.arange(size)
        matrices = gram.entries(variables[places][:, :, None], variables[places][:, None, :])
        weights[places] = np.linalg.pinv(matrices, rcond=_NONE, hermitian=True)[:, 0]
    return scipy.sparse.csr_array((weights, variables, starts), (len(sizes), len(gram.rounded)))
