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


def adjusted(pvalues: np.ndarray) -> np.ndarray:
    """As scipy.stats.false_discovery_control, without its import and half its memory."""
    order = np.argsort(pvalues)[::-1]
    scaled = pvalues[order] * (len(order) / np.arange(len(order), 0, -1))
    result = np.empty(len(order))
    result[order] = np.minimum.accumulate(scaled, out=scaled)
    return result


def largest_passing(pvalues: np.ndarray, count: int, fdr: float) -> float:
    """The level up to which p-values are discoveries among `count` tests. NaN is no test."""
    small = np.sort(pvalues[pvalues <= fdr])
    passing = np.flatnonzero(small <= fdr * np.arange(1, len(small) + 1) / max(count, 1))
    return fdr * (passing.max(initial=0) + 1) / max(count, 1)
