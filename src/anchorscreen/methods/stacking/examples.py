"""The training pairs that the ensemble learns from, each as predicted without its cause."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from anchorscreen.data.folds import assign_folds, held_out_of
from anchorscreen.methods.shared.fold import INNER_FOLDS, TrainingFold
from anchorscreen.methods.stacking.features import Pairs, features
from anchorscreen.parallel import thread_map
from anchorscreen.spans import spans, spread_out

_ENOUGH_CAUSES, _ENOUGH_PAIRS = 500, 4_000_000  # with both, further inner folds add nothing
_BLOCK_PAIRS = 2**20
_DRAWN = 100_000  # of the true pairs, of those that a method selected, and of the rest
_SELECTED = 0.1**2  # the evidence of a pair that a tenth of the subsamples selected


class Examples(NamedTuple):
    pairs: Pairs
    cause: np.ndarray
    is_true: np.ndarray
    observed: np.ndarray
    weight: np.ndarray  # how many pairs it stands for


def examples(fold: TrainingFold, states: np.ndarray) -> Examples:
    """Without any training perturbation, some genes' pairs still give the features' scales."""
    if parts := _cross_fitted(fold, states):
        pairs, *columns = zip(*parts, strict=True)
        joined = Pairs(*map(np.concatenate, zip(*pairs, strict=True)))
        return Examples(joined, *map(np.concatenate, columns))
    genes = fold.screen.genes
    rows = spread_out(np.arange(len(genes)), _DRAWN // len(genes) + 1)
    found = features(fold, fold, genes[rows]).pairs(rows[:, None] != np.arange(len(genes)))
    zeros = np.zeros(len(found.mean), dtype=int)
    return Examples(found, zeros, zeros > 0, found.mean, zeros + 1.0)


def _cross_fitted(fold: TrainingFold, states: np.ndarray) -> list[Examples]:
    effects, rng = fold.effects, np.random.default_rng(fold.seed)
    names, judged = effects.screen.perturbations[effects.of_causes], (states >= 0).sum(axis=1)
    parts = assign_folds(names[judged > 0], INNER_FOLDS, fold.seed)
    numbers = np.array([parts.get(name, 0) for name in names], dtype=int)
    causes, pairs = (np.bincount(numbers, each)[1:].cumsum() for each in (None, judged))
    last = min(1 + int(((causes < _ENOUGH_CAUSES) | (pairs < _ENOUGH_PAIRS)).sum()), len(causes))
    members = {number: np.flatnonzero(numbers == number) for number in range(1, last + 1)}
    lots = {number: rng.random((len(own), states.shape[1])) for number, own in members.items()}

    def drawn_from(number: int) -> Iterator[Examples]:
        inner, own = fold.without(held_out_of(parts, number)), members[number]
        for block in spans(len(own), max(_BLOCK_PAIRS // states.shape[1], 1)):
            rows = own[block]
            found = features(inner, fold, names[rows])
            selected = np.any([found.evidence[name] > _SELECTED for name in fold.selections], 0)
            # The rare kinds of pairs teach the most, so each kind gets the same room.
            kinds = np.select([states[rows] < 0, states[rows] > 0, selected], [0, 1, 2], 3)
            room = _DRAWN * len(rows) / causes[last - 1]
            chance = np.minimum(room / np.bincount(kinds.ravel())[kinds], 1) * (kinds > 0)
            drawn = lots[number][block] < chance
            observed = effects.trans[effects.of_causes[rows]][drawn]
            cause = rows[drawn.nonzero()[0]]
            yield Examples(
                found.pairs(drawn), cause, kinds[drawn] == 1, observed, 1 / chance[drawn]
            )

    by_fold = thread_map(lambda number: list(drawn_from(number)), members, fold.workers)
    return [part for own in by_fold for part in own]
