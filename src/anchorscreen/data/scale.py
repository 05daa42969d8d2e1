"""Whether values are counts, logarithms or something else, and whether all samples agree."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.errors import InputError, some
from anchorscreen.io.raw import Matrix, dense
from anchorscreen.spans import spread_out

Scale = Literal["whole counts", "fractional counts", "intensities", "other"]

_BEYOND_LOGARITHMS = 30  # 2^30 is more than any library's reads
_ENOUGH = 5  # genes that must agree: fewer could be annotations, or chance
_MANY_GENES = 20  # for a trend across genes
_STRAYS = 3  # where counts outnumber other columns by more than this, those may not be genes
_PROBED = 100  # rows of a block that get the slower test
_LOOKED_AT = 2_000_000  # values that decide the scale


def first_values(blocks: Iterable[Matrix]) -> np.ndarray:
    """Enough of the first rows to judge them, with NaN for what is not finite."""
    parts, room = [], _LOOKED_AT
    for block in blocks:
        parts.append(dense(block[: -(-room // block.shape[1])]))
        if (room := room - parts[-1].size) <= 0:
            break
    values = np.vstack(parts)
    return np.where(np.isinf(values), np.nan, values)


def scale_of(values: np.ndarray, genes: pd.Index) -> Scale:
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    broken = (values < 0) | (np.floor(values) < values)
    other = broken.any(axis=0)
    counted = (highest > 1) & ~other
    if 0 < _STRAYS * other.sum() < counted.sum():
        raise InputError(
            f"the values look like raw counts, except in {some(genes[other])}. List "
            "in `annotations` what is not a gene, or set `normalize` to counts or none."
        )
    if counted.any() and not other.any():
        return "whole counts"
    if (lowest < 0).any() or not other.any():
        return "other"
    values = np.nan_to_num(values[broken.any(axis=1)])
    if _are_scaled_counts(values).mean() > 0.5:
        return "fractional counts"
    means = values.mean(axis=0)
    uneven = np.percentile(means, 90) > 5 * np.percentile(means, 10)
    large = (values.max(axis=0) > _BEYOND_LOGARITHMS).sum() >= min(_ENOUGH, max(len(genes) / 2, 2))
    same_totals = len(values) > 2 and np.ptp(values.sum(axis=1)) < 1e-3 * means.sum()
    if not (large or (uneven and same_totals) or _spread_grows(values)):
        return "other"
    # Sequencing leaves genes at or near 0, or measures many of very unequal level.
    sequenced = (lowest == 0).any() or (uneven and (lowest.min() < 1 or len(genes) > _MANY_GENES))
    return "fractional counts" if sequenced or same_totals else "intensities"


def _are_multiples(values: np.ndarray) -> np.ndarray:
    """Rows of counts times one factor: whole multiples of their least value, which is common."""
    least = np.min(values, axis=1, where=values > 0, initial=np.inf, keepdims=True)
    steps = values / least
    whole = (np.abs(steps - np.round(steps)) <= 1e-4 * steps).all(axis=1)
    common = ((values == least).sum(axis=1) >= _ENOUGH) & (steps > 1.5).any(axis=1)
    return whole & common


def _are_scaled_counts(values: np.ndarray) -> np.ndarray:
    """Rounded logarithms are multiples too, of a power of ten, and ln(1 + 3) is of ln(1 + 1)."""
    least = np.min(values, axis=1, where=values > 0, initial=1e30, keepdims=True)
    by_chance = np.isclose(least, [np.log(2), *10.0 ** -np.arange(7)], rtol=1e-5, atol=0).any(
        axis=1
    )
    return _are_multiples(values) & ~by_chance


def _spread_grows(values: np.ndarray) -> bool:
    """Among well-expressed genes, the SD grows with the mean unless logarithms were taken."""
    means, spreads = values.mean(axis=0), values.std(axis=0)
    high = (means > 2) & (spreads > 0)
    if high.sum() < _MANY_GENES or np.ptp(means[high]) < 2:
        return False
    x, y = np.log(means[high]), np.log(spreads[high])
    # Poisson noise has slope 0.5, differences in depth have 1, and logarithms have 0 or less.
    return bool(np.polyfit(x, y, 1)[0] > 0.4 and np.corrcoef(x, y)[0, 1] > 0.6)


def off_scale(block: Matrix, scale: Scale, highest: float) -> np.ndarray:
    """The rows that are logged where the rest are raw, or raw where the rest are logged.

    `highest` is the typical sample's largest value, among those that `scale` was judged on.
    """
    stored = block.data if scipy.sparse.issparse(block) else block
    if scale == "whole counts" and np.array_equal(np.floor(stored), stored):
        return np.zeros(block.shape[0], dtype=bool)
    if scale == "other" and stored is block and (block < 0).any(axis=1).all():
        return np.zeros(block.shape[0], dtype=bool)
    if scipy.sparse.issparse(block):
        starts, values = block.indptr[:-1], np.append(block.data, 0)
    else:
        starts, values = np.arange(len(block)) * block.shape[1], block.ravel()

    def count(flags: np.ndarray) -> np.ndarray:
        filled = np.diff(starts, append=len(flags)) > 0
        return np.add.reduceat(flags, starts, dtype=np.int32) * filled

    fractions = count(np.floor(values) < values)
    large = count((values > _BEYOND_LOGARITHMS) & (values < np.inf))
    if scale == "other":
        whole = (fractions == 0) & (count(values >= 1) >= _ENOUGH) & (count(values > 1) > 0)
        raw = whole | ((large >= _ENOUGH) & (highest < _BEYOND_LOGARITHMS / 2))
        probed = spread_out(np.flatnonzero(fractions > 0), _PROBED)
        raw[probed] |= _are_scaled_counts(np.nan_to_num(dense(block[probed]), posinf=0, neginf=0))
        return raw & (count(values < 0) == 0)
    logged = (2 * fractions > count(values != 0)) & (large == 0)
    if scale != "whole counts" and highest < 10 * _BEYOND_LOGARITHMS and logged.any():
        # A shallow sample of fractional counts has small values too.
        logged[logged] = _are_multiples(np.expm1(dense(block[np.flatnonzero(logged)])))
    return logged
