"""How alike two genes are: each source's cosine, and the weights that join the sources."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.optimize
import scipy.sparse

from anchorscreen.parallel import thread_map
from anchorscreen.spans import spans

# Dense or CSR, with a row for each gene, of zeros where a source lacks it.
Vectors = Any

WEIGHED_CAUSES = 1200  # a few weights need no more, and the cost grows with the cube
_COMPONENTS = 128  # of the profiles, on which the weights are learnt
# Two weak priors, for screens with few targets: weights are alike, and they are small.
_PULL, _PRICE = 0.3, 0.5
_LOG_WEIGHT_RANGE = (-9.0, 4.0)
_EVALUATIONS = 20
_LEAST_CAUSES = 3
_BLOCK = 512
_EXACT_SIDE = 1500  # components of a larger matrix are found by random projection
_FLOOR = 0.1  # of the length of a gene that all sources know


def dots(left: Vectors, right: Vectors, workers: int = 1) -> np.ndarray:
    """The dot product of each row of `left` with each of `right`."""
    products = np.empty((left.shape[0], right.shape[0]), dtype=np.float32)

    def fill(span: slice) -> None:
        block = right[span].T
        products[:, span] = left @ (block.toarray("C") if scipy.sparse.issparse(block) else block)

    thread_map(fill, spans(right.shape[0], _BLOCK), workers)
    return products


def squared_lengths(vectors: Vectors) -> np.ndarray:
    return (vectors * vectors).sum(axis=1)


def unit_rows(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(squared_lengths(vectors))
    return scaled_rows(vectors, 1 / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def scaled_rows(vectors: Vectors, factors: np.ndarray) -> Vectors:
    if isinstance(vectors, np.ndarray):
        return vectors * factors[:, None]
    values = vectors.data * np.repeat(factors, np.diff(vectors.indptr))
    return scipy.sparse.csr_array((values, vectors.indices, vectors.indptr), vectors.shape)


def inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite matrix."""
    if matrix.size == 0:
        return matrix
    factor = scipy.linalg.cholesky(matrix, lower=True, check_finite=False)
    (invert,) = scipy.linalg.get_lapack_funcs(["potri"], [factor])
    lower = invert(factor, lower=True, overwrite_c=True)[0]
    lower += np.tril(lower, -1).T
    return lower


def leading_components(matrix: Vectors, count: int) -> np.ndarray:
    """At most `count` columns that keep most of the rows' dot products: U·S of the SVD."""
    side = min(matrix.shape)
    if min(side, count) == 0:
        return np.zeros((matrix.shape[0], 0), dtype=matrix.dtype)
    if side > _EXACT_SIDE or scipy.sparse.issparse(matrix):
        from sklearn.utils.extmath import randomized_svd

        axes, lengths, _ = randomized_svd(matrix, min(side, count), n_iter=3, random_state=0)
        return axes * lengths
    wide = len(matrix) == side
    gram, wanted = (
        matrix @ matrix.T if wide else matrix.T @ matrix,
        (max(side - count, 0), side - 1),
    )
    squares, axes = scipy.linalg.eigh(gram, subset_by_index=wanted, check_finite=False)
    return axes * np.sqrt(np.maximum(squares, 0)) if wide else matrix @ axes


class Kernel(NamedTuple):
    """The covariance of two causes' profiles, in units of what no source explains.

    With S the weighted sum of the sources' cosines, and U the same at a unit diagonal, it is
    `broad` × S + `sharp` × U². The square favours close relatives, on whom sources agree.
    """

    weights: np.ndarray
    broad: float
    sharp: float

    @classmethod
    def learn(cls, sources: Sequence[Vectors], profiles: np.ndarray) -> "Kernel":
        """The kernel that best predicts each row of the centred `profiles` from the others."""
        if len(profiles) < _LEAST_CAUSES or not profiles.any():
            return cls(np.ones(len(sources), dtype=np.float32), 0.0, 0.0)
        components = leading_components(profiles, _COMPONENTS)
        components /= components.std()
        cosines = np.array([dots(vectors, vectors) for vectors in sources])
        weights = _least_error(cosines, components)
        joined = np.tensordot(weights, cosines, 1)
        scale = _unit_scale(np.diag(joined), weights)
        parts = np.array([joined / weights.sum(), (joined * scale * scale[:, None]) ** 2])
        broad, sharp = _least_error(parts, components)
        return cls(weights, broad / weights.sum(), sharp)

    def between(
        self, left: Sequence[Vectors], right: Sequence[Vectors], workers: int = 1
    ) -> np.ndarray:
        joined = np.zeros((left[0].shape[0], right[0].shape[0]), dtype=np.float32)
        for weight, one, other in zip(self.weights, left, right, strict=True):
            joined += dots(one * weight, other, workers)
        rows, columns = (_unit_scale(self._lengths(side), self.weights) for side in (left, right))
        return self.broad * joined + self.sharp * (joined * rows[:, None] * columns) ** 2

    def diagonal(self, sources: Sequence[Vectors]) -> np.ndarray:
        lengths = self._lengths(sources)
        unit = lengths * _unit_scale(lengths, self.weights) ** 2
        return self.broad * lengths + self.sharp * unit**2

    def _lengths(self, sources: Sequence[Vectors]) -> np.ndarray:
        return self.weights @ np.array([squared_lengths(vectors) for vectors in sources])


def _unit_scale(lengths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A gene that only a useless source knows must not be scaled up to a full say."""
    return 1 / np.sqrt(np.maximum(lengths, _FLOOR * weights.sum()))


def _least_error(kernels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Weights w for ridge regression on Σ w·kernel, by the squared leave-one-out error."""
    count, flat = len(values), kernels.reshape(len(kernels), -1)
    # The constant stands for the mean, which has to leave the row out as well.
    noise_and_mean = np.eye(count, dtype=np.float32) + 1

    def loss(logarithms: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(logarithms).astype(np.float32)
        precision = inverse((weights @ flat).reshape(count, count) + noise_and_mean)
        dual, own = precision @ values, np.diag(precision)[:, None]
        errors = dual / own  # Rasmussen and Williams 2006, equation 5.12
        by_row = np.square(errors).sum(axis=1, keepdims=True)
        total = by_row.sum(dtype=np.float64) + 1e-9
        rooted = precision * np.sqrt(by_row / own).T
        slope = rooted @ rooted.T - (precision @ (errors / own)) @ dual.T
        uneven = logarithms - logarithms.mean()
        by_weight = 2 * count / total * (flat @ slope.ravel()) + _PRICE
        prior = _PULL * uneven @ uneven + _PRICE * weights.sum()
        return count * np.log(total / values.size) + prior, weights * by_weight + 2 * _PULL * uneven

    start = np.full(len(kernels), -np.log(len(kernels)))
    bounds, options = [_LOG_WEIGHT_RANGE] * len(start), {"maxfun": _EVALUATIONS, "ftol": 1e-5}
    found = scipy.optimize.minimize(loss, start, jac=True, bounds=bounds, options=options)
    return np.exp(found.x).astype(np.float32)
