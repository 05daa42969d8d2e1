"""Strong intervention effects: the knockout worked, and no other sample moved the gene as far."""

from typing import TYPE_CHECKING

import numpy as np

from anchorscreen.settings.strict import Strict
from anchorscreen.validation.rule import TIED, Calls, Rule

if TYPE_CHECKING:
    from anchorscreen.effects.measured import Effects


def find(effects: "Effects", options: Strict) -> Calls:
    """A response must hold its extreme alone, or a constant gene would answer every knockout.

    A target that is not measured cannot be checked, and is taken to have worked.
    """
    margin, genes = TIED * effects.spread, effects.screen.sole_gene
    own = effects.own(effects.change)
    extreme, worked = np.zeros(effects.change.shape, dtype=bool), genes < 0
    for sign, end in ((-1, effects.controls.lowest), (1, effects.controls.highest)):
        # Without the samples that perturb the gene itself, or nothing else could ever lower it.
        changes, controls = sign * effects.change, sign * (end - effects.centre)
        others = changes.max(axis=0, where=effects.is_trans, initial=-np.inf)
        furthest = np.fmax(others, controls) - margin
        holds = effects.is_trans & (changes >= furthest)
        del changes
        extreme |= holds & (holds.sum(axis=0) + (controls >= furthest) == 1)
        if sign == effects.direction:
            worked |= sign * own >= furthest[genes]
    return Calls(extreme & worked[:, None], ((genes < 0) | ~np.isnan(own))[:, None], worked)


RULE = Rule(
    name="sie",
    title="strong intervention effects",
    sentence="the perturbed sample held the target's most extreme value, and the response's "
    "minimum or maximum among the samples that do not perturb the response",
    citations=(
        "Meinshausen, Hauser, Mooij, Peters, Versteeg and Bühlmann (2016). Methods for causal "
        "inference from gene perturbation experiments and validation. PNAS 113.",
    ),
    find=find,
    is_default=lambda design: design.replicates < 2,
    place=30,
)
