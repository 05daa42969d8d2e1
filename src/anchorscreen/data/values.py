"""The values, block by block: duplicates merged, and counts recognised and normalised."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.data.scale import Scale, first_values, off_scale, scale_of
from anchorscreen.data.size_factors import (
    dominant_genes,
    row_sums,
    sizes_against,
    sizes_alone,
    split_missing,
)
from anchorscreen.errors import InputError, nearest, some
from anchorscreen.io.conventions import DIVISOR, OBSERVATIONAL, TOTAL
from anchorscreen.io.raw import Matrix, dense, row_blocks
from anchorscreen.settings.reading import Reading

# The usual totals: for cells, and for bulk libraries, whose genes would mostly fall below the 1
# in log(1 + x) at 10,000. A library counts as bulk from a third of a million reads.
_CELL_TOTAL, _BULK_TOTAL, _LEAST_BULK = 1e4, 1e6, 3e5
_LEAST_TOTAL = 100  # a column of size factors above this holds totals, and not ratios near 1
_REFERENCE_SAMPLES = 20_000  # enough for the genes' shares; more would only cost reading time
_MOST_INFINITE = 0.2  # of the values; more are the logarithms of zeros, not stray z-scores
AS_SET = "normalisation: none, as set"


@dataclass
class Values:
    """The file's numbers, for the samples and genes that are kept."""

    matrix: Matrix
    kept: np.ndarray
    merge: scipy.sparse.csr_matrix | None
    average: bool
    genes: pd.Index
    columns: pd.Index  # the file's, before any are merged

    def unmerged(self) -> "Values":
        """The mean of two columns of counts would not look like counts."""
        if self.merge is None:
            return self
        used = self.merge.getnnz(axis=1) > 0
        chosen = scipy.sparse.identity(len(used), format="csr")[:, used]
        return replace(self, merge=chosen, genes=self.columns[used])

    def blocks(self, wanted: np.ndarray | None = None) -> Iterator[Matrix]:
        """`wanted` chooses among the kept samples."""
        chosen = self.kept.copy()
        chosen[self.kept] = True if wanted is None else wanted
        for span in row_blocks(self.matrix):
            if not chosen[span].any():
                continue
            block = self.matrix[span]
            if block.dtype.kind not in "biuf":
                raise InputError(f"the matrix holds {block.dtype}, not numbers.")
            if scipy.sparse.issparse(block):
                block = scipy.sparse.csr_matrix(block)
                if not block.has_canonical_format:
                    block = block.copy()  # it may be the caller's own
                    block.sum_duplicates()
            else:
                block = np.asarray(block)
            block = block if chosen[span].all() else block[np.flatnonzero(chosen[span])]
            block = block if block.dtype in (np.float32, np.float64) else block.astype(np.float64)
            yield block if self.merge is None else self._merged(block, self.merge)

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


class Normaliser:
    """What is done to the values. The controls decide where there are any, as they always train.

    It adds its findings to `notes` and `obs`, some only once `blocks` has run to its end.
    """

    def __init__(
        self, values: Values, obs: pd.DataFrame, notes: list[str], reading: Reading
    ) -> None:
        self.values, self.obs, self.notes = values, obs, notes
        is_control = (obs["environment"] == OBSERVATIONAL).to_numpy()
        self._has_controls = is_control.any()
        reference = is_control if self._has_controls else ~is_control
        self._reference = reference & (np.cumsum(reference) <= _REFERENCE_SAMPLES)
        self._scale: Scale | None = None
        self.method: str = reading.normalize
        if self.method == "auto" and reading.relative:
            self.method = "none"
        elif self.method == "auto":
            self.method = "counts" if reading.size_factors else self._find()
        if self.method == "counts":
            self._prepare_counts(reading.size_factors)
        elif self.method == "log":
            notes.append("normalisation: natural logarithm")
        elif reading.normalize == "none":
            notes.append(AS_SET)
        else:
            notes.append("normalisation: none, the values are used as they are")

    def _find(self) -> str:
        values = self.values.unmerged()
        sample = first_values(values.blocks(self._reference))
        self._scale = scale_of(sample, values.genes)
        self._highest = float(np.median(np.nan_to_num(sample).max(axis=1)))
        if self._scale == "other" and not (np.floor(sample) < sample).any():
            self._scale = None  # whole numbers, such as signs, say nothing about other samples
        if self._scale == "intensities":
            self.notes.append(
                "warning: the values seem not to be logarithms. `normalize` can take them"
            )
        return "counts" if self._scale in ("whole counts", "fractional counts") else "none"

    def _prepare_counts(self, column: str | None) -> None:
        sums, totals = np.zeros(len(self.values.genes)), []
        for block in self.values.blocks(self._reference):
            counts = _as_counts(block)
            counts.data[~np.isfinite(counts.data)] = 0
            sums += np.ones(counts.shape[0]) @ counts
            totals.append(row_sums(counts))
        self._shares = sums / (sums.sum() or 1)
        is_bulk = np.median(np.concatenate(totals)) >= _LEAST_BULK
        self._total = _BULK_TOTAL if is_bulk else _CELL_TOTAL
        self._given = None if column is None else self._given_divisors(column)
        kind = "fractional" if self._scale == "fractional counts" else "raw"
        how = f"by the column {column!r}" if column else f"to about {self._total:,.0f} a sample"
        self.notes.append(f"normalisation: {kind} counts, scaled {how}, then log(1 + x)")
        shares = pd.Series(self._shares, self.values.genes)[dominant_genes(self._shares)]
        if len(shares):
            listed = ", ".join(f"{gene} {x:.0%}" for gene, x in shares.nlargest(10).items())
            whose = "the controls' counts" if self._has_controls else "the counts"
            effect = "" if column else ". They do not set the size factors"
            self.notes.append(f"dominant genes: {listed} of {whose}{effect}")

    def _given_divisors(self, column: str) -> np.ndarray:
        if column not in self.obs:
            raise InputError(f"the samples have no column {column!r}. {nearest(column, self.obs)}")
        given = pd.to_numeric(self.obs[column].astype(object), errors="coerce").to_numpy(float)
        if (bad := ~(np.isfinite(given) & (given > 0))).any():
            raise InputError(
                f"`size_factors`: {column!r} is no positive number for {some(self.obs.index[bad])}."
            )
        return given / (self._total if np.median(given[self._reference]) > _LEAST_TOTAL else 1)

    def blocks(self) -> Iterator[Matrix]:
        divisors, totals = np.zeros((2, len(self.obs)))
        rows, infinite = slice(0, 0), 0
        for block in self.values.blocks():
            rows = slice(rows.stop, rows.stop + block.shape[0])
            self._check_scale(rows, block)
            if found := int(np.isinf(_stored(block)).sum()):
                infinite += found
                most = _MOST_INFINITE * len(self.obs) * block.shape[1]
                if self.method == "counts" or infinite > most:
                    raise self._error(rows, block, np.isinf(dense(block)), "which is not finite")
                block = block.copy()
                _stored(block)[np.isinf(_stored(block))] = np.nan
            if self.method == "counts":
                block, divisors[rows], totals[rows] = self._normalised(rows, block)
            elif self.method == "log":
                if (bad := dense(block) <= 0).any():
                    raise self._error(rows, block, bad, "which has no logarithm")
                block = np.log(dense(block))
            yield block
        if self.method == "counts":
            self.obs[DIVISOR], self.obs[TOTAL] = divisors, totals
        if (
            infinite
            and (note := f"infinite values: {infinite:,}, read as missing") not in self.notes
        ):
            self.notes.append(note)

    def _check_scale(self, rows: slice, block: Matrix) -> None:
        if self._scale and (odd := off_scale(block, self._scale, self._highest)).any():
            theirs, others = ("raw", "logged") if self._scale == "other" else ("logged", "raw")
            raise InputError(
                f"the samples are not on one scale: {some(self.obs.index[rows][odd], 3)} look "
                f"{theirs}, and others {others}. Give raw counts for all (see `layer`), or set "
                "`normalize` if the values are as they should be."
            )

    def _normalised(self, rows: slice, block: Matrix) -> tuple[Matrix, np.ndarray, np.ndarray]:
        if (_stored(block) < 0).any():
            raise self._error(rows, block, dense(block) < 0, "but counts are not negative")
        counts = _as_counts(block)
        totals = row_sums(split_missing(counts)[0])
        if self._given is not None:
            divisors = self._given[rows]
        else:
            known = self._has_controls and self._shares.any()
            sizes = sizes_against(counts, self._shares) if known else sizes_alone(counts)
            divisors = np.where(sizes > 0, sizes, np.where(totals > 0, totals, 1)) / self._total
        counts.data /= np.repeat(divisors, np.diff(counts.indptr))
        counts.data = np.log1p(counts.data.astype(np.float32))
        return counts if scipy.sparse.issparse(block) else counts.toarray(), divisors, totals

    def _error(self, rows: slice, block: Matrix, bad: np.ndarray, why: str) -> InputError:
        row, column = np.argwhere(bad)[0]
        where = f"sample {self.obs.index[rows][row]!r}, gene {self.values.genes[column]!r}"
        return InputError(f"{where} holds {block[row, column]:g}, {why}.")


def _stored(block: Matrix) -> np.ndarray:
    return block.data if scipy.sparse.issparse(block) else block


def _as_counts(block: Matrix) -> scipy.sparse.csr_matrix:
    """A copy in one form, so that every format gives the same sums to the last bit."""
    return scipy.sparse.csr_matrix(block, dtype=np.float64, copy=True)
