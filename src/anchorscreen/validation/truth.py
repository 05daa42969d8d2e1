"""The rules for when knocking out one gene affects another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from anchorscreen.data.profiles import Profiles
from anchorscreen.settings.analysis import Thresholds

FALSE, TRUE, UNDEFINED = 0, 1, -1


class Truth(NamedTuple):
    """The screen's causes by its genes. A gene with itself, or a missing value, is UNDEFINED."""

    states: np.ndarray
    effects: np.ndarray


# From the profiles and which pairs are defined, which the rule may narrow: which pairs are true.
Rule = Callable[[Profiles, np.ndarray, Thresholds], np.ndarray]


def find_truth(profiles: Profiles, rule: str, thresholds: Thresholds) -> Truth:
    causes, effects = profiles.screen.causes, profiles.shifts[profiles.of_causes]
    defined = ~np.isnan(effects)
    defined[np.arange(len(causes)), causes] = False
    true = RULES[rule](profiles, defined, thresholds)
    return Truth(np.where(defined, true, np.int8(UNDEFINED)), effects)


def _strong_effects(profiles: Profiles, defined: np.ndarray, _: Thresholds) -> np.ndarray:
    """A response must hold its extreme alone, or a constant gene would answer every knockout."""
    means, controls, causes = profiles.means, profiles.controls, profiles.screen.causes
    lowest = np.fmin(np.fmin.reduce(means, initial=np.nan), controls.lowest)
    highest = np.fmax(np.fmax.reduce(means, initial=np.nan), controls.highest)
    extreme = np.zeros(defined.shape, dtype=bool)
    for end, of_controls in ((lowest, controls.lowest), (highest, controls.highest)):
        holds = means == end
        extreme |= holds[profiles.of_causes] & (holds.sum(axis=0) == 1) & (of_controls != end)
    own = means[profiles.of_causes, causes]
    defined[np.isnan(own)] = False
    return extreme & (own == lowest[causes])[:, None]


def _outside_controls(profiles: Profiles, defined: np.ndarray, _: Thresholds) -> np.ndarray:
    means, controls = profiles.means[profiles.of_causes], profiles.controls
    defined &= controls.sizes > 0
    return (means < controls.lowest) | (means > controls.highest)


def _largest_z(profiles: Profiles, defined: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    sizes = np.abs(profiles.shifts[profiles.of_causes]) / profiles.spread
    if not defined.any():
        return defined
    count = max(round(thresholds.top_share * defined.sum()), 1)
    return (sizes >= np.partition(sizes[defined], -count)[-count]) & (sizes > 0)


def _differential(profiles: Profiles, defined: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    from anchorscreen.validation.differential import discoveries, rank_pvalues  # loads numba

    if profiles.pvalues is None:
        profiles.pvalues = np.full(profiles.means.shape, np.nan)
        profiles.pvalues[profiles.of_causes] = rank_pvalues(profiles.screen)
    pvalues = profiles.pvalues[profiles.of_causes]
    defined &= ~np.isnan(pvalues)
    sizes = np.abs(profiles.means[profiles.of_causes] - profiles.controls.mean)
    true = np.zeros(defined.shape, dtype=bool)
    true[defined] = discoveries(pvalues[defined], thresholds.fdr)
    return true & (sizes >= thresholds.min_effect * profiles.controls.deviation)


RULES: dict[str, Rule] = {
    "sie": _strong_effects,
    "outside_controls": _outside_controls,
    "zscore": _largest_z,
    "differential": _differential,
}
