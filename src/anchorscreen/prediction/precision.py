"""What a score is worth: how held-out pairs that scored alike turned out."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import betaincinv

from anchorscreen.validation.chance import TAIL, Resamples

_FIRST_BIN, _GROWTH = 25, 1.4
_LEAST_DIRECTED = 5  # true pairs
RECORD = ["precision", "precision_low", "precision_high", "direction_right"]


class HeldOut(NamedTuple):
    """An entry for each pair."""

    cause_rows: np.ndarray
    scores: np.ndarray
    is_true: np.ndarray
    right_way: np.ndarray


def track_record(scores: np.ndarray, held_out: HeldOut, seed: int) -> pd.DataFrame:
    """A row for each of `scores`, from the held-out pairs in its bin."""
    if len(held_out.scores) == 0:
        return pd.DataFrame(np.nan, index=range(len(scores)), columns=RECORD)
    floors = _floors(held_out)
    shape = (held_out.cause_rows.max() + 1, len(floors))
    cells = held_out.cause_rows * len(floors) + _bins(floors, held_out.scores)
    pairs, true, right = (
        np.bincount(counted, minlength=np.prod(shape)).reshape(shape)
        for counted in (
            cells,
            cells[held_out.is_true],
            cells[held_out.is_true & held_out.right_way],
        )
    )
    low, high = Resamples(pairs.sum(axis=1), true.sum(axis=1), seed).share_intervals(true, pairs)
    n_pairs, n_true = pairs.sum(axis=0), true.sum(axis=0)
    # Resampling finds no doubt in a bin without true pairs, so the binomial's is the least.
    low = np.minimum(low, np.nan_to_num(betaincinv(n_true, n_pairs - n_true + 1, TAIL)))
    high = np.maximum(
        high, np.nan_to_num(betaincinv(n_true + 1, n_pairs - n_true, 1 - TAIL), nan=1)
    )
    directed = right.sum(axis=0) / np.where(n_true >= _LEAST_DIRECTED, n_true, np.nan)
    table = pd.DataFrame(np.column_stack([n_true / n_pairs, low, high, directed]), columns=RECORD)
    table = table.map(lambda share: float(f"{share:.3g}"))
    return table.iloc[_bins(floors, scores)].reset_index(drop=True)


def _floors(held_out: HeldOut) -> np.ndarray:
    """Each bin's least score. Bins are pooled until precision never falls as the score rises.

    The top bin has at least 25 pairs, so that one lucky pair cannot promise certainty.
    """
    ordered = np.sort(held_out.scores)
    ranks = _FIRST_BIN * (_GROWTH ** np.arange(1, 60) - 1) / (_GROWTH - 1)
    floors = np.unique([ordered[0], *ordered[-ranks[ranks < len(ordered)].round().astype(int)]])
    sizes = np.diff(np.searchsorted(ordered, floors), append=len(ordered))
    true = np.bincount(_bins(floors, held_out.scores[held_out.is_true]), minlength=len(floors))
    return floors[isotonic_regression(true / sizes, weights=sizes).blocks[:-1]]


def _bins(floors: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.maximum(np.searchsorted(floors, scores, side="right") - 1, 0)
