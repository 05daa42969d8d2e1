"""How often each pair was selected, and how strongly, summed over subsamples."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anchorscreen.files import atomic
from anchorscreen.methods.shared.edges import Edges

# Sums of multiples of this are exact, so that no order of adding can break a tie.
_QUANTUM = 2.0**-38
# In place of a fold's number: the fits on all data, with the causes that they saw perturbed.
EVERY_CAUSE = -1


class Tally(NamedTuple):
    keys: np.ndarray  # cause · genes + response
    counts: np.ndarray
    strength: np.ndarray
    coefficient: np.ndarray

    @classmethod
    def of(cls, edges: Edges, n_genes: int, subsampled: bool) -> "Tally":
        keys = edges.cause.astype(np.int64) * n_genes + edges.response
        strength = edges.score
        if subsampled and edges.standardised is not None:
            strength = np.round(np.abs(edges.standardised) / _QUANTUM) * _QUANTUM
        return cls(keys, np.ones(len(keys)), strength, edges.coefficient)

    @classmethod
    def summed(cls, parts: list["Tally"]) -> "Tally":
        if not parts:
            return cls(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0))
        keys, *columns = map(np.concatenate, zip(*parts, strict=True))
        keys, places = np.unique(keys, return_inverse=True)
        return cls(keys, *(np.bincount(places, column, len(keys)) for column in columns))

    def where(self, keep: np.ndarray) -> "Tally":
        return Tally._make(column[keep] for column in self)

    def pairs(self, n_genes: int) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(self.keys, n_genes)

    def ranked(self, n_genes: int, subsamples: int) -> Edges:
        """The score is the frequency of selection, plus less than one step of it for the strength.

        The coefficient is the mean over the fits that selected the pair.
        """
        cause, response = self.pairs(n_genes)
        score = self.strength
        if subsamples:
            mean = self.strength / self.counts
            score = (self.counts + mean / (1 + np.abs(mean)) / 2) / subsamples
        return Edges(cause, response, score, self.coefficient / self.counts)


Tallies = dict[tuple[str, int], Tally]  # by the variant's key and the fold's number


def write_tallies(path: Path, tallies: Tallies) -> None:
    arrays: dict[str, Any] = {
        f"{key}.{fold}.{field}": column
        for (key, fold), tally in tallies.items()
        for field, column in tally._asdict().items()
    }
    with atomic(path) as partial:
        np.savez(partial, **arrays)


def read_tallies(paths: list[Path]) -> Tallies:
    """The sums over the files."""
    tallies: Tallies = {}
    for path in paths:
        with np.load(path) as file:
            for key, fold in {tuple(name.split(".")[:2]) for name in file}:
                tally = Tally._make(file[f"{key}.{fold}.{field}"] for field in Tally._fields)
                earlier = tallies.get((key, int(fold)))
                tallies[key, int(fold)] = Tally.summed([earlier, tally]) if earlier else tally
    return tallies
