"""Mann-Whitney tests within batches (van Elteren), of many groups against one set of controls.

The controls are sorted once. A cell's rank among them is then a binary search, so no group is
sorted, and all the zeros of a group are ranked in one step. NaN is left out.
"""

import numpy as np
import scipy.sparse
from scipy.special import gammaincc, ndtr

from anchorscreen.solvers.compiled import helper, kernel

_HASH_BITS, _HASH_FACTOR = 13, 2654435761  # Knuth's multiplier, for finding a group's own ties
_LEAST_SKEW = 1e-3  # below it, no p-value above 1e-12 would change by a tenth


class RankTest:
    def __init__(self, controls: scipy.sparse.csc_matrix, batch_sizes: np.ndarray) -> None:
        """The controls' rows come batch by batch."""
        self.dtype = controls.dtype
        self._levels, self._below, self._marks, self._moments = _tabulate(
            controls.data, *_positions(controls), np.cumsum(batch_sizes)
        )
        sizes, squares = self._moments[..., 0], self._moments[..., 2]
        with np.errstate(invalid="ignore"):
            self._variance = squares.sum(axis=1) / np.maximum(sizes - 1, 0).sum(axis=1)

    @property
    def moments(self) -> np.ndarray:
        """The controls' size, mean, sum of squares, lowest and highest, batches by genes."""
        return self._moments[..., :5].T

    def compare(
        self, cells: scipy.sparse.csc_matrix, batches: np.ndarray, groups: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The change of the mean, its standard error and the two-sided p, groups by genes.

        The rows are sorted by batch, and then by group.
        """
        firsts = np.flatnonzero(np.diff(batches * count + groups, prepend=-1))
        runs = np.column_stack(
            [batches[firsts], groups[firsts], np.append(firsts, len(groups))[1:]]
        )
        keys = cells.data.astype(np.float32, copy=False).view(np.uint32)
        change, se, z, skew = _compare(
            cells.data, keys, *_positions(cells), runs.astype(np.int64), count,
            self._levels, self._below, self._marks, self._moments, self._variance,
        ).T  # fmt: skip
        return change, se, _two_sided(z, skew)


def _positions(matrix: scipy.sparse.csc_matrix) -> tuple[np.ndarray, np.ndarray]:
    return matrix.indices.astype(np.int32, copy=False), matrix.indptr.astype(np.int64)


def _two_sided(z: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """The normal tail, or on the statistic's long side a gamma tail of the same skewness.

    Where a gene is seldom detected, the statistic counts the few cells that have it. One such cell
    can then give a z of 5, which the normal tail would call a discovery. A count with skewness s
    moves in steps of s standard deviations, so half a step is the correction for continuity.
    """
    tail = ndtr(-z)
    skewed = (skew > _LEAST_SKEW) & (z > 1)
    shape = 4 / skew[skewed] ** 2
    beyond = np.maximum(shape + np.sqrt(shape) * z[skewed] - 1, 0)
    tail[skewed] = np.maximum(tail[skewed], gammaincc(shape, beyond))
    return np.minimum(2 * tail, 1)


@kernel
def _tabulate(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, batch_ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each gene and batch: its distinct values, with 0 and infinity, and the controls below.

    `marks` has where those start and end, and the places of 0 and of the commonest value.
    `moments` has the size, mean, sum of squares, lowest, highest and the sum of t³ − t over ties.
    """
    n_genes, n_batches = len(columns) - 1, len(batch_ends)
    levels = np.empty(len(values) + 2 * n_genes * n_batches, dtype=values.dtype)
    below = np.zeros(len(levels) + 1, dtype=np.int32)
    marks = np.zeros((n_genes, n_batches, 4), dtype=np.int64)
    moments = np.zeros((n_genes, n_batches, 6))
    scratch = np.empty(batch_ends[-1] + 1, dtype=values.dtype)
    filled = 0
    for gene in range(n_genes):
        entry = columns[gene]
        for batch in range(n_batches):
            zeros = batch_ends[batch] - (batch_ends[batch - 1] if batch else 0)
            scratch[0], stored = 0, 1
            while entry < columns[gene + 1] and rows[entry] < batch_ends[batch]:
                scratch[stored] = values[entry]
                stored += not np.isnan(values[entry])
                entry, zeros = entry + 1, zeros - 1
            scratch[:stored].sort()
            mark, moment = marks[gene, batch], moments[gene, batch]
            mark[0], size, most, place = filled, 0, -1, 0
            moment[3] = moment[4] = np.nan
            while place < stored:
                value, run = scratch[place], 0
                while place < stored and scratch[place] == value:
                    place, run = place + 1, run + 1
                if value == 0:
                    mark[2], run = filled, zeros
                if run > most:
                    mark[3], most = filled, run
                levels[filled], below[filled] = value, size
                filled += 1
                if run > 0:  # Welford's update, a whole run at a time
                    moment[3], moment[4] = moment[3] if size else value, value
                    step = value - moment[1]
                    moment[1] += step * (run / (size + run))
                    moment[2] += step * step * run * size / (size + run)
                    moment[5] += float(run) ** 3 - run
                    size += run
            levels[filled], below[filled] = np.inf, size
            filled += 1
            mark[1], moment[0] = filled, size
    return levels, below, marks, moments


@helper
def _search(levels: np.ndarray, values: np.ndarray, places: np.ndarray) -> None:
    """The first level that reaches each value. All searches take each step together, so that
    none waits for memory or has a branch to mispredict."""
    for k in range(len(values)):
        places[k] = 0
    size = len(levels)
    while size > 1:
        half = size // 2
        ahead = levels[half - 1 :]
        for k in range(len(values)):
            places[k] += half * (ahead[places[k]] < values[k])
        size -= half


@kernel
def _compare(
    values: np.ndarray,
    keys: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    runs: np.ndarray,
    n_groups: int,
    levels: np.ndarray,
    below: np.ndarray,
    marks: np.ndarray,
    moments: np.ndarray,
    control_variance: np.ndarray,
) -> np.ndarray:
    """Genes by groups: the change, its standard error, |z|, and the skewness on the side of z.

    `runs` has the batch, the group and the last row + 1 of each run of rows that share both.
    """
    n_rows = runs[-1, 2] if len(runs) else 0
    batch_ends = np.zeros(marks.shape[1], dtype=np.int64)
    for run in range(len(runs)):
        batch_ends[runs[run, 0]] = runs[run, 2]
    out = np.full((len(marks), n_groups, 4), np.nan)
    sums = np.zeros((n_groups, 11))
    places = np.zeros(n_rows, dtype=np.uint32)
    # A hash table of the run's distinct values: chains of entries, and how often each has come.
    heads = np.full(2**_HASH_BITS, -1, dtype=np.int64)
    links, seen = np.zeros(n_rows, dtype=np.int64), np.zeros(n_rows, dtype=np.int64)
    for gene in range(len(marks)):
        sums[:] = 0
        first, last = columns[gene], columns[gene + 1]
        entry, row, searched = first, 0, -1
        for run in range(len(runs)):
            batch, group, end = runs[run, 0], runs[run, 1], runs[run, 2]
            start, zero, mode = marks[gene, batch, 0], marks[gene, batch, 2], marks[gene, batch, 3]
            if batch != searched:
                stop = entry + np.searchsorted(rows[entry:last], batch_ends[batch])
                own_levels = levels[start : marks[gene, batch, 1]]
                _search(own_levels, values[entry:stop], places[entry - first :])
                searched = batch
            m, mean, commonest = moments[gene, batch, 0], moments[gene, batch, 1], levels[mode]
            begun, missing, twice_wins, added, under, level, total, squares = (
                entry,
                0,
                0,
                0,
                0,
                0,
                0.0,
                0.0,
            )
            while entry < last and rows[entry] < end:
                value = values[entry]
                if np.isnan(value):
                    missing += 1
                else:
                    place = start + places[entry - first]
                    equal = (levels[place] == value) * (below[place + 1] - below[place])
                    twice_wins += 2 * below[place] + equal
                    slot = (keys[entry] * _HASH_FACTOR >> 32 - _HASH_BITS) & (2**_HASH_BITS - 1)
                    twin = heads[slot]
                    while twin >= begun and values[twin] != value:
                        twin = links[twin - first]
                    if twin < begun:
                        links[entry - first], heads[slot], twin = heads[slot], entry, entry
                        seen[entry - first] = 0
                    tied = equal + seen[twin - first]
                    seen[twin - first] += 1
                    added += 3 * tied * (tied + 1)
                    under, level = under + (value < commonest), level + (value == commonest)
                    total, squares = total + (value - mean), squares + (value - mean) ** 2
                entry += 1
            zeros, n = float(end - row - (entry - begun)), float(end - row - missing)
            row = end
            if n == 0 or m == 0:
                continue
            equal_zeros = float(below[zero + 1] - below[zero])
            wins = twice_wins / 2 + zeros * (below[zero] + equal_zeros / 2)
            ties = moments[gene, batch, 5] + added - zeros
            ties += (equal_zeros + zeros) ** 3 - equal_zeros**3
            total, squares = total - zeros * mean, squares + zeros * mean * mean
            # Ranks are symmetric but for ties, and the heaviest tie gives their third moment.
            lower = below[mode] + under + zeros * (commonest > 0)
            heavy = below[mode + 1] - below[mode] + level + zeros * (commonest == 0)
            size, weight = n + m, 1 / (n + m + 1)
            cubes = (size - heavy - 2 * lower) * (heavy**3 - heavy) / 8
            share, pairs = m / size, n * m / (size * (size - 1))
            sums[group, 0] += weight * (wins - n * m / 2)
            sums[group, 1] += weight**2 * (n * m * (size + 1) - pairs * ties) / 12
            sums[group, 2] += weight**3 * pairs * (m - n) / max(size - 2, 1) * cubes
            sums[group, 3] = max(sums[group, 3], weight / 2)
            # A batch's difference of means weighs n·m / (n + m), the inverse of its variance.
            sums[group, 4] += share * total
            sums[group, 5] += share * n
            sums[group, 6] += share * share * n
            sums[group, 7] += share * (1 - share) * n
            sums[group, 8] += n
            sums[group, 9] += total
            sums[group, 10] += squares
        for group in range(n_groups):
            if sums[group, 8] > 0:
                _conclude(sums[group], control_variance[gene], out[gene, group])
    return out


@helper
def _conclude(sums: np.ndarray, control_variance: float, out: np.ndarray) -> None:
    statistic, variance, third, continuity = sums[0], sums[1], sums[2], sums[3]
    weighted, weights, own_part, control_part = sums[4], sums[5], sums[6], sums[7]
    n, total, squares = sums[8], sums[9], sums[10]
    own_variance = max(squares - total * total / n, 0) / (n - 1) if n > 1 else control_variance
    if np.isnan(control_variance):
        control_variance = own_variance
    out[0] = weighted / weights
    out[1] = np.sqrt(own_part * own_variance + control_part * control_variance) / weights
    out[2] = out[3] = 0
    if variance > 1e-12 * weights:  # or else all values are tied
        out[2] = (abs(statistic) - continuity) / np.sqrt(variance)
        out[3] = np.sign(statistic) * third / variance**1.5
