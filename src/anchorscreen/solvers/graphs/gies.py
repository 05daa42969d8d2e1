"""Greedy interventional equivalence search (Hauser and Bühlmann 2012), by the `gies` package."""

import gies
import gies.utils
import numpy as np

from anchorscreen.solvers.graphs.pc import Graph

_JITTER = 1e-10  # added to each variance, so that copies and constants have a finite score


class _Bic:
    """The Gaussian BIC, with each variable scored on the samples that do not intervene on it.

    The package's own score centres each intervention's samples. That discards the shifts that
    knockouts cause, and the whole of a knockout with one sample.
    """

    def __init__(self, values: np.ndarray, intervened: np.ndarray, most_parents: int) -> None:
        self.p, self._most_parents = values.shape[1], most_parents
        self.interv = [np.flatnonzero(row).tolist() for row in np.unique(intervened, axis=0)]
        self._counts, self._penalty = (~intervened).sum(axis=0), np.log(len(values)) / 2
        self._covariances = [
            (np.cov(values[free].T, ddof=0) if free.any() else 0) + _JITTER * np.eye(self.p)
            for free in ~intervened.T
        ]
        self._scores: dict[tuple[int, frozenset[int]], float] = {}

    def regression(self, node: int, parents: list[int]) -> tuple[np.ndarray, float]:
        """The slopes and the residual variance."""
        covariance = self._covariances[node]
        slopes = np.linalg.solve(covariance[np.ix_(parents, parents)], covariance[node, parents])
        return slopes, max(covariance[node, node] - slopes @ covariance[node, parents], _JITTER)

    def local_score(self, node: int, parents: set[int]) -> float:
        if (key := (node, frozenset(parents))) not in self._scores:
            fit = -self._counts[node] / 2 * np.log(self.regression(node, list(parents))[1])
            too_many = len(parents) > np.clip(self._counts[node] - 3, 0, self._most_parents)
            self._scores[key] = -np.inf if too_many else fit - self._penalty * len(parents)
        return self._scores[key]

    def full_score(self, dag: np.ndarray) -> float:
        return sum(self.local_score(k, set(np.flatnonzero(dag[:, k]))) for k in range(self.p))


def search(
    values: np.ndarray, intervened: np.ndarray, most_parents: int
) -> tuple[Graph, np.ndarray]:
    """The essential graph, and the covariance that its fitted model has without interventions.

    `values` are samples by variables, with variances near 1, and `intervened` marks some of them.
    """
    score = _Bic(values, intervened, most_parents)
    essential = gies.fit(score)[0] != 0
    graph = Graph(
        [set(np.flatnonzero(row).tolist()) for row in essential | essential.T],
        [set(np.flatnonzero(column).tolist()) for column in (essential & ~essential.T).T],
    )
    # Every DAG of the class implies the same covariance.
    system, noise = np.eye(score.p), np.empty(score.p)
    for node, column in enumerate(gies.utils.pdag_to_dag(essential.astype(int)).T):
        parents = np.flatnonzero(column).tolist()
        slopes, noise[node] = score.regression(node, parents)
        system[node, parents] = -slopes
    loadings = np.linalg.inv(system) * np.sqrt(noise)
    return graph, loadings @ loadings.T
