"""Environments from a column of labels, or from one that puts the samples in order."""

import numpy as np
import pandas as pd

from anchorscreen.data.design import POOLED
from anchorscreen.data.screen import Screen
from anchorscreen.solvers.limits import MIN_SAMPLES, MOST_NUMBERED_ENVIRONMENTS, ORDERED_BLOCKS


def environment_codes(screen: Screen, name: str) -> np.ndarray:
    """Numbers with many values, or with rare ones, are an ordering such as time or pseudotime.

    That is cut at its quantiles, so that equal values stay together.
    """
    codes = screen.column_codes(name)
    if name == POOLED or (column := screen.column(name)).dtype.kind not in "iuf":
        return codes
    sizes = np.bincount(codes)
    if len(sizes) <= MOST_NUMBERED_ENVIRONMENTS and np.median(sizes) >= MIN_SAMPLES:
        return codes
    shares = (column.rank().to_numpy(dtype=float) - 0.5) / len(column)
    return pd.factorize((shares * ORDERED_BLOCKS).astype(int))[0]
