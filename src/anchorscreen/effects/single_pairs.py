"""Single pairs of genes, measured as CausalBench does (Chevalley et al. 2025)."""

from collections.abc import Callable

import numpy as np
from scipy.stats import mannwhitneyu, wasserstein_distance

from anchorscreen.data.screen import Screen
from anchorscreen.effects.cells import by_gene
from anchorscreen.io.conventions import DIVISOR, TOTAL
from anchorscreen.io.raw import dense, take_rows


def pair_statistics(screen: Screen, causes: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Each pair's Mann-Whitney p-value and Wasserstein distance, against all the controls.

    `causes` number the screen's perturbations.
    """
    genes, columns = np.unique(responses, return_inverse=True)
    control_rows = np.flatnonzero(screen.is_control)
    at_median_total = _rescaling(screen)
    controls = by_gene(screen.with_genes(genes), control_rows)
    statistics = np.full((len(causes), 2), np.nan)
    for cause in np.unique(causes):
        pairs, rows = np.flatnonzero(causes == cause), np.flatnonzero(screen.codes == cause)
        cells = dense(take_rows(screen.matrix, rows)[:, responses[pairs]])
        for pair, treated in zip(pairs, cells.T, strict=True):
            untreated = dense(controls[:, columns[pair]]).ravel()
            sides = [at_median_total(treated, rows), at_median_total(untreated, control_rows)]
            sides = [side[~np.isnan(side)] for side in sides]
            if all(map(len, sides)):
                pvalue = mannwhitneyu(*sides, method="asymptotic").pvalue
                statistics[pair] = pvalue, wasserstein_distance(*sides)
    return statistics


def _rescaling(screen: Screen) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From a gene's values in some rows to log(1 + counts scaled to the median total)."""
    if DIVISOR not in screen.obs:
        return lambda values, rows: values
    divisors, totals = (screen.obs[name].to_numpy(dtype=float) for name in (DIVISOR, TOTAL))
    median, totals = np.median(totals), np.where(totals > 0, totals, 1)

    def rescaled(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        counts = np.expm1(values) * divisors[rows]
        # Whole counts are made whole again, or rounding would break their ties.
        counts = np.where(np.isclose(counts, counts.round()), counts.round(), counts)
        return np.log1p(counts / totals[rows] * median)

    return rescaled
