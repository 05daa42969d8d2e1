"""A screen as its file gives it, before labels are read or values normalised."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.spans import spans

# Dense or CSR, in memory or on disk: anything with a shape that gives its rows for a slice.
Matrix = Any
_BLOCK_ENTRIES = 16_000_000


@dataclass
class Raw:
    matrix: Matrix  # samples by genes
    obs: pd.DataFrame
    var: pd.DataFrame
    notes: list[str] = field(default_factory=list)  # each reads "topic: what was done"
    simulated: bool = False
    # Where the format itself settles what would otherwise be a setting.
    implied: dict[str, Any] = field(default_factory=dict)
    obsm: dict[str, Any] = field(default_factory=dict)
    padj: np.ndarray | None = None  # of a table of effects, in the matrix's shape
    uns: dict[str, Any] = field(default_factory=dict)  # of a dataset that anchorscreen wrote


def row_blocks(matrix: Matrix) -> list[slice]:
    return spans(matrix.shape[0], max(_BLOCK_ENTRIES // max(matrix.shape[1], 1), 1))


def dense(block: Matrix) -> np.ndarray:
    values = block.toarray() if scipy.sparse.issparse(block) else block
    return np.ascontiguousarray(values, dtype=np.float64)


def stacked(blocks: list[Matrix]) -> Matrix:
    return (
        scipy.sparse.vstack(blocks, "csr")
        if scipy.sparse.issparse(blocks[0])
        else np.vstack(blocks)
    )


def take_rows(matrix: Matrix, rows: np.ndarray) -> Matrix:
    """Some rows, sparse if the matrix is. A view, where they are a run of a dense array."""
    if len(rows) == 0:
        return matrix[0:0]
    if (np.diff(rows) == 1).all():
        return matrix[int(rows[0]) : int(rows[-1]) + 1]
    if isinstance(matrix, np.ndarray) or scipy.sparse.issparse(matrix):
        return matrix[rows]
    rising, places = np.unique(rows, return_inverse=True)  # files are read front to back
    return matrix[rising][places]


def names(values: Any) -> pd.Index:
    """Names as text, whether they were stored as bytes, numbers or text."""
    text = [v.decode() if isinstance(v, bytes) else str(v) for v in np.ravel(values).tolist()]
    return pd.Index(text, dtype=object)
