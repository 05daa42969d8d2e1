"""Which samples were made together, and so may be compared."""

import re

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.errors import InputError, nearest
from anchorscreen.settings.effects import AUTO, Comparison

# Matched in lower case, without spaces or punctuation.
_USUAL_NAME = re.compile(
    r"(\w*batch|gemgroup|gemwell|lane|plate|library|donor|patient)(id|name|number|no)?"
)


def batch_columns(screen: Screen, settings: Comparison) -> list[str]:
    """The columns of `obs` whose combinations are the batches. None without controls."""
    obs, names = screen.obs, [name for name in settings.batch if name != AUTO]
    for name in names:
        if name not in obs:
            raise InputError(f"batch: the samples have no column {name!r}. {nearest(name, obs)}")
    if AUTO in settings.batch:
        usual = (name for name in obs if _USUAL_NAME.fullmatch(re.sub(r"[\W_]", "", name.lower())))
        # A library or a donor for nearly every sample is its name, and no batch.
        names += [name for name in usual if 1 < obs[name].nunique(dropna=False) <= len(obs) / 2]
        names += [n for n in settings.covariates if n in obs and obs[n].dtype.kind not in "iuf"]
    return list(dict.fromkeys(names)) if screen.is_control.any() else []


def batch_codes(obs: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """A number for each sample's batch. An empty cell is a level like any other."""
    codes = np.zeros(len(obs), dtype=np.int64)
    for name in columns:
        own, levels = pd.factorize(obs[name], use_na_sentinel=False)
        codes = pd.factorize(codes * len(levels) + own)[0]
    return codes
