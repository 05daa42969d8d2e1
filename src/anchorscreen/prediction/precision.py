"""What a score is worth: how held-out pairs that scored alike turned out."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import betaincinv

from anchorscreen.validation.chance import TAIL, Resamples

_FIRST_BIN, _GROWTH = 25, 1.4
_LEAST_DIRECTED = 5  # true pairs
RECORD = [
    "precision", "precision_low", "precision_high", "precision_blind",
    "direction_right", "direction_commoner",
]  # fmt: skip


class HeldOut(NamedTuple):
    """An entry for each pair that was scored."""

    cause_rows: np.ndarray
    scores: np.ndarray
    is_true: np.ndarray
    blind: np.ndarray  # how often its response is true, over all the causes of its fold
    rose: np.ndarray
    right_way: np.ndarray


class TrackRecord:
    """`unscored` is the share of true pairs among those that the method gave no score."""

    def __init__(self, held_out: HeldOut, seed: int, unscored: float = 0.0) -> None:
        self._unscored = unscored
        if len(held_out.scores) == 0:
            self._floors = self._middles = np.zeros(1)
            self._precision = np.array([unscored])
            self._table = pd.DataFrame(np.nan, index=[0], columns=RECORD)
            return
        self._floors = _floors(held_out)
        bins, is_true = _bins(self._floors, held_out.scores), held_out.is_true
        shape = (held_out.cause_rows.max() + 1, len(self._floors))
        cells = held_out.cause_rows.astype(np.int64) * shape[1] + bins
        pairs, true = (
            np.bincount(c, None, np.prod(shape)).reshape(shape) for c in (cells, cells[is_true])
        )
        n_pairs, n_true = pairs.sum(axis=0), true.sum(axis=0)
        low, high = Resamples(pairs.sum(axis=1), true.sum(axis=1), seed).share_intervals(
            true, pairs
        )
        # Resampling finds no doubt in a bin without true pairs, so the binomial's is the least.
        low = np.minimum(low, np.nan_to_num(betaincinv(n_true, n_pairs - n_true + 1, TAIL)))
        upper = betaincinv(n_true + 1, n_pairs - n_true, 1 - TAIL)
        high = np.maximum(high, np.nan_to_num(upper, nan=1))
        directed = np.where(n_true >= _LEAST_DIRECTED, n_true, np.nan)
        right, rose = (
            np.bincount(bins[is_true], flags[is_true], shape[1]) / directed
            for flags in (held_out.right_way, held_out.rose)
        )
        blind, self._middles = (
            np.bincount(bins, x) / n_pairs for x in (held_out.blind, held_out.scores)
        )
        self._precision = n_true / n_pairs
        columns = [self._precision, low, high, blind, right, np.maximum(rose, 1 - rose)]
        table = pd.DataFrame(np.column_stack(columns), columns=RECORD)
        self._table = table.map(lambda share: float(f"{share:.3g}"))

    def of(self, scores: np.ndarray) -> pd.DataFrame:
        """A row for each of `scores`, from the held-out pairs in its bin."""
        return self._table.iloc[_bins(self._floors, scores)].reset_index(drop=True)

    def chance(self, scores: np.ndarray) -> np.ndarray:
        """That each pair is true: the precision, without the steps between the bins."""
        return np.where(
            np.isnan(scores), self._unscored, np.interp(scores, self._middles, self._precision)
        )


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
