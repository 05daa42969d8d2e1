"""Taking a few hidden factors out of many variables, without letting outliers steer the fit."""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.spectrum import left_eigenpairs

MAD_TO_SD = 1.482602218505602
OUTLYING = 3.0  # in units of noise
_ROUNDS = 3
_LEAST_REACH, _LEAST_SHARE = 5, 0.03  # of the variables that a factor moves


class Residuals(NamedTuple):
    values: np.ndarray  # samples by variables, in the data's units; 0 where one was missing
    noise: np.ndarray  # each variable's robust SD after the factors; 0 only for a constant
    shared: np.ndarray  # and the SD of what the factors explain


def without_factors(values: np.ndarray) -> Residuals:
    """Principal components of the variables over their noise, with large residuals clipped.

    `values` are taken about 0, and NaN is missing.
    """
    missing = np.isnan(values)
    values = np.where(missing, 0, values).astype(np.float32)
    noise, clipped = _root_mean_square(values), values
    for _ in range(_ROUNDS):
        explained = _factor_part(clipped / np.where(noise > 0, noise, 1)) * noise
        residuals = values - explained
        residuals[missing] = 0
        # The median is 0 for a gene that most cells do not express.
        noise = np.maximum(
            MAD_TO_SD * np.median(np.abs(residuals), axis=0), 0.3 * _root_mean_square(residuals)
        )
        clipped = explained + np.clip(residuals, -OUTLYING * noise, OUTLYING * noise)
    return Residuals(residuals, noise, _root_mean_square(explained))


def _root_mean_square(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", values, values) / max(len(values), 1))


def _factor_part(matrix: np.ndarray) -> np.ndarray:
    """The components that stand above the noise (Gavish and Donoho 2014) and move many variables.

    One that moves few is a link among them, or an outlier, and has to stay in the residuals.
    """
    squares, loadings = left_eigenpairs(matrix.T)
    if len(squares) == 0:
        return matrix
    aspect = min(matrix.shape) / max(matrix.shape)
    above = squares > np.median(squares) * np.polyval([0.56, -0.95, 1.82, 1.43], aspect) ** 2
    loadings = loadings[:, above][:, ::-1][:, : len(squares) // 3]
    reach = 1 / np.sum(np.square(loadings) ** 2, axis=0)
    loadings = loadings[:, reach >= max(_LEAST_REACH, _LEAST_SHARE * len(loadings))]
    return matrix @ loadings @ loadings.T
