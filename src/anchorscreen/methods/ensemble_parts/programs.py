"""Hidden factors as natural experiments: a cause passes on to its responses whatever moves it.

A factor that moves a minority of the genes is a program. If the cause is in it and the response
is not, the response's loading is the cause's times the slope, and the same slope in every program.
"""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.factors import sparsest

_SLOPES = np.array([-0.8, -0.45, -0.25, -0.12, 0.12, 0.25, 0.45, 0.8], dtype=np.float32)
_MOST_PROGRAMS = 8  # of each cause, its strongest
_RELIABILITY = 0.5  # the share of a cause's noise that is real, and so passed on
_MEMBER = 3.5  # the z from which a gene is clearly in a program
_TAIL = 4.0  # the scale of the members' loadings, which are taken to be Cauchy


class Passed(NamedTuple):
    """Causes by genes. The evidence is a log Bayes factor against a slope of 0."""

    evidence: np.ndarray
    of_programs: np.ndarray  # the part of it that the programs gave
    slopes: np.ndarray  # posterior means, between genes in units of their noise


class Programs:
    def __init__(self, loadings: np.ndarray) -> None:
        mixed = sparsest(loadings).T
        # Those outside a program show its error, so a low quantile sets the scale.
        sizes = np.abs(mixed[:, loadings.any(axis=1)])
        error = np.quantile(sizes, 0.35, axis=1, keepdims=True) / 0.55 if sizes.size else 1
        self._z = (mixed / np.maximum(error, 0.01)).astype(np.float32)
        clear = (np.abs(self._z) > _MEMBER).mean(axis=1, keepdims=True, dtype=np.float32)
        self._members = np.minimum(2 * clear + 0.02, 0.6)
        self._unlinked = _log_density(self._z, 1, self._members)

    def passed(self, causes: np.ndarray, link_z: np.ndarray, chance: float) -> Passed:
        """Joined with the residuals' correlations, given as `link_z` in units of `chance`."""
        slopes = _SLOPES[:, None]
        real = _RELIABILITY * slopes
        expected_z = real / np.sqrt(1 + real**2) / chance
        results = np.empty((3, *link_z.shape), dtype=np.float32)
        for row, cause in enumerate(causes):
            own = np.argsort(-np.abs(self._z[:, cause]), kind="stable")[:_MOST_PROGRAMS]
            rest = self._z[own] - (slopes * self._z[own, cause])[..., None]
            linked = _log_density(rest, 1 + slopes[..., None] ** 2, self._members[own])
            of_programs = linked.sum(axis=1) - self._unlinked[own].sum(axis=0)
            both = of_programs + expected_z * (link_z[row] - expected_z / 2)
            weights = np.exp(both - (largest := both.max(axis=0)))
            weights /= (total := weights.sum(axis=0))
            evidence = largest + np.log(total / len(slopes))
            results[:, row] = evidence, (weights * of_programs).sum(axis=0), _SLOPES @ weights
        results[:, np.arange(len(causes)), causes] = 0
        return Passed(*results)


def _log_density(z: np.ndarray, variance: np.ndarray | int, members: np.ndarray) -> np.ndarray:
    """Up to a constant: error alone, or with the chance `members` a loading of the gene's own."""
    squares = z * z
    outside = np.exp(squares * (-0.5 / variance)) * ((1 - members) / variance**0.5)
    return np.log(outside + members * (_TAIL * (2 / np.pi) ** 0.5) / (_TAIL**2 + squares))
