"""Cutting a range into blocks, or thinning it."""

import numpy as np


def spans(size: int, step: int) -> list[slice]:
    """Consecutive slices of at most `step` that cover `range(size)`."""
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


def spread_out(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]
