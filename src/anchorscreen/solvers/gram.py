"""A Gram matrix that many regressions share, each with a low-rank correction of its own.

Kernels search a float32 copy, where a pass costs half, and decide on float64 entries.
"""

from typing import NamedTuple

import numpy as np

from anchorscreen.parallel import thread_map
from anchorscreen.solvers.compiled import float32, helper, int32, kernel
from anchorscreen.spans import spans

# A variable is constant once it keeps less than this share of its sum of squares.
VANISHED = 1e-11
BLOCK = 256  # entries that share one running maximum in a search
_TILE = 1024


class Gram(NamedTuple):
    """`exact` is the matrix or, if `factored`, F with F Fᵀ the matrix. |entries| ≤ `size`."""

    rounded: np.ndarray
    exact: np.ndarray
    factored: bool
    size: float

    @classmethod
    def of_matrix(cls, matrix: np.ndarray) -> "Gram":
        return cls(matrix.astype(np.float32), matrix, False, float(matrix.diagonal().max()))

    @classmethod
    def of_factor(cls, factor: np.ndarray, workers: int = 1) -> "Gram":
        rounded = np.empty((len(factor), len(factor)), dtype=np.float32)
        outer_product(factor.astype(np.float32), rounded, workers)
        return cls(rounded, factor, True, float(rounded.diagonal().max()))

    def entries(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The float64 entries at these positions, which broadcast."""
        if not self.factored:
            return self.exact[rows, columns]
        rows, columns = np.broadcast_arrays(rows, columns)
        values = np.empty(rows.size)
        _row_products(self.exact, rows.astype(int).ravel(), columns.astype(int).ravel(), values)
        return values.reshape(rows.shape)


class Batch(NamedTuple):
    """Responses to solve in one call. Each sees the Gram plus Σ weight · row rowᵀ.

    Rows before `starts[0]` apply to all, and `starts[k]:starts[k + 1]` to response k alone.
    Rows marked in `dropped` stand for samples left out, so they also shrink the variables' scales.
    No entry of a row exceeds 1.
    """

    responses: np.ndarray
    starts: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    dropped: np.ndarray

    @classmethod
    def plain(cls, responses: np.ndarray, n_variables: int) -> "Batch":
        starts = np.zeros(len(responses) + 1, dtype=np.int64)
        return cls(responses, starts, np.empty((0, n_variables)), np.empty(0), np.empty(0, bool))


class Correction(NamedTuple):
    """What a batch changes in the Gram for the response in hand."""

    terms: np.ndarray  # which of the batch's rows apply
    rounded_rows: np.ndarray  # those rows in float32
    norms: np.ndarray  # of the variables, without the samples that are left out

    @classmethod
    def empty(cls, batch: Batch) -> "Correction":
        most, size = batch.starts[0] + np.diff(batch.starts).max(initial=0), batch.rows.shape[1]
        return cls(np.empty(most, np.int64), np.empty((most, size), np.float32), np.empty(size))


def outer_product(factor: np.ndarray, out: np.ndarray, workers: int, add: bool = False) -> None:
    """Write or add F Fᵀ to `out`. Tiles are fixed, so every bit is the same for any `workers`."""

    def fill(pair: tuple[slice, slice]) -> None:
        down, across = pair
        if add:
            out[down, across] += factor[down] @ factor[across].T
        else:
            np.matmul(factor[down], factor[across].T, out=out[down, across])
        if down != across:
            _mirror(out, down.start, down.stop, across.start, across.stop)

    tiles = spans(len(factor), _TILE)
    pairs = [(a, b) for k, a in enumerate(tiles) for b in tiles[k + 1 :]]
    # The diagonal's tiles cost half, and even out the workers' last turns.
    thread_map(fill, [*pairs, *zip(tiles, tiles, strict=True)], workers)


@kernel
def _mirror(matrix: np.ndarray, top: int, bottom: int, left: int, right: int) -> None:
    for start in range(top, bottom, 64):
        stop = min(start + 64, bottom)
        for column in range(left, right):
            target = matrix[column, start:stop]
            for row in range(stop - start):
                target[row] = matrix[start + row, column]


@kernel
def _row_products(factor: np.ndarray, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(out)):
        out[k] = dot(factor[left[k]], factor[right[k]], factor.shape[1])


@helper
def dot(left: np.ndarray, right: np.ndarray, size: int) -> float:
    total = 0.0
    for k in range(size):
        total += left[k] * right[k]
    return total


@helper
def entry(gram: Gram, batch: Batch, terms: np.ndarray, i: int, j: int) -> float:
    """One float64 entry of the Gram, corrected by the batch's rows `terms`."""
    exact = gram.exact
    value = dot(exact[i], exact[j], exact.shape[1]) if gram.factored else exact[i, j]
    for term in terms:
        value += batch.weights[term] * batch.rows[term, i] * batch.rows[term, j]
    return value


@helper
def select_response(
    batch: Batch, position: int, previous: int, squares: np.ndarray, correction: Correction
) -> tuple[int, bool]:
    """Fill in a response's `correction`, which was that of position `previous` unless negative.

    Returns the number of terms, and whether any of this changed.
    """
    terms, rounded_rows, norms = correction
    shared, first, last = batch.starts[0], batch.starts[position], batch.starts[position + 1]
    count = shared + last - first
    if previous >= 0 and batch.starts[previous] == last:
        return count, False
    for i in range(len(norms)):
        norms[i] = squares[i]
    for slot in range(count):
        term = slot if slot < shared else first + slot - shared
        terms[slot] = term
        row, rounded = batch.rows[term], rounded_rows[slot]
        for i in range(len(norms)):
            rounded[i] = row[i]
        if batch.dropped[term]:
            for i in range(len(norms)):
                norms[i] -= row[i] * row[i]
    for i in range(len(norms)):
        norms[i] = np.sqrt(norms[i] if norms[i] > VANISHED * squares[i] else 0.0)
    return count, True


@helper
def largest(bits: np.ndarray) -> int:
    """Of non-negative floats seen as integers, which order alike."""
    best = int32(0)
    for i in range(len(bits)):
        best = max(best, bits[i])
    return best


@helper
def block_maximum(bits: np.ndarray, block: int) -> int:
    return largest(bits[block * BLOCK : (block + 1) * BLOCK])


@helper
def pop_maximum(bits: np.ndarray, maxima: np.ndarray, floor: int) -> int:
    """Clear the largest entry and return its index, or -1 if none is above `floor`."""
    block = 0
    for other in range(len(maxima)):
        if maxima[other] > maxima[block]:
            block = other
    if maxima[block] <= floor:
        return -1
    index = block * BLOCK
    while bits[index] != maxima[block]:
        index += 1
    bits[index] = 0
    maxima[block] = block_maximum(bits, block)
    return index


@helper
def float_bits(value: float) -> int:
    return float32(max(value, 0.0)).view(np.int32)
