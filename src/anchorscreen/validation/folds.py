"""Which perturbations are held out together, and which samples train."""

from collections.abc import Iterable

import numpy as np

from anchorscreen.data.screen import Screen

ALL_DATA = 0  # the fold that holds nothing out; the others count from 1


def assign_folds(targets: Iterable[str], folds: int, seed: int) -> dict[str, int]:
    names = sorted(targets)
    places = np.random.default_rng(seed).permutation(len(names))
    return {name: int(place % folds) + 1 for name, place in zip(names, places, strict=True)}


def held_out_of(folds: dict[str, int], number: int) -> set[str]:
    return {name for name, fold in folds.items() if fold == number}


class Fold:
    """A fold's training samples, on the genes that are fitted, and the causes that it predicts.

    `genes` and `causes` number the genes of the whole screen.
    """

    def __init__(
        self, screen: Screen, folds: dict[str, int], number: int, max_genes: int | None = None
    ) -> None:
        self.number = number
        held_out = held_out_of(folds, number)
        rows = screen.rows_without(held_out)
        # Controls first, so that the pooled environments need no second ordering of the rows.
        self.training = screen.subset(rows[np.argsort(~screen.is_control[rows], kind="stable")])
        is_target = screen.genes.isin(screen.targets)
        self.genes = np.arange(len(screen.genes))
        if max_genes is not None and max_genes < len(self.genes):
            from anchorscreen.solvers.moments import Moments  # only this needs numba

            spread = Moments(self.training.take, np.arange(len(rows)), len(self.genes), 1).norms
            ranked = np.argsort(-np.where(is_target, np.inf, spread), kind="stable")
            self.genes = np.sort(ranked[: max(max_genes, is_target.sum())])
            self.training = self.training.with_genes(self.genes)
        if number == ALL_DATA:
            self.causes = self.genes[~is_target[self.genes]]
        else:
            self.causes = screen.causes[screen.genes[screen.causes].isin(held_out)]

    @property
    def fitted_causes(self) -> np.ndarray:
        """`causes`, numbered among the training screen's genes."""
        return np.searchsorted(self.genes, self.causes)

    def half(self, seed: int, subsample: int) -> np.ndarray:
        """Training rows: half the controls, and half the perturbations with all their samples."""
        rng = np.random.default_rng([seed, self.number, subsample])
        screen = self.training
        controls, count = np.flatnonzero(screen.is_control), len(screen.perturbations)
        chosen = np.isin(screen.codes, rng.permutation(count)[: (count + 1) // 2])
        chosen[rng.permutation(controls)[: (len(controls) + 1) // 2]] = True
        return np.flatnonzero(chosen)
