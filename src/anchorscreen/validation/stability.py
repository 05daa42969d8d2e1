"""Refitting methods on the same random halves of a fold's training samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anchorscreen.data.design import ALL_DATA
from anchorscreen.methods.shared.outside import FUNCTION
from anchorscreen.methods.shared.training import BATCH_RESPONSES, Training
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.parallel import thread_map
from anchorscreen.progress import Progress
from anchorscreen.spans import spans
from anchorscreen.validation.folds import Fold
from anchorscreen.validation.tally import EVERY_CAUSE, Tallies, Tally

_PENDING = 1_000_000  # pairs that may wait before they are summed
_SMALL_VALUES = 2**22  # of a screen whose subsamples fit in memory side by side
_TURN = 25  # subsamples that a worker takes between two reports of progress


def tuned_options(fold: Fold, variant: Variant, workers: int) -> Any:
    """What the method chooses from the fold's training samples, for all of its subsamples."""
    tune = variant.method.tune
    return tune(Training(fold.training, workers), variant.options) if tune else variant.options


def tally_selections(
    fold: Fold,
    variants: list[Variant],
    subsamples: Sequence[int],
    seed: int,
    progress: Progress,
    workers: int = 1,
    chunk: tuple[int, int] = (0, 1),
) -> Tallies:
    """The variants' tallies of this `chunk` of the responses, out of so many.

    A cause counts only in the fits that never saw it perturbed, except under `EVERY_CAUSE`. In a
    held-out fold it must also be a target, since no other can be judged or learnt from.
    """
    variants = sorted(variants, key=lambda variant: not variant.method.own_gram)
    numbers = [ALL_DATA, EVERY_CAUSE] if fold.number == ALL_DATA else [fold.number]
    parts: dict[tuple[str, int], list[Tally]] = {(v.key, n): [] for v in variants for n in numbers}
    responses, halved = (
        np.flatnonzero(fold.genes % chunk[1] == chunk[0]),
        variants[0].subsamples > 0,
    )
    if len(responses) == 0 or len(fold.training.obs) < 2:
        return dict.fromkeys(parts, Tally.summed([]))
    options = [tuned_options(fold, variant, workers) for variant in variants]
    # A small screen has too few responses to share out, so the workers take a subsample each.
    small = (
        len(responses) <= BATCH_RESPONSES and np.prod(fold.training.matrix.shape) <= _SMALL_VALUES
    )
    side_by_side = small and halved and variants[0].method is not FUNCTION
    is_wanted = fold.is_target[fold.genes] | (fold.number == ALL_DATA)

    def fit(subsample: int) -> list[Tally]:
        screen = fold.training.subset(fold.half(seed, subsample)) if halved else fold.training
        training = Training(screen, 1 if side_by_side else workers, responses, halved, is_wanted)
        unseen, found = np.bincount(screen.hits.indices, minlength=len(fold.genes)) == 0, []
        for (_, method, _, _), own in zip(variants, options, strict=True):
            assert method.select is not None
            edges = method.select(training, own)
            if halved and method.counts_as_selected:
                edges = edges.where(method.counts_as_selected(edges, own))
            tally = Tally.of(edges.renumbered(fold.genes), fold.n_genes, halved)
            found += [tally.where((unseen & is_wanted)[edges.cause]), tally][: len(numbers)]
        return found

    subsamples = [s for s in subsamples if s < max(variants[0].subsamples, 1)]
    for turn in spans(len(subsamples), _TURN * workers if side_by_side else 1):
        fits = thread_map(fit, subsamples[turn], workers)
        for own, tallies in zip(parts.values(), zip(*fits, strict=True), strict=True):
            own += tallies
            if sum(len(part.keys) for part in own[1:]) > _PENDING:
                own[:] = [Tally.summed(own)]
        progress.update(len(fits))
    return {key: Tally.summed(own) for key, own in parts.items()}
