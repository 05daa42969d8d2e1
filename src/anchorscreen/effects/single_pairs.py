"""Single pairs of genes, measured as CausalBench does (Chevalley et al. 2025)."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtr

from anchorscreen.data.screen import Screen
from anchorscreen.io.conventions import DIVISOR, TOTAL
from anchorscreen.io.raw import dense, row_blocks
from anchorscreen.parallel import thread_map

Rescaling = Callable[[np.ndarray, np.ndarray], np.ndarray]


def pair_statistics(
    screen: Screen, causes: np.ndarray, responses: np.ndarray, workers: int = 1
) -> np.ndarray:
    """Each pair's Mann-Whitney p-value and Wasserstein distance, against all the controls.

    `causes` number the screen's perturbations.
    """
    if len(causes) == 0:
        return np.empty((0, 2))
    genes, columns = np.unique(responses, return_inverse=True)
    at_median_total, statistics = _rescaling(screen), np.empty((len(causes), 2))
    treated = _treated_values(screen, causes, responses, at_median_total)
    rows = np.flatnonzero(screen.is_control)
    controls = screen.with_genes(genes).by_gene(rows)

    def compare(column: int) -> None:
        untreated = np.sort(at_median_total(dense(controls[:, column]).ravel(), rows))
        for pair in np.flatnonzero(columns == column):
            statistics[pair] = _compared(treated[pair], untreated)

    thread_map(compare, range(len(genes)), workers)
    return statistics


def _treated_values(
    screen: Screen, causes: np.ndarray, responses: np.ndarray, rescaled: Rescaling
) -> list[np.ndarray]:
    """Each pair's response in the cells of its cause, from one pass over the file."""
    cells = pd.Series(screen.codes).groupby(screen.codes).indices
    sizes = [len(cells[cause]) for cause in causes]
    rows, genes = np.concatenate([cells[cause] for cause in causes]), np.repeat(responses, sizes)
    values = np.empty(len(rows))
    for span in row_blocks(screen.matrix):
        if len(inside := np.flatnonzero((rows >= span.start) & (rows < span.stop))):
            values[inside] = np.ravel(screen.matrix[span][rows[inside] - span.start, genes[inside]])
    return np.split(rescaled(values, rows), np.cumsum(sizes)[:-1])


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
    ties = (np.square(own + other) - 1) @ (own + other) / ((n + m) * (n + m - 1))
    z = excess / np.sqrt(n * m / 12 * (n + m + 1 - ties)) if len(levels) > 1 else 0
    distance = np.abs(reached[0] / n - reached[1] / m)[:-1] @ np.diff(levels)
    return min(2 * ndtr(-z), 1), float(distance)


def _rescaling(screen: Screen) -> Rescaling:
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
