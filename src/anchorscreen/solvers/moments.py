"""Second moments of some rows of a matrix, which may be too large to hold densely."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from anchorscreen.parallel import thread_map
from anchorscreen.solvers.compiled import kernel
from anchorscreen.solvers.gram import Gram, outer_product
from anchorscreen.solvers.limits import HELD_ENTRIES, holds_factor
from anchorscreen.solvers.spectrum import left_eigenpairs, positive_eigenpairs
from anchorscreen.spans import spans

BLOCK_ENTRIES = 2**24


class Moments:
    """The rows `take(rows)`, with each variable centred and scaled to a sum of squares of 1.

    A missing value counts as the mean of these rows. A constant variable is all zero.
    """

    def __init__(
        self, take: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int, workers: int
    ) -> None:
        self.take, self.rows, self.size, self.workers = take, rows, size, workers
        held = len(rows) * size <= HELD_ENTRIES
        self._spans = spans(len(rows), len(rows) if held else max(BLOCK_ENTRIES // size, 256))
        origin, count, total, squares = totals = np.zeros((4, size))
        for span in self._spans:
            values = take(rows[span])
            self._in_stripes(_add_totals, values, totals)
        offset = total / np.maximum(count, 1)
        self.mean = origin + offset
        self.norms = np.sqrt(np.maximum(squares - total * offset, 0))
        # Variation within rounding error of the values themselves is none.
        self.norms[self.norms <= 1e-14 * np.abs(self.mean) * np.sqrt(count)] = 0
        self.squares = (self.norms > 0).astype(np.float64)
        self._inverse_norms = self.squares / np.where(self.norms > 0, self.norms, 1)
        self._held = self._columns(values) if held else None

    def _columns(self, values: np.ndarray) -> np.ndarray:
        columns = np.empty(values.shape[::-1])
        self._in_stripes(_standardise, values, self.mean, self._inverse_norms, columns)
        return columns

    def _in_stripes(self, function: Callable[..., None], *arrays: np.ndarray) -> None:
        """Run a kernel whose last two arguments say which variables it is to work on."""
        stripes = spans(self.size, -(-self.size // self.workers))
        thread_map(lambda part: function(*arrays, part.start, part.stop), stripes, self.workers)

    def standardised(self, positions: np.ndarray) -> np.ndarray:
        """Some of the rows, samples by variables."""
        values = self.take(self.rows[positions]) - self.mean
        values *= self._inverse_norms
        values[np.isnan(values)] = 0
        return values

    def unscaled(self, slope: np.ndarray, predictor: Any, response: Any) -> np.ndarray:
        """A slope between standardised variables, in the data's units."""
        return slope * self.norms[response] * self._inverse_norms[predictor]

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """All rows, in blocks of variables by samples."""
        for span in self._spans:
            held = self._held
            yield span, self._columns(self.take(self.rows[span])) if held is None else held

    def times(self, design: np.ndarray) -> np.ndarray:
        """designᵀ · data."""
        return np.asarray(sum(design[span].T @ block.T for span, block in self.blocks()))

    @property
    def factor(self) -> np.ndarray | None:
        """Variables by samples, if the samples are few enough to stand for the exact Gram."""
        return self._held if holds_factor(len(self.rows), self.size) else None

    @cached_property
    def gram(self) -> Gram:
        if self.factor is not None:
            return Gram.of_factor(self.factor, self.workers)
        matrix = np.zeros((self.size, self.size))
        for _, block in self.blocks():
            outer_product(block, matrix, self.workers, add=True)
        return Gram.of_matrix(matrix)

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The Gram's non-zero eigenvalues, and its eigenvectors as columns."""
        return (
            positive_eigenpairs(self.gram.exact)
            if self._held is None
            else left_eigenpairs(self._held)
        )

    def gram_rows(self, index: np.ndarray) -> np.ndarray:
        """Some rows of the Gram in float64, without forming the rest."""
        return np.asarray(sum(block[index] @ block.T for _, block in self.blocks()))


@kernel
def _add_totals(values: np.ndarray, totals: np.ndarray, first: int, last: int) -> None:
    """Sum about each variable's first value, so that a constant gives exactly zero."""
    origin, count = totals[0, first:last], totals[1, first:last]
    total, squares = totals[2, first:last], totals[3, first:last]
    for sample in range(len(values)):
        row = values[sample, first:last]
        for i in range(len(row)):
            present = row[i] == row[i]
            origin[i] = row[i] if present and count[i] == 0 else origin[i]
            offset = row[i] - origin[i] if present else 0.0
            count[i] += 1.0 if present else 0.0
            total[i] += offset
            squares[i] += offset * offset


@kernel
def _standardise(
    values: np.ndarray, mean: np.ndarray, inverse_norms: np.ndarray, columns: np.ndarray,
    first: int, last: int,
) -> None:  # fmt: skip
    for start in range(0, len(values), 128):
        stop = min(start + 128, len(values))
        for i in range(first, last):
            target, centre, factor = columns[i, start:stop], mean[i], inverse_norms[i]
            for k in range(stop - start):
                value = (values[start + k, i] - centre) * factor
                target[k] = value if value == value else 0.0
