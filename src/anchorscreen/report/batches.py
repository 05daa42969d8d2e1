"""Which samples each batch holds."""

import numpy as np
import pandas as pd

from anchorscreen.data.batches import batch_codes
from anchorscreen.effects.measured import Effects


def batch_names(effects: Effects) -> pd.Series:
    """For each sample, such as "2 / A" for batches by two columns. Empty text without batches."""
    obs, columns = effects.screen.obs, effects.groups.columns
    codes = batch_codes(obs, columns)
    firsts = obs[columns].iloc[np.unique(codes, return_index=True)[1]].astype(str).to_numpy()
    return pd.Series(np.array([" / ".join(first) for first in firsts], dtype=object)[codes])


def batch_table(effects: Effects, names: pd.Series) -> pd.DataFrame:
    """Those with the fewest controls come first."""
    screen = effects.screen
    codes = pd.Series(screen.codes).mask(screen.is_control).groupby(names, sort=False)
    columns = {
        "controls": codes.size() - codes.count(),
        "perturbed": codes.count(),
        "perturbations": codes.nunique(),
    }
    return pd.DataFrame(columns).reset_index(names="batch").sort_values("controls", kind="stable")
