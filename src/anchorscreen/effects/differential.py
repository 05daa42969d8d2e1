"""Comparing the cells of a perturbation with the controls, gene by gene."""

import numpy as np
import scipy.sparse
from scipy.stats import false_discovery_control, mannwhitneyu, wasserstein_distance

from anchorscreen.data.screen import Screen
from anchorscreen.io.raw import dense, take_rows
from anchorscreen.solvers.ranks import RankTest
from anchorscreen.spans import spans

_CONTROL_BLOCK = 2000


def _by_gene(screen: Screen, rows: np.ndarray) -> scipy.sparse.csc_matrix:
    parts = (take_rows(screen.matrix, rows[span]) for span in spans(len(rows), _CONTROL_BLOCK))
    return scipy.sparse.vstack([scipy.sparse.csr_matrix(part) for part in parts], "csr").tocsc()


def _cells_of(screen: Screen, cause: int) -> np.ndarray:
    return np.flatnonzero(screen.codes == screen.perturbations.get_loc(screen.genes[cause]))


def rank_pvalues(screen: Screen) -> np.ndarray:
    """Mann-Whitney p-values, causes by genes."""
    test = RankTest(_by_gene(screen, np.flatnonzero(screen.is_control)))
    pvalues = np.empty((len(screen.causes), len(screen.genes)))
    for row, cause in enumerate(screen.causes):
        pvalues[row] = test.pvalues(_by_gene(screen, _cells_of(screen, cause)))
    return pvalues


def discoveries(pvalues: np.ndarray, fdr: float) -> np.ndarray:
    return false_discovery_control(pvalues) <= fdr


def pair_statistics(screen: Screen, causes: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Each pair's Mann-Whitney p-value and Wasserstein distance, as in CausalBench."""
    genes, columns = np.unique(responses, return_inverse=True)
    controls = _by_gene(screen.with_genes(genes), np.flatnonzero(screen.is_control))
    statistics = np.full((len(causes), 2), np.nan)
    for cause in np.unique(causes):
        pairs = np.flatnonzero(causes == cause)
        cells = dense(take_rows(screen.matrix, _cells_of(screen, cause))[:, responses[pairs]])
        for pair, treated in zip(pairs, cells.T, strict=True):
            sides = [side[~np.isnan(side)] for side in (treated, dense(controls[:, columns[pair]]))]
            if all(map(len, sides)):
                pvalue = mannwhitneyu(*sides, method="asymptotic").pvalue
                statistics[pair] = pvalue, wasserstein_distance(*sides)
    return statistics
