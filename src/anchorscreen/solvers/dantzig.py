"""Hidden ICP, the causal Dantzig, for many small regressions at once."""

import numpy as np
from scipy.special import ndtri, stdtr

from anchorscreen.solvers.environments import Regressions
from anchorscreen.solvers.intervals import Estimates
from anchorscreen.solvers.limits import MIN_SAMPLES

_CONDITION = 1e12  # an inverse with a larger entry has kept under 4 of float64's 16 digits


def causal_dantzig(regressions: Regressions, products: np.ndarray, alpha: float) -> Estimates:
    """Set each environment against the rest. `products` are the regressions' own.

    Where no environment identifies a fit, its estimates are NaN and its p-values 1.
    """
    padding = regressions.variables[:, :-1] < 0
    counts = products[:, :, -1, -1]
    tested = np.maximum((counts >= MIN_SAMPLES).sum(axis=1, keepdims=True), 1)
    freedom = counts.sum(axis=1, keepdims=True) - 1
    estimates, errors = [], []
    for environment in range(products.shape[1] if products.shape[1] > 2 else 1):
        with np.errstate(divide="ignore", invalid="ignore"):
            estimate, error = _one_against_rest(regressions, products, environment, padding)
        estimates.append(np.where(padding, np.nan, estimate))
        errors.append(error)
    estimate, error = np.array(estimates), np.array(errors)
    tails = stdtr(freedom, -np.abs(estimate) / np.maximum(error, 1e-10))
    half_width = ndtri(np.maximum(0.5, 1 - alpha / (2 * tested))) * error
    lower, upper = np.fmax.reduce(estimate - half_width), np.fmin.reduce(estimate + half_width)
    empty = lower > upper
    found = (~np.isnan(estimate)).sum(axis=0)
    return Estimates(
        np.nansum(estimate, axis=0) / np.where(found, found, np.nan),
        np.fmin(1.0, 2 * tested * np.fmin.reduce(tails)),
        np.where(empty, np.nan, lower),
        np.where(empty, np.nan, upper),
    )


def _sides(products: np.ndarray, environment: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Mean products and counts, inside an environment and outside it."""
    inside, outside = products[:, environment], np.delete(products, environment, 1).sum(axis=1)
    return [(side / side[:, -1:, -1:], side[:, -1:, -1:]) for side in (inside, outside)]


def _one_against_rest(
    regressions: Regressions, products: np.ndarray, environment: int, padding: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    (inside, n_inside), (outside, n_outside) = _sides(products, environment)
    identity = np.eye(padding.shape[1])
    scale = np.sqrt((inside + outside).diagonal(axis1=1, axis2=2)[:, :-2]) + padding
    scales = scale[:, :, None] * scale[:, None, :]
    difference = (inside - outside)[:, :-2, :-2] / scales + identity * padding[:, None]
    usable = np.minimum(n_inside, n_outside) >= MIN_SAMPLES
    usable &= np.isfinite(np.linalg.slogdet(difference).logabsdet)[:, None, None]
    inverse = np.linalg.inv(np.where(usable, difference, identity))
    usable &= np.abs(inverse).max(axis=(1, 2), keepdims=True, initial=0) < _CONDITION
    inverse = np.where(usable, inverse / scales, np.nan)
    estimate = (inverse @ (inside - outside)[:, :-2, -2:-1])[:, :, 0]

    covariance = np.zeros_like(inverse)
    for side, count in _sides(regressions.products(np.nan_to_num(estimate)), environment):
        mean = side[:, :-2, -1:]
        covariance += (side[:, :-2, :-2] - mean * mean.swapaxes(1, 2)) / (count - 1)
    return estimate, np.sqrt(np.abs(((inverse @ covariance) * inverse).sum(axis=2)))
