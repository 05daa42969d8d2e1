"""Taking a few hidden factors out of many variables, without letting outliers steer the fit."""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.spectrum import left_eigenpairs

MAD_TO_SD = 1.482602218505602
OUTLYING = 3.0  # in units of noise
_ROUNDS = 3
_THRESHOLDS = np.geomspace(2.5, 0.5, 40)  # in units of a loading's root mean square
_SHEARS, _FAINT = 15, 0.6
_LEAST_REACH, _LEAST_SHARE = 5, 0.03  # of the variables that a factor moves


class Residuals(NamedTuple):
    values: np.ndarray  # samples by variables, in the data's units; 0 where one was missing
    noise: np.ndarray  # each variable's robust SD after the factors; 0 only for a constant
    shared: np.ndarray  # and the SD of what the factors explain
    loadings: np.ndarray  # variables by factors, orthonormal, of the variables over their noise


def without_factors(values: np.ndarray) -> Residuals:
    """Principal components of the variables over their noise, with large residuals clipped.

    `values` are taken about 0, and NaN is missing.
    """
    missing = np.isnan(values)
    values = np.where(missing, 0, values).astype(np.float32)
    noise, clipped = _root_mean_square(values), values
    for _ in range(_ROUNDS):
        scaled = clipped / np.where(noise > 0, noise, 1)
        loadings = _loadings(scaled)
        explained = scaled @ loadings @ loadings.T * noise
        residuals = values - explained
        residuals[missing] = 0
        # The median is 0 for a gene that most cells do not express.
        noise = np.maximum(
            MAD_TO_SD * np.median(np.abs(residuals), axis=0), 0.3 * _root_mean_square(residuals)
        )
        clipped = explained + np.clip(residuals, -OUTLYING * noise, OUTLYING * noise)
    return Residuals(residuals, noise, _root_mean_square(explained), loadings)


def sparsest(loadings: np.ndarray) -> np.ndarray:
    """The mixtures of orthonormal loadings that leave most variables near 0, each of unit power.

    They are first rotated towards their own large entries, and then sheared, since real factors
    are never quite orthogonal.
    """
    start = mixed = loadings.astype(np.float64) * np.sqrt(len(loadings))
    for threshold in _THRESHOLDS:
        left, _, right = np.linalg.svd(start.T @ (mixed - np.clip(mixed, -threshold, threshold)))
        mixed = start @ (left @ right)
    for _ in range(_SHEARS):
        large = mixed * (np.abs(mixed) > _FAINT)
        mixed = mixed @ (np.linalg.pinv(large.T @ mixed) @ (large.T @ large))
        mixed /= np.maximum(_root_mean_square(mixed), 1e-9)
    return mixed


def _root_mean_square(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", values, values) / max(len(values), 1))


def _loadings(matrix: np.ndarray) -> np.ndarray:
    """The components that stand above the noise (Gavish and Donoho 2014) and move many variables.

    One that moves few is a link among them, or an outlier, and has to stay in the residuals.
    """
    squares, loadings = left_eigenpairs(matrix.T)
    if len(squares) == 0:
        return loadings
    aspect = min(matrix.shape) / max(matrix.shape)
    above = squares > np.median(squares) * np.polyval([0.56, -0.95, 1.82, 1.43], aspect) ** 2
    loadings = loadings[:, above][:, ::-1][:, : len(squares) // 3]
    reach = 1 / np.sum(np.square(loadings) ** 2, axis=0)
    return loadings[:, reach >= max(_LEAST_REACH, _LEAST_SHARE * len(loadings))]
