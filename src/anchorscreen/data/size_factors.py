"""How deeply each sample was sequenced, in a way that no single gene can move.

A sample's size depends on its own counts and on the controls', and never on another perturbed
sample. Where no gene holds more than a few percent of the counts, it is the sample's total.
"""

import numpy as np
import scipy.sparse

# The share of the counts above which scanpy's normalize_total calls a gene highly expressed.
_HIGH_SHARE = 0.05
_MOST_WEIGHT = 0.02  # of a size, for one gene: losing it then shifts the others by 0.03 in log2
_MOST_OUTLIERS = 3  # in a sample: enough for an induced gene and its paralogues


def dominant_genes(shares: np.ndarray) -> np.ndarray:
    """In a small panel every gene has a large share, so it also takes four times the average."""
    return shares > max(_HIGH_SHARE, 4 / max(int(np.count_nonzero(shares)), 1))


def sizes_against(counts: scipy.sparse.csr_matrix, shares: np.ndarray) -> np.ndarray:
    """Each sample's total as the other genes imply it, given the genes' `shares` in the controls.

    Dominant genes have no weight, and other large ones are weighed down. A gene that is far from
    its share in one sample, as after a knockout or an activation, is left out of that sample.
    """
    ordinary = np.where(dominant_genes(shares), 0, shares)
    ceiling = _capped(scipy.sparse.csr_matrix(ordinary))[1][0]
    weights = np.where(dominant_genes(shares), 0, ceiling / np.maximum(shares, ceiling))
    expected = weights * shares
    counts, missing = split_missing(counts)
    found, due = counts @ weights, expected.sum() - missing @ expected

    large = np.flatnonzero(counts.data > np.repeat(_HIGH_SHARE * found, np.diff(counts.indptr)))
    suspects = np.union1d(counts.indices[large], np.flatnonzero(expected > _HIGH_SHARE * due.max()))
    held = counts[:, suspects].toarray() * weights[suspects]
    owed = np.where(missing[:, suspects].toarray(), 0, expected[suspects])
    rows = np.arange(len(found))
    for _ in range(min(_MOST_OUTLIERS, counts.shape[1] // 4) if len(suspects) else 0):
        departures = np.abs(_ratio(held, found[:, None]) - _ratio(owed, due[:, None]))
        worst = rows, departures.argmax(axis=1)
        # The last gene with counts has to stay.
        out = (departures[worst] > _HIGH_SHARE) & ~np.isclose(held[worst], found, atol=0)
        found, due = found - out * held[worst], due - out * owed[worst]
        held[worst] *= ~out
        owed[worst] *= ~out
    return _ratio(found, due)


def sizes_alone(counts: scipy.sparse.csr_matrix) -> np.ndarray:
    """Without controls: each sample's total, with its largest genes cut down to one ceiling."""
    return _capped(split_missing(counts)[0])[0]


def split_missing(counts: scipy.sparse.csr_matrix) -> tuple[scipy.sparse.csr_matrix, ...]:
    """The counts with 0 for NaN, and where those were."""
    if not (absent := np.isnan(counts.data)).any():
        return counts, scipy.sparse.csr_matrix(counts.shape, dtype=bool)
    return tuple(
        scipy.sparse.csr_matrix((data, counts.indices, counts.indptr), counts.shape)
        for data in (np.where(absent, 0, counts.data), absent)
    )


def _capped(values: scipy.sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the total t = Σ min(value, share × t), and that ceiling, by Newton's method."""
    rows = np.repeat(np.arange(values.shape[0]), np.diff(values.indptr))
    detected = np.bincount(rows[values.data > 0], minlength=values.shape[0])
    share = np.maximum(_MOST_WEIGHT, 2 / np.maximum(detected, 1))  # few genes must weigh more
    total = row_sums(values)
    capped, n_over = total, 0
    while (over := values.data > (share * capped)[rows]).sum() > n_over:
        n_over = over.sum()
        rest = total - np.bincount(rows[over], values.data[over], len(total))
        capped = rest / (1 - share * np.bincount(rows[over], minlength=len(total)))
    return capped, share * capped


def row_sums(values: scipy.sparse.csr_matrix) -> np.ndarray:
    return values @ np.ones(values.shape[1])


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.inf)
