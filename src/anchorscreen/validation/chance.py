"""What a random order achieves, and how far a result could move with other held-out targets."""

from typing import Any

import numpy as np
from scipy.special import digamma, gammaln, ndtr, stdtrit

from anchorscreen.validation.curves import Curve, average_precision, thinned

_RESAMPLES = 2000
TAIL = 0.025


def random_band(n_pairs: int, n_true: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Numbers of pairs called, and the central 95% of the true ones among them."""
    called = thinned(n_pairs + 1, 100, 200)
    bounds = np.array([_hypergeometric_bounds(n_pairs, n_true, count) for count in called])
    return called, bounds[:, 0], bounds[:, 1]


def _hypergeometric_bounds(n_pairs: int, n_true: int, called: int) -> np.ndarray:
    """scipy.stats needs minutes for this at nine million pairs."""
    mean, n_false = called * n_true / max(n_pairs, 1), n_pairs - n_true
    reach = 10 * np.sqrt(mean) + 10
    true = np.arange(
        max(0, called - n_false, int(mean - reach)), min(called, n_true, int(mean + reach)) + 1
    )
    counts = (true, n_true - true, called - true, n_false - called + true)
    log_mass = -sum(gammaln(count + 1.0) for count in counts)
    mass = np.cumsum(np.exp(log_mass - np.max(log_mass)))
    return true[np.searchsorted(mass / mass[-1], [TAIL, 1 - TAIL])]


def chance_precision(n_pairs: Any, n_true: Any) -> Any:
    """The expected average precision of a random order, which is a little above the true share."""
    harmonic = digamma(n_pairs + 1.0) + np.euler_gamma
    with np.errstate(divide="ignore", invalid="ignore"):
        return (n_true - 1 + harmonic / n_pairs * (n_pairs - n_true)) / (n_pairs - 1.0)


class Resamples:
    """Draws of the held-out perturbations, since pairs that share a cause are not independent."""

    def __init__(self, pairs_by_cause: np.ndarray, true_by_cause: np.ndarray, seed: int) -> None:
        self._pairs, self._true = pairs_by_cause, true_by_cause
        present = pairs_by_cause > 0
        self._size = int(present.sum())
        self._weights = np.zeros((_RESAMPLES, len(present)))
        if self._size:
            self._weights += np.random.default_rng(seed).multinomial(
                self._size, present / self._size, _RESAMPLES
            )

    def precisions(
        self, curve: Curve, rows: np.ndarray, scores: np.ndarray, is_true: np.ndarray
    ) -> np.ndarray:
        """Average precision in each draw. `rows` are the causes of the scored pairs."""
        finite = curve.thresholds[np.isfinite(curve.thresholds)]
        # Far down a long ranking, neighbouring thresholds are merged, and the bias taken off.
        rising = finite[thinned(len(finite), 100, 300)][::-1]
        width = len(rising) + 1
        cells = rows * width + (len(rising) - np.searchsorted(rising, scores, side="right"))
        totals = []
        for counted, whole in ((cells[is_true], self._true), (cells, self._pairs)):
            running = (
                np.bincount(counted, minlength=len(whole) * width).reshape(-1, width).cumsum(1)
            )
            running[:, -1] = whole
            totals.append(running)
        merged = average_precision(*(total.sum(axis=0) for total in totals))
        draws = average_precision(*(self._weights @ total for total in totals))
        return draws + (curve.average_precision - merged)

    def _widened(self, tail: float) -> float:
        """Percentiles of few causes are too narrow, so go as far out as Student's t would."""
        freedom = self._size - 1
        return float(ndtr(np.sqrt(self._size / freedom) * stdtrit(freedom, tail)))

    def interval(self, draws: np.ndarray) -> tuple[float, float]:
        if self._size < 2 or np.isnan(draws).all():
            return np.nan, np.nan
        low, high = np.nanquantile(draws, [tail := self._widened(TAIL), 1 - tail])
        return max(float(low), 0.0), float(high)

    def share_intervals(self, parts: np.ndarray, wholes: np.ndarray) -> tuple[np.ndarray, ...]:
        """For counts of causes by bins. A draw that leaves a bin empty allows any share."""
        if self._size < 2:
            return np.zeros(parts.shape[1]), np.ones(parts.shape[1])
        whole, tail = self._weights @ wholes, self._widened(TAIL)
        shares = self._weights @ parts / np.maximum(whole, 1)
        at_most = np.where(whole > 0, shares, 1)
        return np.quantile(shares, tail, axis=0), np.quantile(at_most, 1 - tail, axis=0)

    def beats(self, draws: np.ndarray, others: np.ndarray, comparisons: int) -> bool:
        """At 95%, shared among the `comparisons`. A draw with no true pair is no win."""
        if self._size < 2:
            return False
        return bool(np.mean(~(draws > others)) <= self._widened(TAIL / comparisons))
