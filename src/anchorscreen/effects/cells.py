"""Many cells of each perturbation: rank tests against the controls of the same batches."""

import numpy as np

from anchorscreen.effects.estimates import Controls, Estimates
from anchorscreen.effects.groups import Groups
from anchorscreen.parallel import thread_map
from anchorscreen.solvers.ranks import RankTest

_BLOCK_ENTRIES = 2**25  # cells times genes, read at once


def compare_cells(groups: Groups, workers: int) -> Estimates:
    """Each cell is read once. A perturbation's row comes from its cells and the controls alone."""
    screen, batches = groups.screen, groups.batches
    controls = np.flatnonzero(screen.is_control)
    controls = controls[np.argsort(batches[controls], kind="stable")]
    test = RankTest(screen.by_gene(controls), np.bincount(batches[controls]))
    summary = Controls.of_batches(test.moments)
    freedom = np.maximum(test.moments[0] - 1, 0).sum(axis=0)

    cells = np.flatnonzero(~screen.is_control & (batches >= 0))
    cells = cells[np.argsort(screen.codes[cells], kind="stable")]
    starts = np.concatenate([[0], np.cumsum(groups.samples)])
    cuts = np.flatnonzero(
        np.diff(starts[:-1] // max(_BLOCK_ENTRIES // len(screen.genes), 1), prepend=-1)
    )
    shape = (len(screen.perturbations), len(screen.genes))
    (difference, se), pvalue = np.empty((2, *shape), dtype=test.dtype), np.empty(shape)

    def compare(span: slice) -> None:
        rows = cells[starts[span.start] : starts[span.stop]]
        rows = rows[np.argsort(batches[rows], kind="stable")]
        labels = screen.codes[rows] - span.start
        found = test.compare(screen.by_gene(rows), batches[rows], labels, span.stop - span.start)
        difference[span], se[span], pvalue[span] = found

    thread_map(compare, map(slice, cuts, [*cuts[1:], shape[0]]), workers)
    noise = (summary.deviation**2, freedom, np.zeros_like(freedom))
    return Estimates(np.array(summary), *noise, difference, None, se, pvalue)
