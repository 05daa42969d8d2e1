"""Chance as shuffled causes: each held-out cause gets the scores of another from its fold.

Some genes answer everything, and a rule can favour some responses even on noise, so a random
order of the pairs is too easy to beat. A shuffle keeps all that a ranking knows about responses,
and nothing that it knows about causes.
"""

import numpy as np

from anchorscreen.methods.shared.edges import Edges
from anchorscreen.spans import spans
from anchorscreen.validation.truth import TRUE, UNDEFINED

SHUFFLES = 2000
_MOST_TRUE = 10_000  # of more true pairs, a random choice decides the p-value
_LEAST_SHUFFLES = 10  # with all the true pairs, for the mean
_BLOCK_ENTRIES = 2**18


def ranked(edges: Edges, rows: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Causes by genes: 0 for the best score, equal for ties, and last for a pair not scored.

    `rows` has each pair's row, or -1.
    """
    kept = (rows >= 0) & ~np.isnan(edges.score)
    scores = edges.score[kept]
    order = np.argsort(scores)[::-1]
    scores = scores[order]
    places = np.zeros(len(order), dtype=np.int32)
    places[order[1:]] = np.cumsum(scores[1:] != scores[:-1], dtype=np.int32)
    ranks = np.full(shape, places.max(initial=-1) + 1, dtype=np.int32)
    ranks[rows[kept], edges.response[kept]] = places
    return ranks


class Shuffles:
    """The same deals serve every method."""

    def __init__(
        self, causes: np.ndarray, states: np.ndarray, strata: np.ndarray, seed: int
    ) -> None:
        """Causes swap rows only with others of the same stratum."""
        rng, defined = np.random.default_rng(seed), states != UNDEFINED
        self._causes, self._n_genes = causes, states.shape[1]
        self._rows, self._columns = np.nonzero(states == TRUE)
        self._chosen = np.sort(rng.permutation(len(self._rows))[:_MOST_TRUE])
        # Row 0 is the real deal.
        self._deals = np.tile(np.arange(len(causes), dtype=np.int32), (SHUFFLES + 1, 1))
        self._strata = []
        strata = np.where(defined.any(axis=1), strata, -1)
        for stratum in np.unique(strata[strata >= 0]):
            members = np.flatnonzero(strata == stratum)
            self._deals[1:, members] = rng.permuted(self._deals[1:, members], axis=1)
            # Where values are missing, a score counts by its chance of meeting a defined pair.
            others = len(members) - np.isin(np.arange(self._n_genes), causes[members])
            self._strata.append((members, defined[members].sum(axis=0) / np.maximum(others, 1)))

    def test(self, ranks: np.ndarray) -> tuple[float, float]:
        """The shuffles' mean average precision, and the share that reach the real one."""
        n_true = len(self._rows)
        if n_true == 0:
            return np.nan, np.nan
        called = self._called(ranks)
        drawn = self._precisions(ranks, called, self._chosen, self._deals)
        pvalue = np.mean(drawn >= drawn[0] * (1 - 1e-9))
        if n_true > _MOST_TRUE:
            count = max(SHUFFLES * _MOST_TRUE // n_true // 10, _LEAST_SHUFFLES)
            drawn = self._precisions(ranks, called, np.arange(n_true), self._deals[: count + 1])
        return float(drawn[1:].mean()), float(pvalue)

    def _called(self, ranks: np.ndarray) -> np.ndarray:
        """The pairs with each rank or a better one. It is the same under every deal."""
        counts = np.zeros(ranks.max() + 1)
        for members, shares in self._strata:
            weights = shares * (self._causes[members, None] != np.arange(self._n_genes))
            counts += np.bincount(ranks[members].ravel(), weights.ravel(), len(counts))
        return np.cumsum(counts)

    def _precisions(
        self, ranks: np.ndarray, called: np.ndarray, pairs: np.ndarray, deals: np.ndarray
    ) -> np.ndarray:
        rows, columns = self._rows[pairs], self._columns[pairs]
        flat, counted = ranks.ravel(), np.arange(1, len(pairs) + 1, dtype=np.int32)
        results = []
        for span in spans(len(deals), max(_BLOCK_ENTRIES // len(pairs), 1)):
            donors = deals[span].take(rows, axis=1)
            # No row scores its own gene. That pair keeps its score, so that a ranking which
            # ignores the cause is the same under every deal.
            donors = np.where(self._causes.take(donors) == columns, rows, donors)
            found = flat.take(donors * self._n_genes + columns)
            found.sort(axis=1)
            # Each true pair counts the true ones down to the end of its tie.
            true = np.tile(counted, (len(found), 1))
            np.putmask(true[:, :-1], found[:, 1:] == found[:, :-1], len(pairs))
            true = np.minimum.accumulate(true[:, ::-1], axis=1)[:, ::-1]
            whole = true * (len(self._rows) / len(pairs))
            results.append((whole / np.maximum(called.take(found), whole)).mean(axis=1))
        return np.concatenate(results)


def holm(pvalues: np.ndarray, level: float) -> np.ndarray:
    """Which are significant, with the chance of any false one held to `level`. NaN is not."""
    order = np.argsort(pvalues)
    passes = np.zeros(len(order), dtype=bool)
    passes[order] = np.logical_and.accumulate(
        pvalues[order] <= level / np.arange(len(order), 0, -1)
    )
    return passes
