"""AnnData's matrices as sources of rows, without holding a large one in memory."""

from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import Any

import anndata
import h5py
import numpy as np
import scipy.sparse

from anchorscreen.io.raw import Matrix

_STRIP_VALUES = 2**24


def open_matrix(element: Any, opened: ExitStack) -> Matrix:
    if hasattr(element, "shape"):
        return element
    matrix = anndata.io.sparse_dataset(element)
    if matrix.format == "csr":
        return matrix
    starts = element["indptr"][:]
    if starts[-1] <= _STRIP_VALUES:
        return matrix.to_memory().tocsr()
    return _Strips(matrix, starts, opened)


class _Strips:
    """The rows of a CSC file are spread all over it. So strips of columns are turned round, one
    at a time, into a temporary file."""

    def __init__(self, matrix: Any, starts: np.ndarray, opened: ExitStack) -> None:
        self.shape, self._strips = matrix.shape, []
        temporary = opened.enter_context(TemporaryFile())  # noqa: SIM115
        file = opened.enter_context(h5py.File(temporary, "w"))
        firsts = np.unique(starts[:-1] // _STRIP_VALUES, return_index=True)[1].tolist()
        for first, last in zip(firsts, [*firsts[1:], self.shape[1]], strict=True):
            anndata.io.write_elem(file, str(first), matrix[:, first:last].tocsr())
            self._strips.append(anndata.io.sparse_dataset(file[str(first)]))

    def __getitem__(self, rows: slice) -> scipy.sparse.csr_matrix:
        return scipy.sparse.hstack([strip[rows] for strip in self._strips], format="csr")
