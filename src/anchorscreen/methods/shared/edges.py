"""What a method returns."""

from typing import Any, NamedTuple

import numpy as np


class Tests(NamedTuple):
    """The pairs that a method tested, with genes by number. Slopes are in the data's units."""

    cause: np.ndarray
    response: np.ndarray
    coefficient: np.ndarray
    pvalue: np.ndarray
    low: np.ndarray
    high: np.ndarray
    rejected: np.ndarray  # the responses whose model does not fit


class Edges(NamedTuple):
    """Scored pairs, with genes by number."""

    cause: np.ndarray
    response: np.ndarray
    score: np.ndarray
    coefficient: np.ndarray  # in the data's units
    standardised: np.ndarray | None = None  # the signed coefficient, if it is not the score
    pvalue: np.ndarray | None = None

    @classmethod
    def joined(cls, parts: list["Edges"]) -> "Edges":
        if not parts:
            return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))
        columns = zip(*parts, strict=True)
        whole: list[Any] = [None if c[0] is None else np.concatenate(c) for c in columns]
        return cls(*whole)

    def where(self, keep: np.ndarray) -> "Edges":
        parts: list[Any] = [None if column is None else column[keep] for column in self]
        return Edges(*parts)

    def renumbered(self, genes: np.ndarray) -> "Edges":
        return self._replace(cause=genes[self.cause], response=genes[self.response])

    def leading(self, count: int, seed: int) -> np.ndarray:
        """Positions of the best pairs, best first. Ties are broken at random, not by order."""
        floor = np.partition(self.score, -count)[-count] if len(self.score) > count else -np.inf
        places = np.flatnonzero(self.score >= floor)
        places = places[np.lexsort((self.response[places], self.cause[places]))]
        places = np.random.default_rng(seed).permutation(places)
        return places[np.argsort(-self.score[places], kind="stable")[:count]]

    def among(self, pairs: np.ndarray | None) -> np.ndarray:
        """Whether each is one of `pairs`, or None for all where those are not known."""
        if pairs is None:
            return np.full(len(self.cause), None)
        return np.isin(
            self.cause.astype(np.int64) << 32 | self.response, pairs[:, 0] << 32 | pairs[:, 1]
        )
