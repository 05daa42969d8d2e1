"""Which samples train in a fold, and in each of its subsamples."""

import numpy as np

from anchorscreen.data.design import ALL_DATA
from anchorscreen.data.folds import held_out_of
from anchorscreen.data.screen import Screen


class Fold:
    """A fold's training samples, on the genes that are fitted, and the causes that it predicts.

    `genes` and `causes` are places in `names`, those of the whole screen.
    """

    def __init__(
        self, screen: Screen, folds: dict[str, int], number: int, max_genes: int | None = None
    ) -> None:
        self.number, self.n_genes, self.names = number, len(screen.genes), screen.names
        held_out = held_out_of(folds, number)
        rows = screen.rows_without(held_out)
        # Controls first, so that the pooled environments need no second ordering of the rows.
        self.training = screen.subset(rows[np.argsort(~screen.is_control[rows], kind="stable")])
        self.is_target = is_target = screen.genes.isin(screen.targets)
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
            self.causes = screen.causes[screen.names[screen.causes].isin(held_out)]

    def half(self, seed: int, subsample: int) -> np.ndarray:
        """Training rows: half the controls, and half the perturbations with all their samples."""
        rng = np.random.default_rng([seed, self.number, subsample])
        screen = self.training
        controls, count = np.flatnonzero(screen.is_control), len(screen.perturbations)
        chosen = np.isin(screen.codes, rng.permutation(count)[: (count + 1) // 2])
        chosen[rng.permutation(controls)[: (len(controls) + 1) // 2]] = True
        return np.flatnonzero(chosen)

    def fits_without(self, seed: int, subsamples: int) -> np.ndarray:
        """For each training gene, how many of the subsamples never perturb it."""
        fits, screen = np.zeros(len(self.genes)), self.training
        samples, genes = screen.hits.nonzero()
        for subsample in range(subsamples):
            drawn = np.isin(samples, self.half(seed, subsample))
            fits += np.bincount(genes[drawn], minlength=len(fits)) == 0
        return fits
