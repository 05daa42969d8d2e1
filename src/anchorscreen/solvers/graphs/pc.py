"""The order-independent PC algorithm: a skeleton, its colliders, and then Meek's rules."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.graphs.skeleton import find_skeleton


class Graph(NamedTuple):
    """For each variable, its neighbours and those of them with an arrow that points at it.

    An edge has no arrowhead if its direction is unknown, and two if the tests disagree.
    """

    neighbours: list[set[int]]
    arrows_from: list[set[int]]

    def parents(self, i: int) -> set[int]:
        return {j for j in self.arrows_from[i] if i not in self.arrows_from[j]}

    def siblings(self, i: int) -> set[int]:
        """The neighbours whose edge has no arrowhead."""
        return {j for j in self.neighbours[i] - self.arrows_from[i] if i not in self.arrows_from[j]}


def pc(
    correlations: np.ndarray, n_samples: int, alpha: float, most_conditions: int, workers: int = 1
) -> Graph:
    (starts, indices), into_collider = find_skeleton(
        correlations, n_samples, alpha, most_conditions, workers
    )
    parts = list(map(slice, starts[:-1], starts[1:]))
    graph = Graph(
        [set(indices[part].tolist()) for part in parts],
        [set(indices[part][into_collider[part]].tolist()) for part in parts],
    )
    # All arrows of a round are found before any is drawn, so no order decides a contradiction.
    while arrows := _implied_arrows(graph):
        for tail, head in arrows:
            graph.arrows_from[head].add(tail)
    return graph


def _implied_arrows(graph: Graph) -> list[tuple[int, int]]:
    """The undirected edges whose reverse would make a new collider or a cycle (Meek 1995)."""
    neighbours, size = graph.neighbours, len(graph.neighbours)
    parents = [graph.parents(i) for i in range(size)]
    undirected = [graph.siblings(i) for i in range(size)]
    return [
        (tail, head)
        for tail in range(size)
        for head in undirected[tail]
        if parents[tail] - neighbours[head]
        or any(tail in parents[between] for between in parents[head])
        or any(b not in neighbours[a] for a, b in combinations(undirected[tail] & parents[head], 2))
    ]
