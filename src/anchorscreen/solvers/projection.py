"""Projections on the anchors, through an orthonormal basis and never an n×n matrix."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from anchorscreen.solvers.spectrum import left_eigenpairs

_SPANNED = 1e-9  # a leverage this near 1 means that the rows alone hold a direction of the basis


def orthonormal_basis(design: np.ndarray, norms: np.ndarray | None = None) -> np.ndarray:
    """A basis of the columns. One that is rounding error beside its `norms` is left out."""
    if norms is None:
        norms = np.linalg.norm(design, axis=0)
    return left_eigenpairs(design[:, norms > 0] / norms[norms > 0], scale=1.0)[1]


def centred(design: np.ndarray) -> np.ndarray:
    """Columns minus their means, and exactly zero where they are constant."""
    shifted = design - design[0]
    shifted -= np.ones(len(shifted)) @ shifted / len(shifted)
    return shifted


def deletion_rows(residuals: np.ndarray, hat_factor: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """V such that leaving out the rows `starts[k]:starts[k + 1]` takes VᵀV off the residual Gram.

    Leaving rows out equals giving each a dummy variable, so V = (I − H)^-½ · residuals, with
    H = hat_factor · hat_factorᵀ their block of the hat matrix. `residuals` is overwritten.
    """
    sizes = np.diff(starts)
    leverage = np.einsum("ij,ij->i", hat_factor, hat_factor)
    if len(residuals) == np.count_nonzero(sizes):  # one row each
        return np.multiply(residuals, _inflation(leverage)[:, None], out=residuals)
    residuals *= np.where(np.repeat(sizes, sizes) == 1, _inflation(leverage), 1)[:, None]
    for group in np.flatnonzero(sizes > 1):
        rows = slice(starts[group], starts[group + 1])
        shares, left = left_eigenpairs(hat_factor[rows], scale=1.0)
        residuals[rows] += (left * (_inflation(shares) - 1)) @ (left.T @ residuals[rows])
    return residuals


def shortened(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The groups `starts[k]:starts[k + 1]` of rows, each with the same VᵀV and at most square."""

    def root(group: np.ndarray) -> np.ndarray:
        factor, pivots, rank, _ = dpstrf(group.T @ group)  # Cholesky, for any rank
        factor[rank:] = 0
        return np.triu(factor)[:, np.argsort(pivots)]

    if np.diff(starts).max() <= rows.shape[1]:
        return rows
    return np.vstack([root(g) if len(g) > g.shape[1] else g for g in np.split(rows, starts[1:-1])])


def _inflation(leverage: np.ndarray) -> np.ndarray:
    free = 1 - leverage
    return (free > _SPANNED) / np.sqrt(np.maximum(free, _SPANNED))
