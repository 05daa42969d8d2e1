"""A linear structural equation model with anchors: Bühlmann 2018, equation 4."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from anchorscreen.errors import InputError


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    anchors: np.ndarray
    hidden: np.ndarray


class StructuralEquationModel:
    """V = B V + M A + v + ε, for V = (Y, X, H), with the last `n_hidden` variables hidden.

    `B[i, j]` is the direct effect of variable j on variable i. It may be sparse and may have
    cycles, as long as I − B is invertible. `M[i, k]` is the effect of anchor k on variable i.
    The anchors A are independent with mean 0 and variance 1, the noise ε is independent Gaussian
    with standard deviations `noise`, and v is a shift intervention.

    >>> model = StructuralEquationModel([[0, 1, 2], [0, 0, 1], [0, 0, 0]], [[0], [1], [0]], 1)
    >>> model.worst_case_risk([1.0], strength=10)  # the causal coefficient ignores shifts of X
    5.0
    """

    def __init__(self, B: Any, M: Any = None, n_hidden: int = 0, noise: Any = 1.0) -> None:
        self.B = scipy.sparse.csc_array(B if scipy.sparse.issparse(B) else np.asarray(B, float))
        size = self.B.shape[0]
        self.M = np.zeros((size, 0)) if M is None else np.asarray(M, dtype=float)
        if self.B.shape != (size, size) or self.M.ndim != 2 or len(self.M) != size:
            raise InputError(
                f"B must be square, with M's rows: not {self.B.shape}, {self.M.shape}."
            )
        if not 0 <= n_hidden < size:
            raise InputError(f"n_hidden must be from 0 to {size - 1}, not {n_hidden}.")
        self.n_hidden, self.n_predictors = n_hidden, size - n_hidden - 1
        self.noise = np.broadcast_to(np.asarray(noise, dtype=float), size)
        # With the cycles' variables together and the rest in causal order, the factors stay sparse.
        self._order = np.argsort(connected_components(self.B, connection="strong")[1])
        system = (scipy.sparse.eye_array(size).tocsc() - self.B)[self._order][:, self._order]
        try:
            self._system = splu(system.tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0.1)
        except RuntimeError:
            raise InputError("I − B is singular: a cycle has no equilibrium.") from None

    def propagate(self, inputs: np.ndarray) -> np.ndarray:
        """The equilibrium (I − B)⁻¹ u for each row u of `inputs`."""
        solved = self._system.solve(np.take(inputs, self._order, axis=-1).astype(float).T).T
        return np.take(solved, np.argsort(self._order), axis=-1)

    def total_effects(self, variables: Sequence[int] | np.ndarray) -> np.ndarray:
        """Row k: how every variable moves when `variables[k]` is forced up by 1."""
        effects = self._impulses(variables)
        return effects / effects[np.arange(len(effects)), variables][:, None]

    def _impulses(self, variables: Sequence[int] | np.ndarray) -> np.ndarray:
        return self.propagate(np.asarray(variables)[:, None] == np.arange(len(self.noise)))

    def _knocked_out(self, values: np.ndarray, knockouts: Mapping[int, float]) -> np.ndarray:
        """Add the inputs that hold the variables at their levels, which cuts their equations."""
        if not knockouts:
            return values
        held, impulses = list(knockouts), self._impulses(list(knockouts))
        gaps = np.array(list(knockouts.values())) - values[:, held]
        return values + np.linalg.solve(impulses[:, held].T, gaps.T).T @ impulses

    def sample(
        self,
        n: int,
        shift: Any = 0.0,
        knockouts: Mapping[int, float] | None = None,
        seed: int | np.random.Generator | None = None,
    ) -> Sample:
        """Draw n samples. `shift` is v, one for all or a row each; `knockouts` fix variables."""
        rng = np.random.default_rng(seed)
        anchors = rng.standard_normal((n, self.M.shape[1]))
        inputs = rng.standard_normal((n, len(self.noise))) * self.noise + anchors @ self.M.T + shift
        values = self._knocked_out(self.propagate(inputs), knockouts or {})
        observed = 1 + self.n_predictors
        return Sample(values[:, 1:observed], values[:, 0], anchors, values[:, observed:])

    def moments(
        self, shift: Any = 0.0, knockouts: Mapping[int, float] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The population mean and covariance of (Y, X, H, A), under a fixed shift."""
        knockouts, n_anchors = knockouts or {}, self.M.shape[1]
        mean = self._knocked_out(self.propagate(np.zeros((1, len(self.noise))) + shift), knockouts)
        loadings = self._knocked_out(self._loadings, dict.fromkeys(knockouts, 0.0))
        loadings = np.hstack([loadings, np.eye(len(loadings), n_anchors)])
        return np.concatenate([mean[0], np.zeros(n_anchors)]), loadings.T @ loadings

    @cached_property
    def _loadings(self) -> np.ndarray:
        """The variables' response to each anchor and then to each noise term."""
        return self.propagate(np.vstack([self.M.T, np.diag(self.noise)]))

    def _residual(self, coefficients: Any) -> np.ndarray:
        if np.shape(coefficients) != (self.n_predictors,):
            raise InputError(f"there must be {self.n_predictors} coefficients, one for each of X.")
        return np.concatenate([[1.0], -np.asarray(coefficients, float), np.zeros(self.n_hidden)])

    def risk(self, coefficients: Any, shift: Any = 0.0) -> float:
        """E[(Y − Xb)²] under a fixed shift."""
        residual = self._residual(coefficients)
        bias = self.propagate(np.zeros(len(residual)) + shift) @ residual
        return float(np.sum((self._loadings @ residual) ** 2) + bias**2)

    def anchor_correlations(self, coefficients: Any) -> np.ndarray:
        """E[A (Y − Xb)]. Zero exactly where the residual is invariant to shifts in span(M)."""
        return self._loadings[: self.M.shape[1]] @ self._residual(coefficients)

    def worst_case_risk(self, coefficients: Any, strength: float, norm: float = 2) -> float:
        """The largest risk over the shifts Mδ that the penalty of this `norm` guards against.

        Those are ‖δ‖₂ ≤ `strength` for norm 2, and ‖δ‖₁ ≤ `strength` for norm inf. Anchor
        regression minimises this at γ = 1 + strength².
        """
        penalty = np.linalg.norm(np.append(self.anchor_correlations(coefficients), 0), float(norm))
        return self.risk(coefficients) + float(strength * penalty) ** 2

    def worst_shift(self, coefficients: Any, strength: float, norm: float = 2) -> np.ndarray:
        """A shift v that attains `worst_case_risk`."""
        direction = self.anchor_correlations(coefficients)
        if float(norm) == np.inf or not direction.any():
            direction = np.eye(len(direction))[np.argmax(np.abs(direction))]
        return self.M @ direction * (strength / np.linalg.norm(direction))
