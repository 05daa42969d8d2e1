"""How two genes move together once hidden factors, such as slow growth, are taken out."""

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.knowledge.kernel import unit_rows
from anchorscreen.knowledge.model import coexpressed_values
from anchorscreen.solvers.spectrum import left_eigenpairs

_MAD_TO_SD = 1.4826
_OUTLYING = 3.0  # in units of noise. One knockout upstream of two genes would link them.
_ROUNDS = 3
# Over the median singular value, as a polynomial of the aspect ratio (Gavish and Donoho 2014).
_THRESHOLD = (0.56, -0.95, 1.82, 1.43)
_LEAST_REACH, _LEAST_SHARE = 5, 0.03  # of the genes that a factor moves


class Links:
    """No gene's own knockouts count, so a training cause is treated as a held-out one is."""

    def __init__(self, screen: Screen) -> None:
        self._genes, values = screen.genes, coexpressed_values(screen)
        residuals = _without_factors(values)
        self._vectors = unit_rows((residuals - residuals.mean(axis=0)).T)

    def correlations(self, causes: pd.Index) -> np.ndarray:
        """Causes by genes. NaN for a cause that is not measured."""
        rows = self._genes.get_indexer(causes)
        return np.where(rows[:, None] >= 0, self._vectors[rows] @ self._vectors.T, np.nan)


def _without_factors(values: np.ndarray) -> np.ndarray:
    """Residuals from robust principal components, over their noise and clipped. NaN gives 0."""
    missing, values = np.isnan(values), np.nan_to_num(values)
    values = (values / _positive(_root_mean_square(values))).astype(np.float32)
    noise, clipped = np.ones(values.shape[1], dtype=np.float32), values
    for _ in range(_ROUNDS):
        loadings = _loadings(clipped / noise)
        explained = (clipped / noise) @ loadings @ loadings.T * noise
        residuals = np.where(missing, 0, values - explained)
        # The median is 0 for a gene that most cells do not express.
        robust = _MAD_TO_SD * np.median(np.abs(residuals), axis=0)
        noise = _positive(np.maximum(robust, 0.3 * _root_mean_square(residuals)))
        residuals = np.clip(residuals / noise, -_OUTLYING, _OUTLYING)
        clipped = explained + residuals * noise
    return residuals


def _loadings(matrix: np.ndarray) -> np.ndarray:
    """The components that stand above the noise and move many genes.

    One that moves few is a link among them, or an outlier, and has to stay in the residuals.
    """
    squares, loadings = left_eigenpairs(matrix.T)
    if len(squares) == 0:
        return loadings
    threshold = np.polyval(_THRESHOLD, min(matrix.shape) / max(matrix.shape)) ** 2
    loadings = loadings[:, squares > threshold * np.median(squares)][:, ::-1][
        :, : len(squares) // 3
    ]
    reach = 1 / np.sum(loadings**4, axis=0)
    return loadings[:, reach >= max(_LEAST_REACH, _LEAST_SHARE * len(loadings))]


def _root_mean_square(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(values).mean(axis=0))


def _positive(scales: np.ndarray) -> np.ndarray:
    return np.where(scales > 0, scales, 1)
