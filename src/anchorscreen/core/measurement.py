"""The files that say what was measured, whatever any method makes of it."""

from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.effects.measured import Effects
from anchorscreen.effects.notes import measured_notes
from anchorscreen.effects.tables import EFFECT_COLUMNS, effect_blocks, measured_tables
from anchorscreen.io.result_tables import Pairs
from anchorscreen.settings.effects import Significance
from anchorscreen.validation.truth import TRUE, UNDEFINED, Truth


def measured_files(
    effects: Effects, truths: dict[str, Truth], settings: Significance
) -> tuple[dict[str, Any], list[str]]:
    """The files by name, and the notes on them. The first of `truths` leads."""
    measured = measured_tables(effects, settings)
    notes = measured_notes(effects, measured, settings.fdr)
    if not effects.tested:
        states = next(iter(truths.values())).states
        counts = pd.arrays.IntegerArray((states == TRUE).sum(1), (states == UNDEFINED).all(1))
        measured.targets.loc[effects.of_causes, "responses"] = counts
    files = {
        "effects.parquet": _all_pairs(effects),
        **{f"{name}.tsv": table for name, table in measured._asdict().items() if table is not None},
        **{f"truth/{rule}.parquet": _true_pairs(effects, truth) for rule, truth in truths.items()},
    }
    return files, notes


def _all_pairs(effects: Effects) -> Pairs:
    screen = effects.screen
    names = screen.genes.append(screen.perturbations).unique()
    places = names.get_indexer(screen.perturbations)
    return Pairs(
        names,
        dict.fromkeys(EFFECT_COLUMNS, np.float64),
        lambda: (part | {"cause": places[part["cause"]]} for part in effect_blocks(effects)),
    )


def _true_pairs(effects: Effects, truth: Truth) -> Pairs:
    row, response = np.nonzero(truth.states == TRUE)
    cause, effect = effects.screen.causes[row], truth.effects[row, response]
    part = {"cause": cause, "response": response, "effect": effect}
    return Pairs(effects.screen.names, {"effect": np.float64}, lambda: [part])
