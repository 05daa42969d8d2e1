"""The values, block by block: duplicates merged, counts recognised and normalised."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.errors import InputError, some
from anchorscreen.io.raw import Matrix, dense, row_blocks

_TOTAL = 1e4
_EVIDENCE = 2000  # samples that decide whether the values are counts
_STRAYS = 3  # where counts outnumber other columns by more than this, those may not be genes
_BEYOND_LOGARITHMS, _LEAST_LARGE = 200, 5  # a value, and how many columns must exceed it
DESCRIPTIONS = {
    "counts": "raw counts, scaled to 10,000 a sample, then log(1 + x)",
    "log": "natural logarithm",
    "none": "none, the values are used as they are",
}


@dataclass
class Values:
    matrix: Matrix
    kept: np.ndarray
    merge: scipy.sparse.csr_matrix | None
    average: bool
    samples: pd.Index
    genes: pd.Index
    columns: pd.Index  # the file's, before any are merged

    def _merged_blocks(self) -> Iterator[tuple[np.ndarray, Matrix]]:
        for span in row_blocks(self.matrix):
            rows = np.flatnonzero(self.kept[span])
            if len(rows) == 0:
                continue
            block = self.matrix[span]
            if block.dtype.kind not in "biuf":
                raise InputError(f"the matrix holds {block.dtype}, not numbers.")
            if scipy.sparse.issparse(block):
                block = scipy.sparse.csr_matrix(block)
            block = block if self.kept[span].all() else block[rows]
            block = block if block.dtype in (np.float32, np.float64) else block.astype(np.float64)
            yield (
                span.start + rows,
                block if self.merge is None else self._merged(block, self.merge),
            )

    def _merged(self, block: Matrix, merge: scipy.sparse.csr_matrix) -> Matrix:
        if scipy.sparse.issparse(block) and not np.isnan(block.data).any():
            copies = np.asarray(merge.sum(axis=0)).ravel()
            return block @ (merge @ scipy.sparse.diags(1 / copies) if self.average else merge)
        present = ~np.isnan(dense(block))
        total, copies = np.where(present, dense(block), 0) @ merge, present @ merge
        merged = np.where(
            copies > 0, total / (np.maximum(copies, 1) if self.average else 1), np.nan
        )
        return scipy.sparse.csr_matrix(merged) if scipy.sparse.issparse(block) else merged

    def kind(self, controls: np.ndarray) -> Literal["counts", "linear", "other"]:
        """Judged on the controls where there are any, as those are never held out."""
        wanted = controls if controls.any() else self.kept
        wanted = wanted & (np.cumsum(wanted) <= _EVIDENCE)
        other = np.zeros(len(self.columns), dtype=bool)
        lowest, highest = np.full((2, len(self.columns)), np.nan)
        for span in row_blocks(self.matrix):
            if wanted[span].any():
                values = dense(self.matrix[span][np.flatnonzero(wanted[span])])
                other |= ((values < 0) | (np.floor(values) < values)).any(axis=0)
                lowest = np.fmin(lowest, np.fmin.reduce(values))
                highest = np.fmax(highest, np.fmax.reduce(values))
        used = True if self.merge is None else self.merge.getnnz(axis=1) > 0
        other, counted = other & used, (highest > 1) & ~other & used
        if 0 < _STRAYS * other.sum() < counted.sum():
            raise InputError(
                f"the values look like raw counts, except in {some(self.columns[other])}. List "
                "in `annotations` what is not a gene, or set `normalize` to counts or none."
            )
        if counted.any() and not other.any():
            return "counts"
        # One large column proves nothing: it may be an annotation beside logarithms.
        if (lowest < 0).any() or (highest > _BEYOND_LOGARITHMS).sum() < _LEAST_LARGE:
            return "other"
        # Estimated counts, as from salmon, have zeros. Intensities do not.
        return "counts" if (lowest == 0).any() else "linear"

    def blocks(self, normalize: str) -> Iterator[Matrix]:
        for rows, block in self._merged_blocks():
            stored = block.data if scipy.sparse.issparse(block) else block
            if np.isinf(stored).any():
                raise self._error(rows, block, np.isinf(dense(block)), "which is not finite")
            if normalize == "counts":
                if (stored < 0).any():
                    raise self._error(rows, block, dense(block) < 0, "but counts are not negative")
                block = _normalised(block)
            elif normalize == "log":
                if (bad := dense(block) <= 0).any():
                    raise self._error(rows, block, bad, "which has no logarithm")
                block = np.log(dense(block))
            yield block

    def _error(self, rows: np.ndarray, block: Matrix, bad: np.ndarray, why: str) -> InputError:
        row, column = np.argwhere(bad)[0]
        where = f"sample {self.samples[rows[row]]!r}, gene {self.genes[column]!r}"
        return InputError(f"{where} holds {block[row, column]:g}, {why}.")


def _normalised(block: Matrix) -> Matrix:
    """Each sample by its own total, so that nothing passes from one sample to another."""
    if not scipy.sparse.issparse(block):
        totals = np.nansum(block, axis=1, dtype=np.float64, keepdims=True)
        return np.log1p(block * (_TOTAL / np.where(totals > 0, totals, 1))).astype(np.float32)
    block.sum_duplicates()
    counts = np.where(np.isnan(block.data), 0, block.data).astype(np.float64)
    totals = np.diff(np.concatenate([[0], np.cumsum(counts)])[block.indptr])
    factors = np.repeat(_TOTAL / np.where(totals > 0, totals, 1), np.diff(block.indptr))
    values = np.log1p(block.data * factors).astype(np.float32)
    return scipy.sparse.csr_matrix((values, block.indices, block.indptr), shape=block.shape)
