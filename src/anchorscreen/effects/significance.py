"""Variances shrunk across genes (Smyth 2004), and Benjamini and Hochberg's correction."""

import numpy as np
from scipy.special import digamma, polygamma

_NEWTON_STEPS = 20  # Smyth's iteration converges monotonically, within about six


def moderated(variance: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's posterior variance and its degrees of freedom, as limma's eBayes gives them.

    A gene that does not vary says nothing of its noise, and gets the prior. NaN if none varies.
    """
    varies = (variance > 0) & (freedom > 0)
    if not varies.any():
        return np.full(len(variance), np.nan), np.zeros(len(variance))
    prior, weight = _prior(variance[varies], freedom[varies] / 2)
    own, variance = np.where(varies, freedom, 0), np.where(varies, variance, 0)
    total = np.minimum(own + weight, own.sum())
    return prior + (variance - prior) * own / (own + weight), total


def _prior(variance: np.ndarray, half: np.ndarray) -> tuple[float, float]:
    """The scaled F distribution with the same mean and variance of the logarithms."""
    logs = np.log(variance) - digamma(half) + np.log(half)
    excess = logs.var(ddof=1) - polygamma(1, half).mean() if len(logs) > 1 else 0
    if excess <= 0:
        return float(variance.mean()), np.inf
    root = 0.5 + 1 / excess  # of trigamma(root) = excess
    for _ in range(_NEWTON_STEPS):
        trigamma = polygamma(1, root)
        root += trigamma * (1 - trigamma / excess) / polygamma(2, root)
    return float(np.exp(logs.mean() + digamma(root) - np.log(root))), float(2 * root)


class Adjustment:
    """Benjamini and Hochberg's q as a step function of p, so that it need not be stored by pair."""

    def __init__(self, pvalues: np.ndarray) -> None:
        """All the p-values of a family, which are sorted in place."""
        pvalues.sort()
        scaled = np.arange(1.0, len(pvalues) + 1)
        np.divide(pvalues, scaled, out=scaled)
        np.minimum.accumulate(scaled[::-1], out=scaled[::-1])
        ends = np.flatnonzero(np.append(scaled[:-1] < scaled[1:], True)[: len(scaled)])
        self._pvalues, self._qvalues = pvalues[ends], scaled[ends] * len(pvalues)

    def __call__(self, pvalues: np.ndarray) -> np.ndarray:
        order, qvalues = np.argsort(pvalues, axis=None), np.empty(pvalues.shape)
        steps = np.searchsorted(self._pvalues, pvalues.take(order))  # far quicker in order
        qvalues.put(order, np.append(self._qvalues, np.nan)[steps])
        return qvalues


def adjusted(pvalues: np.ndarray) -> np.ndarray:
    """As scipy.stats.false_discovery_control, without the time that its import takes."""
    return Adjustment(pvalues.copy())(pvalues)


def largest_passing(pvalues: np.ndarray, count: int, fdr: float) -> float:
    """The level up to which p-values are discoveries among `count` tests. NaN is no test."""
    small = np.sort(pvalues[pvalues <= fdr])
    passing = np.flatnonzero(small <= fdr * np.arange(1, len(small) + 1) / max(count, 1))
    return fdr * (passing.max(initial=0) + 1) / max(count, 1)
