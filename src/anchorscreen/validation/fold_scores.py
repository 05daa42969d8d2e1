"""Any method's scored pairs in one fold, from its tallies or from its predicted profiles."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.effects.measured import Effects
from anchorscreen.knowledge.library import Knowledge
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.fold import Profiles, TrainingFold
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.spans import spans
from anchorscreen.validation.folds import Fold
from anchorscreen.validation.tally import Tallies
from anchorscreen.validation.truth import find_truth

_BLOCK_PAIRS = 2**20

# Gives all the pairs of some causes. Until it is called, they take less memory.
Block = Callable[[], Edges]


class FoldScores:
    """`effects` are the whole screen's, of which methods see the training rows alone."""

    def __init__(
        self, fold: Fold, effects: Effects, tallies: Tallies, sources: list[Variant], rule: str,
        settings: Any, workers: int, knowledge: Knowledge,
    ) -> None:  # fmt: skip
        self.fold, self._tallies = fold, tallies
        fits = fold.fits_without(settings.seed, settings.subsamples if sources else 0)
        unseen = set(effects.screen.targets) - set(fold.training.targets)
        self.training = TrainingFold(
            fold.training,
            lambda: effects.without(unseen, fold.genes),
            lambda own: find_truth(own, rule, settings).states,
            knowledge,
            settings.seed,
            workers,
            {source.method.name: self._selections(source, fits) for source in sources},
        )

    def blocks(self, variant: Variant, causes: np.ndarray) -> Iterator[Block]:
        """The pairs of `causes`, which are numbered as in the whole screen, and rise."""
        fold, predict = self.fold, variant.method.predict
        if not variant.method.scores_unmeasured:
            causes = causes[causes < fold.n_genes]
        if len(causes) == 0 or len(fold.training.obs) < 2:
            return
        if predict is None:
            edges = self._tallies[variant.key, fold.number].ranked(fold.n_genes, variant.subsamples)
            yield partial(Edges, *edges.where(np.isin(edges.cause, causes)))
            return
        for part in self.spans(len(causes)):
            profiles = predict(self.training, fold.names[causes[part]], variant.options)
            yield partial(_pairs, causes[part], fold.genes, Profiles(*profiles[:2]))

    def profiles(self, variant: Variant, causes: pd.Index) -> Profiles:
        """Named causes by the fold's genes, for a method of either kind."""
        fold, predict = self.fold, variant.method.predict
        if predict is not None:
            return predict(self.training, causes, variant.options)
        ranked = partial(self._tallies[variant.key, fold.number].ranked, fold.n_genes)
        edges = self.training.shared(variant.key, lambda: ranked(variant.subsamples))
        rows = causes.get_indexer(fold.names)[edges.cause]
        edges, rows = edges.where(rows >= 0), rows[rows >= 0]
        layers = np.full((2, len(causes), len(fold.genes)), np.nan)
        layers[:, rows, np.searchsorted(fold.genes, edges.response)] = (
            edges.score,
            edges.coefficient,
        )
        return Profiles(*layers)

    def spans(self, count: int) -> list[slice]:
        """Blocks of causes whose profiles fit in memory together."""
        return spans(count, max(_BLOCK_PAIRS // len(self.fold.genes), 1))

    def _selections(self, source: Variant, fits: np.ndarray) -> Edges:
        fold, tally = self.fold, self._tallies[source.key, self.fold.number]
        cause, response = (np.searchsorted(fold.genes, g) for g in tally.pairs(fold.n_genes))
        return Edges(cause, response, tally.counts / fits[cause], tally.coefficient / fits[cause])


def _pairs(causes: np.ndarray, genes: np.ndarray, profiles: Profiles) -> Edges:
    scored = (causes[:, None] != genes) & ~np.isnan(profiles.score)
    cause = np.repeat(causes.astype(np.int32), scored.sum(axis=1))
    response = np.broadcast_to(genes.astype(np.int32), scored.shape)[scored]
    return Edges(cause, response, profiles.score[scored], profiles.coefficient[scored])
