"""A matrix with too many columns to copy as float64, such as int8 genotypes in a mapped file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from anchorscreen.solvers.projection import centred
from anchorscreen.spans import spans

_BLOCK_ENTRIES = 2**20  # converted at a time: 8 MB, which stays in the processor's cache


def column_blocks(X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    for part in spans(X.shape[1], max(_BLOCK_ENTRIES // len(X), 256)):
        yield part, X[:, part].astype(np.float64)


def row_gram(X: np.ndarray) -> np.ndarray:
    """X Xᵀ, for X centred."""
    gram = np.zeros((len(X), len(X)))
    for _, block in column_blocks(X):
        block = centred(block)
        gram += block @ block.T
    return gram


@dataclass(frozen=True)
class Transformed:
    """`left` times X centred, of which only the columns asked for are ever formed."""

    left: np.ndarray
    X: np.ndarray
    __array_ufunc__ = None  # so that numpy leaves `vector @ self` to this class

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), self.X.shape[1]

    def __getitem__(self, index: tuple[slice, np.ndarray]) -> np.ndarray:
        return self.left @ centred(self.X[index].astype(np.float64))

    def __rmatmul__(self, vector: np.ndarray) -> np.ndarray:
        weights = centred(vector @ self.left)
        parts = [weights @ np.subtract(b, b[0].copy(), out=b) for _, b in column_blocks(self.X)]
        return np.concatenate(parts)
