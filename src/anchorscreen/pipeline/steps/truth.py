"""Which pairs are true."""

from pathlib import Path
from typing import Any

import numpy as np

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.files import atomic
from anchorscreen.io.result_tables import write_pairs
from anchorscreen.settings.analysis import Thresholds
from anchorscreen.validation.truth import TRUE, find_truth


def truth(dataset: Path, settings: dict[str, Any], out: Path, states: Path) -> None:
    """List the true pairs under one rule. `states` is for later steps, and has the profiles."""
    screen, rule = Screen.open(dataset), settings.pop("truth")
    profiles = Effects(screen)
    found = find_truth(profiles, rule, Thresholds.checked(settings))
    row, response = np.nonzero(found.states == TRUE)
    pairs = {
        "cause": screen.causes[row],
        "response": response,
        "effect": found.effects[row, response],
    }
    write_pairs(out, list(screen.genes), {"effect": np.float64}, [pairs])
    with atomic(states) as partial:
        np.savez(partial, states=found.states, **profiles.arrays())


def read_states(path: Path) -> np.ndarray:
    with np.load(path) as file:
        return file["states"]
