"""Tests of invariance along an ordering (Pfister, Bühlmann and Peters 2019).

The rows are cut into blocks, and each run of blocks is compared with the rest: in its regression
coefficients, and in its residual variance. A set's residuals, permuted and regressed again, show
how large the largest differences get by chance (Freedman and Lane 1983).
"""

from itertools import combinations, pairwise

import numpy as np

from anchorscreen.solvers.invariance import EXPLAINED, members
from anchorscreen.solvers.spectrum import positive_eigenpairs
from anchorscreen.spans import spans

_PERMUTED_ENTRIES = 2**22  # held at a time


def sequential_pvalues(
    data: np.ndarray, blocks: int, resamples: int, rng: np.random.Generator
) -> np.ndarray:
    """Of each set of predictors, by its bit mask. `data` is centred, with the response last."""
    n, width = len(data), data.shape[1] - 1
    columns = np.column_stack([data, np.full(n, n**-0.5)])
    edges = np.linspace(0, n, blocks + 1).round().astype(int)
    cross, own = _permuted_moments(columns, edges, resamples, rng)
    # A run that ends with the last block is the rest of one that starts with the first.
    ends = np.array(list(combinations(range(blocks), 2)))
    runs = ((ends[:, :1] <= np.arange(blocks)) & (np.arange(blocks) < ends[:, 1:])).astype(float)
    sets = members(np.arange(2**width), width)
    return np.array([_pvalue(cross, own, runs, np.diff(edges), included) for included in sets])


def _permuted_moments(
    columns: np.ndarray, edges: np.ndarray, resamples: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """By block and permutation, the permuted columns' products with the columns, and their own.

    Every set's residual is a combination of the columns, so no set needs the rows. The first
    permutation leaves them as they are.
    """
    width = columns.shape[1]
    cross, own = np.empty((2, len(edges) - 1, resamples + 1, width, width))
    for part in spans(resamples + 1, max(_PERMUTED_ENTRIES // columns.size, 1)):
        orders = np.tile(np.arange(len(columns)), (part.stop - part.start, 1))
        shuffled = orders[part.start == 0 :]
        rng.permuted(shuffled, axis=1, out=shuffled)
        for block, (start, stop) in enumerate(pairwise(edges)):
            permuted = columns[orders[:, start:stop]]
            cross[block, part] = columns[start:stop].T @ permuted
            own[block, part] = permuted.swapaxes(1, 2) @ permuted
    return cross, own


def _pvalue(
    cross: np.ndarray, own: np.ndarray, runs: np.ndarray, sizes: np.ndarray, included: np.ndarray
) -> float:
    grams, width = own[:, 0], own.shape[-1]
    pooled, design = grams.sum(axis=0), np.eye(width)[:, np.append(included, [False, True])]
    values, vectors = positive_eigenpairs(design.T @ pooled @ design)
    basis = design @ vectors / np.sqrt(values)  # combinations of the columns that are orthonormal
    residual = np.eye(width)[-2] - basis @ (pooled[-2] @ basis)
    if residual @ pooled @ residual <= EXPLAINED * pooled[-2, -2]:
        return 1.0

    # By block and permutation: the new residuals' products with the basis, and their squares.
    shares, by_block = basis.T @ grams @ basis, own.shape[:2]
    products = (cross.reshape(-1, width) @ residual).reshape(*by_block, width) @ basis
    slopes = products.sum(axis=0)
    scores = products - slopes @ shares
    squares = own.reshape(*by_block, -1) @ np.outer(residual, residual).ravel()
    squares -= np.einsum("bpk,pk->bp", products + scores, slopes)
    total = np.maximum(squares.sum(axis=0), EXPLAINED * pooled[-2, -2])

    # Chow's statistic: the share of the squares that a run's own coefficients would explain.
    inside, axes = np.linalg.eigh(np.tensordot(runs, shares, 1))
    spread = inside * (1 - inside)
    axes *= ((spread > 1e-9) / np.sqrt(np.maximum(spread, 1e-9)))[:, None]
    whitened = np.tensordot(runs, scores, 1) @ axes
    coefficients = np.einsum("rpk,rpk->rp", whitened, whitened) / total
    # The log likelihood ratio of two variances against one, up to a constant factor.
    rows = (runs @ sizes / sizes.sum())[:, None]
    share = np.clip(runs @ squares / total, EXPLAINED, 1 - EXPLAINED)
    variances = rows * np.log(rows / share) + (1 - rows) * np.log((1 - rows) / (1 - share))

    largest = np.array([coefficients.max(axis=0), variances.max(axis=0)])
    reached = largest >= largest[:, :1] - EXPLAINED
    return min(1.0, 2 * reached.mean(axis=1).min())
