"""Local IDA (Maathuis, Kalisch and Bühlmann 2009): a lower bound on each total effect.

A cause's effect is its slope in a regression that also holds its parents. Where the graph leaves
the parents open, each possible set gives one effect, and the smallest in size is the bound.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from anchorscreen.solvers.gram import Gram
from anchorscreen.solvers.graphs.pc import Graph
from anchorscreen.spans import spans

_NONE = 1e-9  # a standardised effect this small is rounding error
_MOST_SETS = 256  # of a cause's parents, which is all of them for up to 8 siblings
_RESPONSES = 256  # at a time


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


def largest_effects(graph: Graph, gram: Gram, responses: np.ndarray, most: int) -> Effects:
    """For each response, the `most` causes with the largest bounds, unless those are zero."""
    size = len(graph.neighbours)
    regressions = [[cause, *found] for cause in range(size) for found in parent_sets(graph, cause)]
    weights = _slope_weights(gram, regressions)
    causes = np.array([variables[0] for variables in regressions])
    starts = np.searchsorted(causes, np.arange(size + 1))
    further = 1 + np.flatnonzero(np.diff(causes) == 0)  # few causes have more than one regression
    rounded = weights.astype(np.float32)

    def strongest(part: np.ndarray) -> np.ndarray:
        effects = np.abs(rounded @ gram.rounded[part].T)
        bounds = effects[starts[:-1]]
        np.minimum.at(bounds, causes[further], effects[further])
        bounds = np.ascontiguousarray(bounds.T)
        bounds[np.arange(len(part)), part] = -1
        return np.argpartition(bounds, -min(most, size - 1))[:, -min(most, size - 1) :]

    chosen = np.vstack([strongest(responses[part]) for part in spans(len(responses), _RESPONSES)])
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
