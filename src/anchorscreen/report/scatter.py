"""The values behind the page's scatter plots, within a fixed budget of bytes."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.io.raw import dense, row_blocks, take_rows
from anchorscreen.spans import spread_out

_CONTROLS, _PERTURBED = 300, 1700
_VALUES = 1_800_000  # two bytes each
_MOST_PAIRS = 200
_LEVELS = 65_534  # and one more for a missing value


def _shown_rows(screen: Screen) -> np.ndarray:
    """Some controls, and the same number of samples of every perturbation."""
    turn = pd.Series(screen.codes).groupby(screen.codes).cumcount().to_numpy()
    each = max(_PERTURBED // len(screen.perturbations), 1)
    controls = spread_out(np.flatnonzero(screen.is_control), _CONTROLS)
    return np.union1d(controls, np.flatnonzero(~screen.is_control & (turn < each)))


def shown_pairs(screen: Screen, leaders: pd.DataFrame) -> pd.DataFrame:
    """As many of each method's leading pairs as the budget has genes for."""
    leaders = leaders[leaders["rank"] <= _MOST_PAIRS]
    needed_at = leaders.melt("rank", ["cause", "response"]).groupby("value")["rank"].min()
    room = _VALUES // len(_shown_rows(screen))
    return leaders[leaders["rank"] < np.sort(needed_at)[room]] if len(needed_at) > room else leaders


def scatter_data(screen: Screen, pairs: pd.DataFrame, folds: dict[str, int]) -> dict[str, Any]:
    names = list(dict.fromkeys([*pairs["cause"], *pairs["response"]]))
    shown, columns = screen.subset(_shown_rows(screen)), screen.genes.get_indexer(names)
    blocks = (take_rows(shown.matrix, np.arange(s.start, s.stop)) for s in row_blocks(shown.matrix))
    values = np.vstack([dense(block[:, columns]) for block in blocks]).T
    low = np.nan_to_num(np.fmin.reduce(values, axis=1))
    step = np.nan_to_num(np.fmax.reduce(values, axis=1) - low) / _LEVELS
    levels = np.round((values - low[:, None]) / np.where(step > 0, step, 1)[:, None])
    packed = np.nan_to_num(levels, nan=_LEVELS + 1).astype("<u2")
    targets = [shown.target_lists[code] if code >= 0 else [] for code in shown.codes]
    return {
        "genes": names,
        "low": low.tolist(),
        "step": step.tolist(),
        "values": base64.b64encode(packed.tobytes()).decode(),
        "targets": targets,
        "folds": [sorted({folds[name] for name in own}) for own in targets],
    }
