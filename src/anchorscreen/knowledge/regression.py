"""Gaussian process regression of whole profiles on a kernel between the causes.

Tables are causes by genes, centred on each gene's mean, with NaN for a pair that was not measured.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from anchorscreen.knowledge.kernel import Kernel, Vectors, inverse
from anchorscreen.parallel import thread_map
from anchorscreen.spans import spans

_WEAKEST = 0.2  # no cause is expected to do less than this share of the average
_FILL_ROUNDS, _FEW_MISSING = 3, 0.02
_LARGE = 0.99  # the quantile of the predictions from which their relative error is measured
_BLOCK = 1024
# For scattered pairs, relative to the noise: the variance of a response's own function of the
# cause, and of what a cause does to like responses beyond what its relatives do. Both were chosen
# on splits of PerturbQA's training targets.
_OWN_FUNCTION, _UNLIKE_RELATIVES = 0.5, 1.0
_STEPS = 15  # of conjugate gradients


def product(left: np.ndarray, right: np.ndarray, workers: int) -> np.ndarray:
    result = np.empty((len(left), right.shape[1]), dtype=np.float32)
    thread_map(
        lambda s: np.matmul(left[s], right, out=result[s]), spans(len(left), _BLOCK), workers
    )
    return result


class Smoother:
    """Predicts a cause as a weighted sum of the training causes, alike for all genes.

    Relatives of strong knockouts vary more than others do, so a first pass predicts each cause's
    `strength`, and the second scales its variance by that.
    """

    def __init__(
        self, kernel: Kernel, sources: Sequence[Vectors], strength: np.ndarray, workers: int = 1
    ) -> None:
        self._kernel, self._sources, self._workers = kernel, sources, workers
        covariance = kernel.between(sources, sources, workers)
        precision = _precision(covariance)
        excess = (strength / strength.mean() - 1 if strength.any() else strength).astype(np.float32)
        self._strength_dual = precision @ excess
        self._amplitude = _amplitude(excess - self._strength_dual / np.diag(precision))
        del precision
        covariance *= self._amplitude
        covariance *= self._amplitude[:, None]
        self._precision = _precision(covariance)

    def weights(self, sources: Sequence[Vectors]) -> tuple[np.ndarray, np.ndarray]:
        """New causes by training causes, and the variance of each one's error over the noise's."""
        covariance = self._kernel.between(sources, self._sources, self._workers)
        amplitude = _amplitude((covariance + 1) @ self._strength_dual)
        covariance = covariance * amplitude[:, None] * self._amplitude + 1
        weights = product(covariance, self._precision, self._workers)
        before = self._kernel.diagonal(sources) * amplitude**2 + 1
        return weights, 1 + np.maximum(before - np.einsum("ij,ij->i", weights, covariance), 0)

    def left_out(self, table: np.ndarray) -> np.ndarray:
        """Each row of a table without gaps, as the other rows predict it."""
        dual = product(self._precision, table, self._workers)
        return table - dual / np.diag(self._precision)[:, None]

    def filled(self, table: np.ndarray) -> np.ndarray:
        """With the gaps predicted. Zeros there would pull every prediction towards the mean."""
        missing, filled = np.isnan(table), np.nan_to_num(table)
        for _ in range(_FILL_ROUNDS if missing.sum() > _FEW_MISSING * missing.size else 0):
            np.copyto(filled, self.left_out(filled), where=missing)
        return filled

    def errors(self, table: np.ndarray) -> tuple[np.ndarray, float]:
        """From the leave-one-out errors: each gene's noise variance, and the further variance of
        a prediction over its own square, since large effects are also the ones missed by most."""
        present, filled = ~np.isnan(table), np.nan_to_num(table)
        predicted = self.left_out(filled) * present
        squares, sizes = np.square(filled - predicted), np.square(predicted)
        precision, counts = np.diag(self._precision), np.maximum(present.sum(axis=0), 1)
        noise, relative = precision @ squares / counts, 0.0
        if sizes.any():
            large = sizes >= np.quantile(sizes[sizes > 0], _LARGE)
            rows, columns = large.nonzero()
            beyond = (squares[large] - noise[columns] / precision[rows]).sum() / sizes[large].sum()
            relative = float(np.clip(beyond, 0, 1))
        return np.maximum(noise - relative * precision @ sizes / counts, noise / 4), relative


def _precision(covariance: np.ndarray) -> np.ndarray:
    """With noise of variance 1, and a constant for the error of the mean."""
    total = covariance + 1
    total[np.diag_indices_from(total)] += 1
    return inverse(total)


def _amplitude(excess: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(1 + excess, _WEAKEST))


class ScatteredPairs:
    """For a table that is mostly gaps, where a response must also borrow from others like it.

    The covariance of two pairs is K(causes) × (own·[same response] + R(responses)), where
    R = `responses` × its transpose. Only the measured pairs enter the equations.
    """

    def __init__(self, covariance: np.ndarray, table: np.ndarray, responses: np.ndarray) -> None:
        rows, columns = np.nonzero(~np.isnan(table))
        values = table[rows, columns]
        starts = np.searchsorted(rows, np.arange(len(table) + 1))

        def as_table(entries: np.ndarray) -> scipy.sparse.csr_array:
            return scipy.sparse.csr_array((entries, columns, starts), table.shape)

        def times_covariance(entries: np.ndarray) -> np.ndarray:
            dual = as_table(entries)
            factors = dual @ responses
            shared = (covariance @ factors + _UNLIKE_RELATIVES * factors) @ responses.T
            own = (dual.T @ covariance)[columns, rows]
            return entries + _OWN_FUNCTION * own + shared[rows, columns]

        shape = (len(values), len(values))
        system = scipy.sparse.linalg.LinearOperator(shape, times_covariance, dtype=np.float32)
        self._dual = as_table(scipy.sparse.linalg.cg(system, values, maxiter=_STEPS)[0])
        self._responses = responses

    def predict(self, covariance: np.ndarray) -> np.ndarray:
        """From the covariance of new causes with the training causes."""
        shared = covariance @ (self._dual @ self._responses) @ self._responses.T
        return _OWN_FUNCTION * (covariance @ self._dual) + shared
