"""The rules for when knocking out one gene affects another."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anchorscreen.data.design import Design
from anchorscreen.errors import InputError
from anchorscreen.settings.analysis import Thresholds

if TYPE_CHECKING:
    from anchorscreen.effects.measured import Effects

_ENOUGH_FOR_RANKS = 4.0  # as a z: p = 6e-5, which passes if about one pair in 1000 reaches it
FALSE, TRUE, UNDEFINED = 0, 1, -1


class Truth(NamedTuple):
    """The screen's causes by its genes. A gene with itself, or a missing value, is UNDEFINED."""

    states: np.ndarray
    effects: np.ndarray


class Rule(NamedTuple):
    name: str
    title: str
    sentence: str
    # From the effects and which pairs are defined, which it may narrow: which pairs are true.
    find: Callable[[Effects, np.ndarray, Thresholds], np.ndarray]
    least_controls: int = 0
    options: type[Thresholds] = Thresholds
    citations: tuple[str, ...] = ()


def find_truth(effects: Effects, rule: str, thresholds: Thresholds) -> Truth:
    causes, changes = effects.screen.causes, effects.change[effects.of_causes]
    defined = ~np.isnan(changes)
    defined[np.arange(len(causes)), causes] = False
    true = RULES[rule].find(effects, defined, thresholds)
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


_RULES = [
    Rule(
        "sie",
        "strong intervention effects",
        "the perturbation held the minimum of its own gene, "
        "and the minimum or maximum of the response",
        _strong_effects,
    ),
    Rule(
        "outside_controls",
        "outside the controls' range",
        "the response left the range of the controls",
        _outside_controls,
        2,
    ),
    Rule(
        "zscore",
        "largest z-scores",
        "it was in the top share of {top_share:g} by absolute z",
        _largest_z,
    ),
    Rule(
        "differential",
        "differential expression",
        "a Mann-Whitney test against the controls passed a Benjamini-Hochberg "
        "false discovery rate of {fdr:g}, with a mean change of at least "
        "{min_effect:g} control SDs",
        _differential,
        2,
    ),
]
RULES = {rule.name: rule for rule in _RULES}


def default_rules(design: Design) -> list[str]:
    count, controls = design.replicates, design.controls
    if count < 2:
        return ["sie"]
    if controls < RULES["differential"].least_controls:
        return ["zscore"]
    # In small groups, even complete separation cannot survive the correction for many pairs.
    largest_z = (3 * count * controls / (count + controls + 1)) ** 0.5
    return ["differential"] if largest_z >= _ENOUGH_FOR_RANKS else ["zscore", "differential"]


def check_rule(design: Design, rule: str) -> None:
    if design.controls < (least := RULES[rule].least_controls):
        need = f"it needs at least {least} controls, and there are {design.controls}"
        raise InputError(f"the truth rule {rule} cannot be used: {need}.")
