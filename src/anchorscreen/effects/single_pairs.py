"""Single pairs of genes, measured as CausalBench does (Chevalley et al. 2025)."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from anchorscreen.data.screen import Screen
from anchorscreen.io.conventions import DIVISOR, TOTAL
from anchorscreen.io.raw import dense, take_rows


def pair_statistics(screen: Screen, causes: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Each pair's Mann-Whitney p-value and Wasserstein distance, against all the controls.

    `causes` number the screen's perturbations.
    """
    if len(causes) == 0:
        return np.empty((0, 2))
    genes, columns = np.unique(responses, return_inverse=True)
    screen, at_median_total = screen.with_genes(genes), _rescaling(screen)
    treated: dict[np.intp, np.ndarray] = {}
    for cause in np.unique(causes):
        pairs, rows = np.flatnonzero(causes == cause), np.flatnonzero(screen.codes == cause)
        cells = dense(take_rows(screen.matrix, rows)[:, columns[pairs]]).T
        treated.update(zip(pairs, at_median_total(cells, rows), strict=True))
    rows = np.flatnonzero(screen.is_control)
    controls, statistics = screen.by_gene(rows), np.empty((len(causes), 2))
    for column in range(len(genes)):
        untreated = np.sort(at_median_total(dense(controls[:, column]).ravel(), rows))
        for pair in np.flatnonzero(columns == column):
            statistics[pair] = _compared(treated[pair], untreated)
    return statistics


def _compared(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """SciPy's asymptotic `mannwhitneyu` and `wasserstein_distance`, from one merged table."""
    sides = [np.sort(side[~np.isnan(side)], kind="stable") for side in (first, second)]
    n, m = map(len, sides)
    if n == 0 or m == 0:
        return np.nan, np.nan
    levels = np.unique(np.concatenate(sides))
    reached = [np.searchsorted(side, levels, side="right") for side in sides]
    own, other = (np.diff(counts, prepend=0.0) for counts in reached)
    excess = abs(own @ (reached[1] - other / 2) - n * m / 2) - 0.5
    ties = ((own + other) ** 3 - (own + other)).sum() / ((n + m) * (n + m - 1))
    z = excess / np.sqrt(n * m / 12 * (n + m + 1 - ties)) if len(levels) > 1 else 0
    distance = np.abs(reached[0] / n - reached[1] / m)[:-1] @ np.diff(levels)
    return min(2 * ndtr(-z), 1), float(distance)


def _rescaling(screen: Screen) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From values in some rows to log(1 + counts scaled to the median total)."""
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
