"""Refitting methods on the same random halves of a fold's training samples."""

from collections.abc import Iterable

import numpy as np

from anchorscreen.methods.shared.training import Training
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.validation.folds import Fold
from anchorscreen.validation.tally import Tally

_PENDING = 1_000_000  # pairs that may wait before they are summed


def tally_selections(
    fold: Fold,
    variants: list[Variant],
    subsamples: Iterable[int],
    seed: int,
    workers: int = 1,
    chunk: tuple[int, int] = (0, 1),
) -> list[Tally]:
    """A tally for each variant, of this `chunk` of the responses, out of so many.

    A cause counts only in the fits that never saw it perturbed.
    """
    parts: list[list[Tally]] = [[] for _ in variants]
    halved = variants[0].subsamples > 0
    responses = np.flatnonzero(fold.genes % chunk[1] == chunk[0])
    for subsample in subsamples if len(responses) and len(fold.training.obs) > 1 else ():
        screen = fold.training.subset(fold.half(seed, subsample)) if halved else fold.training
        training = Training(screen, workers, responses)
        unseen = ~screen.genes.isin(screen.targets)
        for (_, method, options, _), own in zip(variants, parts, strict=True):
            assert method.select is not None
            edges = method.select(training, options)
            counted = unseen[edges.cause]
            if halved and method.counts_as_selected:
                counted &= method.counts_as_selected(edges, options)
            own.append(Tally.of(edges.where(counted).renumbered(fold.genes), fold.n_genes, halved))
            if sum(len(part.keys) for part in own[1:]) > _PENDING:
                own[:] = [Tally.summed(own)]
    return [Tally.summed(own) for own in parts]
