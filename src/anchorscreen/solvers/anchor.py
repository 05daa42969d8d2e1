"""Anchor regression for one design: either norm, and every γ from 0 to ∞."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
import scipy.sparse

from anchorscreen.solvers.compression import compressed
from anchorscreen.solvers.projection import centred, orthonormal_basis
from anchorscreen.solvers.single import Quadratic, Solution, least_norm, minimise

_ZERO = 1e-10  # relative to the variables' own norms


@dataclass(frozen=True)
class Anchors:
    continuous: np.ndarray  # samples by anchors
    categorical: list[np.ndarray]  # each the samples' level numbers

    def subset(self, rows: np.ndarray) -> "Anchors":
        return Anchors(self.continuous[rows], [codes[rows] for codes in self.categorical])

    def design(self, skip: int = -1) -> np.ndarray:
        """Centred, with one-hot columns for each categorical anchor but number `skip`."""
        hot = [c[:, None] == np.unique(c) for k, c in enumerate(self.categorical) if k != skip]
        return centred(np.hstack([self.continuous, *hot]) if hot else self.continuous)

    def bases(self) -> list[np.ndarray | scipy.sparse.csr_array]:
        """Orthonormal blocks that span the anchors. The anchor with most levels stays sparse."""
        if not self.categorical:
            return [orthonormal_basis(self.design())]
        largest = int(np.argmax([codes.max() for codes in self.categorical]))
        codes = self.categorical[largest]
        weights = np.bincount(codes)[codes] ** -0.5
        groups = scipy.sparse.csr_array((weights, codes, np.arange(len(codes) + 1)))
        rest = self.design(skip=largest)
        if rest.shape[1] == 0:
            return [groups]
        norms = np.linalg.norm(rest, axis=0)
        return [groups, orthonormal_basis(rest - groups @ (groups.T @ rest), norms)]


class AnchorProblem:
    """The projection is made once, for all responses, γ and α."""

    def __init__(self, X: np.ndarray, Y: np.ndarray, anchors: Anchors) -> None:
        self.n_samples = len(X)
        if not anchors.categorical and (short := compressed([X, Y, anchors.continuous])):
            (self.X, self.Y, continuous), self._origin = short
            self.anchors = Anchors(continuous, [])
        else:
            self.X, self.Y, self.anchors = centred(X), centred(Y), anchors
            self._origin = [X[0] - self.X[0], Y[0] - self.Y[0]]

    def intercepts(self, coefficients: np.ndarray) -> np.ndarray:
        return self._origin[1] - coefficients @ self._origin[0]

    def solve(self, gamma: float, alpha: float, norm: float) -> Solution:
        """Coefficients as responses by predictors."""
        penalty = alpha * self.n_samples
        if gamma == np.inf:
            parts = [self._limit(k, penalty, norm) for k in range(self.Y.shape[1])]
        elif norm == np.inf:
            parts = [
                minimise(Quadratic(self.X, y), penalty, self._unit, gamma - 1) for y in self.Y.T
            ]
        else:
            X, Y = self.transformed(gamma)
            if penalty == 0:
                return Solution(least_norm(X, Y).T, True)
            parts = [minimise(Quadratic(X, y), penalty) for y in Y.T]
        return Solution(np.array([p.coefficients for p in parts]), all(p.converged for p in parts))

    @cached_property
    def _projections(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        return [(basis, basis.T @ self.X, basis.T @ self.Y) for basis in self.anchors.bases()]

    @cached_property
    def _unit(self) -> np.ndarray:
        design = self.anchors.design()
        norms = np.linalg.norm(design, axis=0)
        return design[:, norms > 0] / norms[norms > 0]

    @cached_property
    def _norms(self) -> np.ndarray:
        norms = np.sqrt(np.einsum("ij,ij->j", self.X, self.X))
        return np.where(norms > 0, norms, 1)

    def transformed(self, gamma: float) -> tuple[np.ndarray, np.ndarray]:
        """(I + (√γ − 1) Π) times X and Y: their least squares is the anchor objective."""
        X, Y, factor = self.X, self.Y, np.sqrt(gamma) - 1
        for basis, of_X, of_Y in self._projections if factor else ():
            moved = basis @ (factor * of_X)
            X, Y = np.add(moved, X, out=moved), Y + basis @ (factor * of_Y)
        if gamma == 0:  # what is left of a predictor that the anchors explain is rounding error
            X[:, np.linalg.norm(X, axis=0) < _ZERO * self._norms] = 0
        return X, Y

    def _limit(self, response: int, penalty: float, norm: float) -> Solution:
        """γ = ∞: make the anchor penalty as small as it can be, and then minimise the rest."""
        y = self.Y[:, response]
        of_X = np.vstack([part[1] for part in self._projections])
        of_y = np.concatenate([part[2][:, response] for part in self._projections])
        left, singular, right = np.linalg.svd(of_X / self._norms, full_matrices=False)
        rank = int((singular > _ZERO).sum())
        reached = left[:, :rank].T @ of_y
        unreached = np.linalg.norm(of_y - left[:, :rank] @ reached)
        if norm == np.inf and unreached > _ZERO * np.linalg.norm(y):
            return self._smallest_maximum(y, penalty)
        constraints, values = right[:rank] * self._norms, reached / singular[:rank]
        return _constrained(Quadratic(self.X, y), penalty, constraints, values)

    def _smallest_maximum(self, y: np.ndarray, penalty: float) -> Solution:
        """A maximum that stays above zero is an exact penalty: a finite γ attains its minimum."""
        from scipy.optimize import linprog

        scale = np.linalg.norm(y)
        of_X, of_y = self._unit.T @ self.X, self._unit.T @ y
        sides = np.vstack([of_X, -of_X]) / self._norms
        program = linprog(
            np.append(np.zeros(sides.shape[1]), 1),
            np.column_stack([sides, -np.ones(len(sides))]),
            np.concatenate([of_y, -of_y]) / scale,
            bounds=(None, None),
        )
        smallest = np.abs(of_y - of_X @ (program.x[:-1] * scale / self._norms)).max()
        for gain in 10.0 ** np.arange(2, 13):
            solution = minimise(Quadratic(self.X, y), penalty, self._unit, gain)
            if np.abs(of_y - of_X @ solution.coefficients).max() <= smallest + _ZERO * scale:
                return solution
        return solution._replace(converged=False)


def _constrained(
    loss: Quadratic, penalty: float, constraints: np.ndarray, values: np.ndarray
) -> Solution:
    """Minimise subject to constraints · β = values, for constraints of full row rank."""
    if len(values) == 0:
        return minimise(loss, penalty)
    basis, triangle = np.linalg.qr(constraints.T)
    start = basis @ scipy.linalg.solve_triangular(triangle, values, trans="T")
    if len(values) == len(start):
        return Solution(start, True)
    if penalty == 0:
        free = loss.X - (loss.X @ basis) @ basis.T
        if np.linalg.norm(free) <= _ZERO * np.linalg.norm(loss.X):
            return Solution(start, True)
        step = least_norm(free, loss.y - loss.X @ start)
        return Solution(start + step - basis @ (basis.T @ step), True)
    # The method of multipliers: a heavy quadratic term, aimed past the values by each miss.
    size = np.linalg.norm(values) + np.linalg.norm(loss.y) or 1.0
    weight = 300 * np.sqrt(max(1.0, penalty * np.abs(start).sum() / size**2))
    rows, aim = np.vstack([loss.X, weight * constraints]), values
    for _ in range(100):
        solution = minimise(Quadratic(rows, np.concatenate([loss.y, weight * aim])), penalty)
        miss = values - constraints @ solution.coefficients
        if np.linalg.norm(miss) <= _ZERO * size:
            return solution
        aim = aim + miss
    return solution._replace(converged=False)
