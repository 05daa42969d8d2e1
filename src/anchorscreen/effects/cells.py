"""Many cells of each perturbation: rank tests against the controls of the same batches."""

import numpy as np
import scipy.sparse

from anchorscreen.data.screen import Screen
from anchorscreen.effects.estimates import Controls, Estimates
from anchorscreen.effects.groups import Groups
from anchorscreen.io.raw import take_rows
from anchorscreen.parallel import thread_map
from anchorscreen.solvers.ranks import RankTest
from anchorscreen.spans import spans

_BLOCK_ENTRIES = 2**25  # cells times genes, read at once


def compare_cells(groups: Groups, workers: int) -> Estimates:
    """Each cell is read once. A perturbation's row comes from its cells and the controls alone."""
    screen, batches = groups.screen, groups.batches
    controls = np.flatnonzero(screen.is_control)
    controls = controls[np.argsort(batches[controls], kind="stable")]
    test = RankTest(by_gene(screen, controls), np.bincount(batches[controls]))
    summary = Controls.of_batches(test.moments)
    freedom = np.maximum(test.moments[0] - 1, 0).sum(axis=0)

    cells = np.flatnonzero(~screen.is_control & (batches >= 0))
    cells = cells[np.argsort(screen.codes[cells], kind="stable")]
    starts = np.concatenate([[0], np.cumsum(groups.samples)])
    cuts = np.flatnonzero(np.diff(starts[:-1] // _block_size(screen), prepend=-1))
    shape = (len(screen.perturbations), len(screen.genes))
    (difference, se), pvalue = np.empty((2, *shape), dtype=test.dtype), np.empty(shape)

    def compare(span: slice) -> None:
        rows = cells[starts[span.start] : starts[span.stop]]
        rows = rows[np.argsort(batches[rows], kind="stable")]
        labels = screen.codes[rows] - span.start
        found = test.compare(by_gene(screen, rows), batches[rows], labels, span.stop - span.start)
        difference[span], se[span], pvalue[span] = found

    thread_map(compare, map(slice, cuts, [*cuts[1:], shape[0]]), workers)
    noise = (summary.deviation**2, freedom, np.zeros_like(freedom))
    return Estimates(np.array(summary), *noise, difference, None, se, pvalue)


def _block_size(screen: Screen) -> int:
    return max(_BLOCK_ENTRIES // len(screen.genes), 1)


def by_gene(screen: Screen, rows: np.ndarray) -> scipy.sparse.csc_matrix:
    """Some samples, with only their values other than 0."""
    blocks = spans(len(rows), 2 * _block_size(screen)) or [slice(0)]
    parts = [_sparse(take_rows(screen.matrix, rows[span])) for span in blocks]
    matrix = (parts[0] if len(parts) == 1 else scipy.sparse.vstack(parts, "csr")).tocsc(copy=True)
    matrix.eliminate_zeros()
    return matrix if matrix.dtype == np.float32 else matrix.astype(np.float64, copy=False)


def _sparse(block: np.ndarray) -> scipy.sparse.csr_matrix:
    if scipy.sparse.issparse(block):
        return block
    # Several times faster than scipy's own conversion, which goes through coordinates.
    stored = block != 0
    genes = np.broadcast_to(np.arange(block.shape[1], dtype=np.int32), block.shape)
    starts = np.concatenate([[0], np.cumsum(stored.sum(axis=1))])
    return scipy.sparse.csr_matrix((block[stored], genes[stored], starts), block.shape)
