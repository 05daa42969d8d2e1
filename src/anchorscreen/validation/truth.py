"""The rules for when knocking out one gene affects another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from anchorscreen.effects.measured import Effects
from anchorscreen.settings.analysis import Thresholds

FALSE, TRUE, UNDEFINED = 0, 1, -1


class Truth(NamedTuple):
    """The screen's causes by its genes. A gene with itself, or a missing value, is UNDEFINED."""

    states: np.ndarray
    effects: np.ndarray


# From the profiles and which pairs are defined, which the rule may narrow: which pairs are true.
Rule = Callable[[Effects, np.ndarray, Thresholds], np.ndarray]


def find_truth(effects: Effects, rule: str, thresholds: Thresholds) -> Truth:
    causes, changes = effects.screen.causes, effects.change[effects.of_causes]
    defined = ~np.isnan(changes)
    defined[np.arange(len(causes)), causes] = False
    true = RULES[rule](effects, defined, thresholds)
    return Truth(np.where(defined, true, np.int8(UNDEFINED)), changes)


def _strong_effects(effects: Effects, defined: np.ndarray, _: Thresholds) -> np.ndarray:
    """A response must hold its extreme alone, or a constant gene would answer every knockout."""
    means, controls, causes = effects.means, effects.controls, effects.screen.causes
    lowest = np.fmin(np.fmin.reduce(means, initial=np.nan), controls.lowest)
    highest = np.fmax(np.fmax.reduce(means, initial=np.nan), controls.highest)
    extreme = np.zeros(defined.shape, dtype=bool)
    for end, of_controls in ((lowest, controls.lowest), (highest, controls.highest)):
        holds = means == end
        extreme |= holds[effects.of_causes] & (holds.sum(axis=0) == 1) & (of_controls != end)
    own = means[effects.of_causes, causes]
    defined[np.isnan(own)] = False
    return extreme & (own == lowest[causes])[:, None]


def _outside_controls(effects: Effects, defined: np.ndarray, _: Thresholds) -> np.ndarray:
    means, controls = effects.means[effects.of_causes], effects.controls
    defined &= controls.sizes > 0
    return (means < controls.lowest) | (means > controls.highest)


def _largest_z(effects: Effects, defined: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    sizes = np.abs(effects.change[effects.of_causes]) / effects.spread
    if not defined.any():
        return defined
    count = max(round(thresholds.top_share * defined.sum()), 1)
    return (sizes >= np.partition(sizes[defined], -count)[-count]) & (sizes > 0)


def _differential(effects: Effects, defined: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    from anchorscreen.effects.differential import discoveries, rank_pvalues  # loads numba

    if effects.pvalues is None:
        effects.pvalues = np.full(effects.means.shape, np.nan)
        effects.pvalues[effects.of_causes] = rank_pvalues(effects.screen)
    pvalues = effects.pvalues[effects.of_causes]
    defined &= ~np.isnan(pvalues)
    sizes = np.abs(effects.means[effects.of_causes] - effects.controls.mean)
    true = np.zeros(defined.shape, dtype=bool)
    true[defined] = discoveries(pvalues[defined], thresholds.fdr)
    return true & (sizes >= thresholds.min_effect * effects.controls.deviation)


RULES: dict[str, Rule] = {
    "sie": _strong_effects,
    "outside_controls": _outside_controls,
    "zscore": _largest_z,
    "differential": _differential,
}
