"""One response, any number of predictors: the path solver on a growing working set."""

from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from anchorscreen.solvers.gram import Batch, Gram
from anchorscreen.solvers.path import Problem, trace_paths

_SMALL = 200  # with this few variables, take all at once
_TOLERANCE = 1e-9


class Solution(NamedTuple):
    coefficients: np.ndarray
    converged: bool


class Quadratic(NamedTuple):
    """‖y − Xβ‖² on centred rows, which may stand for more samples than their own number."""

    X: Any  # an array, or a `Transformed` one if there is a penalty
    y: np.ndarray


def minimise(
    loss: Quadratic, penalty: float, anchors: np.ndarray | None = None, gain: float = 0.0
) -> Solution:
    """Minimise ½‖r‖² + ½ gain · max_k (a_kᵀr)² + penalty · ‖β‖₁.

    Without either penalty, and where β is not identified, this is the β of least norm.
    """
    X, y = loss
    if anchors is None or gain == 0:
        if penalty == 0:
            return Solution(least_norm(X, y), True)
        anchors = np.empty((len(y), 0))
    size = X.shape[1]
    coefficients = np.zeros(size + anchors.shape[1])
    working = np.full(len(coefficients), len(coefficients) <= _SMALL)
    converged = True
    while True:
        if working.any():
            chosen = np.flatnonzero(working)
            part = Quadratic(X[:, np.flatnonzero(working[:size])], y)
            coefficients[chosen], converged = _solve_all(
                part, penalty, anchors[:, working[size:]], gain
            )
        if working.all():
            break
        active = np.flatnonzero(coefficients[:size])
        residual = y - X[:, active] @ coefficients[active]
        multipliers = coefficients[size:]
        gradients = [
            (np.abs((residual - anchors @ multipliers) @ X), penalty, working[:size]),
            (np.abs(residual @ anchors), np.abs(multipliers).sum() / (gain or 1), working[size:]),
        ]
        most_added = max(_SMALL // 2, int(np.count_nonzero(coefficients)))
        if not sum(_add_violators(*gradient, most_added) for gradient in gradients):
            break
    return Solution(coefficients[:size], converged)


def _add_violators(
    gradient: np.ndarray, limit: float, working: np.ndarray, most_added: int
) -> bool:
    """If any variable outside the working set breaks its limit, add the largest."""
    outside = np.flatnonzero(~working)
    if not (gradient[outside] > limit * (1 + _TOLERANCE)).any():
        return False
    working[outside[np.argsort(-gradient[outside])[:most_added]]] = True
    return True


def _solve_all(loss: Quadratic, penalty: float, anchors: np.ndarray, gain: float) -> Solution:
    """Coefficients of the predictors and then of the anchors."""
    size = loss.X.shape[1]
    columns = np.concatenate([loss.y[:, None], loss.X, anchors], axis=1)
    matrix = columns.T @ columns
    scale = np.sqrt(matrix.diagonal())
    varying = scale > 0
    inverse = varying / np.where(varying, scale, 1)
    matrix *= inverse
    matrix *= inverse[:, None]
    # The solver weighs each variable by its "norm": undo the scaling, with the largest weight 1.
    top = inverse[1:].max() or 1.0
    squares = (inverse / top) ** 2
    squares[0] = varying[0]
    alpha = penalty * top * inverse[0]
    problem = Problem(size + 1, min(size, len(columns)), alpha, gain / top**2, weighted=True)
    batch = Batch.plain(np.zeros(1, np.int64), len(matrix))
    paths = trace_paths(Gram.of_matrix(matrix), batch, squares, problem)
    coefficients = np.zeros(len(matrix) + 1)  # the padding lands in the last place
    coefficients[paths.variables[0]] = paths.coefficients[0]
    return Solution(coefficients[1:-1] * inverse[1:] * scale[0], bool(paths.converged[0]))


def least_norm(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least squares. Centred rows of a wide X are one short of full rank, hence the added ones."""
    tall = len(X) > X.shape[1]
    matrix = X.T @ X if tall else X @ X.T
    if not tall and np.abs(matrix.sum(axis=0)).max() <= 1e-10 * matrix.trace():
        matrix += matrix.trace() / len(X) ** 2
    if (factor := reliable_cholesky(matrix)) is None:
        return np.linalg.lstsq(X, y, rcond=1e-11)[0]
    solved = scipy.linalg.lapack.dpotrs(factor, X.T @ y if tall else y)[0]
    return solved if tall else X.T @ solved


def reliable_cholesky(matrix: np.ndarray) -> np.ndarray | None:
    """The upper factor of a Gram, unless it is so ill-conditioned that only its rows would do."""
    scale = np.sqrt(matrix.diagonal())
    if not scale.all():
        return None
    factor, failed = scipy.linalg.lapack.dpotrf(matrix / (scale * scale[:, None]))
    reliable = not failed and scipy.linalg.lapack.dpocon(factor, len(matrix))[0] > 1e-7
    return factor * scale if reliable else None
