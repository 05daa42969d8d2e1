"""Each objective as the shared Gram plus low-rank terms, with a response's own rows left out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from anchorscreen.solvers.gram import Batch, Gram
from anchorscreen.solvers.moments import Moments
from anchorscreen.solvers.projection import centred, deletion_rows, orthonormal_basis, shortened

_LOW_RANK = 12  # beyond this, anchors cost less inside a new Gram than in every scan

# From the left-out rows' positions and standardised values: their residuals, and the hat factor.
Smoother = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass
class Objective:
    """A weighted sum of residual Grams: after the mean, and after a `smoother`.

    `gram` plus `shared_weight` times the outer products of `shared` is that sum over all rows.
    """

    moments: Moments
    own_gram: Gram | None = None  # in place of the moments'
    mean_weight: float = 1.0
    smoother_weight: float = 0.0
    smoother: Smoother | None = None
    shared: np.ndarray = field(default_factory=lambda: np.empty(0))
    shared_weight: float = 0.0

    @property
    def gram(self) -> Gram:
        return self.own_gram or self.moments.gram

    def batch(self, responses: np.ndarray, left_out: np.ndarray, starts: np.ndarray) -> Batch:
        """Response k goes without the rows at positions `left_out[starts[k]:starts[k + 1]]`."""
        shared = self.shared.reshape(-1, self.moments.size)
        parts = 1 if self.smoother is None else 2
        kept = np.append(0, np.cumsum(np.minimum(np.diff(starts), self.moments.size)))
        rows = np.empty((len(shared) + parts * kept[-1], self.moments.size))
        weights = np.full(len(rows), float(self.shared_weight))
        dropped = np.zeros(len(rows), dtype=bool)
        rows[: len(shared)] = shared
        if len(left_out):
            values = self.moments.standardised(left_out)
            constant = np.full((len(left_out), 1), len(self.moments.rows) ** -0.5)
            if self.smoother is not None:
                residuals, hat_factor = self.smoother(left_out, values)
                second = slice(len(shared) + 1, None, 2)
                hat_factor = np.hstack([constant, hat_factor])
                rows[second] = shortened(deletion_rows(residuals, hat_factor, starts), starts)
                weights[second] = -self.smoother_weight
            first = slice(len(shared), None, parts)
            rows[first] = shortened(deletion_rows(values, constant, starts), starts)
            weights[first], dropped[first] = -self.mean_weight, True
        return Batch(responses, len(shared) + parts * kept, rows, weights, dropped)


def least_squares(moments: Moments) -> Objective:
    return Objective(moments)


def anchored(moments: Moments, anchors: np.ndarray, gamma: float) -> Objective:
    """‖r‖² + (γ − 1)‖Πr‖², which is γ‖r‖² − (γ − 1)‖r − Πr‖²."""
    basis = orthonormal_basis(centred(anchors))
    if gamma == 1 or basis.shape[1] == 0:
        return least_squares(moments)
    loadings = moments.times(basis)

    def smoother(positions: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values - basis[positions] @ loadings, basis[positions]

    if len(loadings) <= _LOW_RANK:
        return Objective(moments, None, gamma, 1 - gamma, smoother, loadings, gamma - 1)
    if moments.factor is not None:
        transformed = moments.factor + loadings.T @ ((np.sqrt(gamma) - 1) * basis.T)
        gram = Gram.of_factor(transformed, moments.workers)
    else:
        gram = Gram.of_matrix(moments.gram.exact + (gamma - 1) * (loadings.T @ loadings))
    # Rounding errors scale with the variables before the anchors were taken out of them.
    return Objective(moments, gram._replace(size=max(gram.size, 1.0)), gamma, 1 - gamma, smoother)


def spectral_ridge(eigenvalues: np.ndarray) -> float:
    """Lava's c: the squared median of the non-zero singular values."""
    return float(np.median(np.sqrt(eigenvalues)) ** 2) if len(eigenvalues) else 1.0


def deconfounded(moments: Moments, ridge: float) -> Objective:
    """rᵀKr with K = c (XXᵀ + cI)⁻¹ and c = `ridge`, for X of all the variables."""
    values, vectors = moments.spectrum
    factor = np.ascontiguousarray(vectors * np.sqrt(ridge * values / (values + ridge)))

    def smoother(_: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = rows @ vectors
        residuals = (scores * (ridge / (values + ridge))) @ vectors.T
        return residuals, scores / np.sqrt(values + ridge)

    return Objective(moments, Gram.of_factor(factor, moments.workers), 0.0, 1.0, smoother)
