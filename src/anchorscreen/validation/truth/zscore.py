"""The largest changes, each in units of its gene's spread."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from anchorscreen.settings.strict import Strict
from anchorscreen.validation.rule import TIED, Calls, Rule

if TYPE_CHECKING:
    from anchorscreen.effects.measured import Effects


class Options(Strict):
    top_share: float = Field(default=0.01, gt=0, lt=1)
    """For `zscore`: the share of pairs that are true."""


def find(effects: "Effects", options: Options) -> Calls:
    """The measured causes have a cut of their own, so that their pairs hold the share too."""
    sizes, measured = abs(effects.z), effects.screen.sole_gene >= 0
    cuts = np.full(len(sizes), _cut(sizes, measured, options.top_share))
    if not measured.all():
        cuts[~measured] = _cut(
            sizes, np.isin(np.arange(len(sizes)), effects.of_causes), options.top_share
        )
    return Calls(sizes >= np.maximum(cuts, TIED)[:, None])


def _cut(sizes: np.ndarray, rows: np.ndarray, share: float) -> float:
    sizes = sizes[rows[:, None] & ~np.isnan(sizes)]
    if len(sizes) == 0:
        return np.inf
    count = max(round(share * len(sizes)), 1)
    sizes.partition(-count)
    return sizes[-count]


RULE = Rule(
    name="zscore",
    title="largest z-scores",
    sentence="its absolute z-score was among the largest, a share of {top_share:g} of the pairs",
    find=find,
    options=Options,
    is_default=lambda design: True,
    place=50,
)
