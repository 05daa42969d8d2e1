"""Anchors for a set of training samples, and how well fits predict perturbations left out."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.data.design import POOLED
from anchorscreen.data.screen import design_matrix
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.training import Training
from anchorscreen.spans import spread_out

CLUSTERS = 8  # few enough to stay a low-rank term of the shared Gram
_INNER_FOLDS = 3
_JUDGED_RESPONSES = 200  # evenly spaced among the genes
_PERFECT = 1e-12  # an error this small, for a response with a sum of squares of 1, is none


def anchor_design(training: Training, names: Sequence[str], clusters: str) -> np.ndarray:
    """Columns of `obs`, where the name `clusters` stands for those of like perturbations."""

    def part(name: str) -> np.ndarray:
        if name == POOLED:
            return training.screen.is_control[:, None]
        return design_matrix(
            [_clusters(training) if name == clusters else training.screen.column(name)]
        )

    return training.shared(("anchors", *names), lambda: np.hstack([*map(part, names)], dtype=float))


def _clusters(training: Training) -> pd.Series:
    """Ward's clusters of the perturbations' mean profiles at unit length, and the controls."""
    from scipy.cluster.hierarchy import fcluster, linkage

    codes = training.screen.codes
    members = _members(codes)
    means = sum(members[:, rows] @ block.T for rows, block in training.moments.blocks())
    means /= np.maximum(members.sum(axis=1), 1)[:, None]
    profiles, labels = means[1:] - means[0], np.arange(len(means))
    if len(profiles) > CLUSTERS:
        profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), _PERFECT)
        cosines = (profiles @ profiles.T)[np.triu_indices(len(profiles), 1)]
        tree = linkage(np.sqrt(np.maximum(2 - 2 * cosines, 0)), "ward")
        labels[1:] = fcluster(tree, CLUSTERS, "maxclust")
    return pd.Series(labels[codes + 1], dtype="category")


def _members(codes: np.ndarray) -> scipy.sparse.csc_array:
    """The controls and then each perturbation, by samples."""
    return scipy.sparse.csc_array((np.ones(len(codes)), codes + 1, np.arange(len(codes) + 1)))


def worst_errors(training: Training, fits: Sequence[Callable[[Training], Edges]]) -> np.ndarray:
    """Fits by responses: the largest mean squared error among the perturbations, each left out.

    A response's own knockouts do not count, and errors are shares of its sum of squares.
    """
    screen, moments = training.screen, training.moments
    responses = spread_out(np.arange(len(screen.genes)), _JUDGED_RESPONSES)
    members, fold_of = _members(screen.codes), np.arange(len(screen.perturbations)) % _INNER_FOLDS
    fold_of = np.append(-1, fold_of)  # the controls always train
    free = screen.hits[:, responses].toarray() == 0
    counts, worst = members @ free, np.full((len(fits), len(responses)), _PERFECT)
    for fold in range(fold_of.max() + 1 if len(screen.perturbations) > 1 else 0):
        rows = np.flatnonzero(fold_of[screen.codes + 1] != fold)
        inner, trains = Training(screen.subset(rows), training.workers, responses), fold_of != fold
        residuals = [_residual_weights(fit(inner), moments.norms)[responses] for fit in fits]
        totals, squares = np.zeros((2, len(fits), *counts.shape))
        for span, block in moments.blocks():
            for k, weights in enumerate(residuals):
                errors = (weights @ block).T * free[span]
                totals[k] += members[:, span] @ errors
                squares[k] += members[:, span] @ errors**2
        intercepts = totals[:, trains].sum(axis=1) / np.maximum(counts[trains].sum(axis=0), 1)
        squares += intercepts[:, None] * (counts * intercepts[:, None] - 2 * totals)
        worst = np.maximum(worst, (squares / np.maximum(counts, 1))[:, ~trains].max(axis=1))
    return worst


def _residual_weights(edges: Edges, norms: np.ndarray) -> scipy.sparse.csr_array:
    """Row j times the standardised genes is response j's residual."""
    slopes = edges.coefficient * norms[edges.cause] / norms[edges.response]
    fitted = scipy.sparse.csr_array((slopes, (edges.response, edges.cause)), (len(norms),) * 2)
    return scipy.sparse.eye_array(len(norms), format="csr") - fitted
