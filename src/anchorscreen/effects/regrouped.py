"""The same comparison for other groups of the samples: each guide's, or controls held out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from anchorscreen.effects.measured import Effects
from anchorscreen.io.conventions import GUIDE, INTERVENTIONAL, OBSERVATIONAL
from anchorscreen.settings.effects import Significance
from anchorscreen.spans import spans

_PAIRS_AT_ONCE = 2**24
_LEAST_CONTROLS = 4  # two to hold out, and two to compare them with


def regrouped(effects: Effects, groups: np.ndarray, controls: np.ndarray) -> Effects:
    """A row for each number in `groups` but -1, rising, against the samples in `controls`."""
    rows = np.flatnonzero(controls | (groups >= 0))
    screen = effects.screen.subset(rows)
    names = [f"group {number:09d}" for number in range(-1, groups.max() + 1)]
    obs = screen.obs[effects.groups.columns].assign(
        perturbation=pd.Categorical.from_codes(groups[rows] + 1, names),
        environment=np.where(controls[rows], OBSERVATIONAL, INTERVENTIONAL),
    )
    return Effects(replace(screen, obs=obs), effects.groups.settings, effects.workers)


def in_parts(effects: Effects, groups: np.ndarray) -> Iterator[tuple[slice, Effects]]:
    """`regrouped` against the screen's controls, a span of groups at a time to save memory."""
    count, screen = groups.max() + 1, effects.screen
    step = _PAIRS_AT_ONCE // len(screen.genes) + 1 if effects.groups.are_cells else count
    for span in spans(count, step):
        inside = (groups >= span.start) & (groups < span.stop)
        yield span, regrouped(effects, np.where(inside, groups, -1), screen.is_control)


def discoveries(
    part: Effects, rows: slice, effects: Effects, level: float, settings: Significance
) -> np.ndarray:
    """The pairs of some regrouped rows that pass what the screen's own discoveries had to pass."""
    large = np.abs(part.change[rows]) >= settings.min_effect * effects.spread
    return large & (part.pvalue[rows] <= level)


def negative_controls(effects: Effects, settings: Significance) -> pd.DataFrame:
    """Controls tested as if they were targets, so that every response found is false.

    Each half of the controls is tested against the other: guide by guide where there are control
    guides, and otherwise in groups as large as a typical target's.
    """
    screen, tables = effects.screen, []
    controls = np.flatnonzero(screen.is_control)
    if effects.tested and effects.judged.any() and len(controls) >= _LEAST_CONTROLS:
        level, (groups, halves, names) = (
            effects.level(settings.fdr),
            _mock_targets(effects, controls),
        )
        # Replicated targets stay in, as they tell of the variance and of the batches.
        stay = not effects.groups.are_cells and effects.samples.max() > 1
        for half in (0, 1):
            labels = np.where(stay & ~screen.is_control, screen.codes + len(names), -1)
            labels[controls[halves == half]] = groups[halves == half]
            reference = np.zeros(len(labels), dtype=bool)
            reference[controls[halves != half]] = True
            part, tested = regrouped(effects, labels, reference), np.unique(groups[halves == half])
            tested = tested[tested >= 0]
            rows = slice(len(tested))
            found = discoveries(part, rows, effects, level, settings).sum(axis=1)
            table = {"control": names[tested], "samples": part.samples[rows], "responses": found}
            tables.append(pd.DataFrame(table)[part.judged[rows] & part.tested])
    if not tables:
        return pd.DataFrame({"control": [], "samples": [], "responses": []})
    return pd.concat(tables).sort_values("control", ignore_index=True)


def _mock_targets(
    effects: Effects, controls: np.ndarray
) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Each control's group or -1, its half, and the groups' names."""
    obs, rng = effects.screen.obs, np.random.default_rng(0)
    if GUIDE in obs:
        groups, names = pd.factorize(obs[GUIDE].iloc[controls].astype(object), sort=True)
        if len(names) >= 2:
            return groups, groups % 2, names
    # Dealt in turn, batch by batch, so that each half has its share of every batch.
    order = np.lexsort((rng.random(len(controls)), effects.groups.batches[controls]))
    turn = np.empty(len(controls), dtype=int)
    turn[order] = np.arange(len(controls))
    size = min(int(effects.screen.typical(effects.samples * effects.judged)), len(controls) // 2)
    count = len(controls) // 2 // size * 2
    names = pd.Index([f"held-out controls {k + 1:0{len(str(count))}d}" for k in range(count)])
    return turn % count, turn % 2, names
