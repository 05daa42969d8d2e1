"""Arrays and tables as JSON for the page."""

from typing import Any

import numpy as np
import pandas as pd

SHOWN_DIGITS = 3  # numbers are rounded here and nowhere else: the page prints them as they come


def plain(value: Any) -> Any:
    """A table becomes its columns, each as its distinct values and a code for every row."""
    if isinstance(value, pd.DataFrame):
        return {name: _coded(column) for name, column in value.items()}
    if isinstance(value, np.generic):
        return rounded(value.item())
    array = np.asarray(value)
    return list(array) if array.ndim > 1 else [rounded(cell) for cell in array.tolist()]


def _coded(column: pd.Series) -> dict[str, list[Any]]:
    """The code of a missing value is -1."""
    codes, levels = pd.factorize(column)
    if column.dtype.kind == "f":  # numbers that differed may now be the same
        merged, levels = pd.factorize(pd.Series(map(rounded, levels.tolist()), dtype=object))
        codes = np.append(merged, -1)[codes]
    return {"levels": levels.tolist(), "codes": codes.tolist()}


def rounded(cell: Any) -> Any:
    """Counts keep all their digits."""
    if not isinstance(cell, float):
        return cell
    if cell - cell != 0:
        return None
    near = cell if cell.is_integer() else float(f"{cell:.{SHOWN_DIGITS}g}")
    return int(near) if near.is_integer() else near
