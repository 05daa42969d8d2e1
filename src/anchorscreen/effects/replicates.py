"""A few samples of each perturbation: least squares on perturbation and batch, gene by gene."""

import numpy as np
import scipy.sparse

from anchorscreen.effects.estimates import Controls, Estimates
from anchorscreen.effects.groups import Groups
from anchorscreen.io.raw import dense, take_rows
from anchorscreen.parallel import thread_map
from anchorscreen.spans import spans

_BLOCK_ENTRIES = 2**20
_ROUNDING = 1e-12  # of a mean, beside its size


def compare_replicates(groups: Groups, workers: int) -> Estimates:
    screen, rows = groups.screen, np.flatnonzero(groups.batches >= 0)
    matrix = take_rows(screen.matrix, rows)
    matrix = matrix.tocsc() if scipy.sparse.issparse(matrix) else matrix
    model = _Model(screen.codes[rows] + 1, len(screen.perturbations) + 1, groups.batches[rows])
    n_genes, shape = len(screen.genes), (len(screen.perturbations), len(screen.genes))
    whole = [np.empty((len(Controls._fields), n_genes)), *np.empty((3, n_genes))]
    whole += [np.empty(shape), np.empty(shape, dtype=np.float32)]

    def fit(genes: slice) -> None:
        for values, part in zip(whole, model.fit(dense(matrix[:, genes])), strict=True):
            values[..., genes] = part

    thread_map(fit, spans(n_genes, max(_BLOCK_ENTRIES // len(rows), 1)), workers)
    return Estimates(*whole)


def _members(codes: np.ndarray, count: int) -> scipy.sparse.csr_matrix:
    entries = (np.ones(len(codes)), (codes, np.arange(len(codes))))
    return scipy.sparse.csr_matrix(entries, (count, len(codes)))


class _Model:
    """Group 0 is the controls. Every batch has some."""

    def __init__(self, groups: np.ndarray, n_groups: int, batches: np.ndarray) -> None:
        self.groups, self.batches, self.n_batches = groups, batches, batches.max() + 1
        self.in_group = _members(groups, n_groups)
        self.in_batch = _members(batches, self.n_batches)

    @np.errstate(divide="ignore", invalid="ignore")
    def fit(self, values: np.ndarray) -> tuple[np.ndarray, ...]:
        """The first six fields of `Estimates`, for some genes."""
        moments = self._control_moments(values)
        controls = Controls.of_batches(moments)
        present = ~np.isnan(values)
        if self.n_batches > 1:
            present &= moments[0, self.batches] > 0
        sizes = self.in_group @ present
        means = self.in_group @ np.where(present, values, 0) / sizes
        residuals = np.where(present, values - means[self.groups], 0)
        # Groups in which the gene is never detected are left out of its variance. If they
        # counted, one stray read in a gene that is otherwise off would be a discovery.
        varies = self.in_group @ residuals**2 > sizes * (_ROUNDING * means) ** 2
        freedom = ((sizes - 1) * varies).sum(axis=0)
        most = np.maximum(sizes - 1, 0).sum(axis=0)
        difference = means[1:] - np.nan_to_num(means[0])
        unscaled = 1 / sizes[1:] + 1 / sizes[0]
        for genes in _alike(present) if self.n_batches > 1 else ():
            rows = present[:, genes[0]]
            residuals[:, genes], shift, extra, rank = self._batch_effects(residuals[:, genes], rows)
            difference[:, genes] -= shift
            unscaled[:, genes] += extra[:, None]
            most[genes] -= rank
            freedom[genes] -= rank
        freedom = np.minimum(np.maximum(freedom, varies.any(axis=0)), most)
        variance = np.where(freedom > 0, (residuals**2).sum(axis=0) / freedom, 0)
        relative_se = np.where(np.isfinite(unscaled), np.sqrt(unscaled), np.nan)
        return np.array(controls), variance, freedom, most - freedom, difference, relative_se

    def _control_moments(self, values: np.ndarray) -> np.ndarray:
        moments = np.empty((5, self.n_batches, values.shape[1]))
        for batch in range(self.n_batches):
            own = values[(self.groups == 0) & (self.batches == batch)]
            size = (~np.isnan(own)).sum(axis=0)
            mean = np.nansum(own, axis=0) / size
            squares = np.nansum((own - mean) ** 2, axis=0)
            moments[:, batch] = size, mean, squares, np.fmin.reduce(own), np.fmax.reduce(own)
        return moments

    def _batch_effects(
        self, residuals: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
        """Regress what the groups leave on what they leave of the batches (Frisch and Waugh).

        Returns the new residuals, the part of each difference that is due to batches, what that
        adds to its variance, and the degrees of freedom that are used up.
        """
        counts = np.zeros((self.in_group.shape[0], self.n_batches))
        np.add.at(counts, (self.groups[rows], self.batches[rows]), 1)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        # The controls tie all batches together, so one of those that are present is redundant.
        rank = max(int(counts.any(axis=0).sum()) - 1, 0)
        gram = np.diag(counts.sum(axis=0)) - counts.T @ shares
        inverse = np.linalg.pinv(gram, rcond=1e-10, hermitian=True) * (rank > 0)
        effects = inverse @ (self.in_batch @ residuals)
        fitted = effects[self.batches] - (shares @ effects)[self.groups]
        imbalance = shares[1:] - shares[0]
        extra = ((imbalance @ inverse) * imbalance).sum(axis=1)
        return residuals - fitted * rows[:, None], imbalance @ effects, extra, rank


def _alike(present: np.ndarray) -> list[list[int]]:
    """The genes that are measured in the same samples, which share one design."""
    patterns: dict[bytes, list[int]] = {}
    for gene, pattern in enumerate(np.packbits(present, axis=0).T):
        patterns.setdefault(pattern.tobytes(), []).append(gene)
    return list(patterns.values())
