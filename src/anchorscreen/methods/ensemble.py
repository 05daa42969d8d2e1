"""The other methods, stacked.

The training perturbations are cut into five parts, and each method predicts each part from the
other four. Three regressions on those predictions learn how far to trust each method: a Poisson
one for whether a pair is true, a logistic one for which way it goes, and a non-negative linear one
for its change. They are then applied to the methods' predictions from all the training data.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from anchorscreen.methods import similarity
from anchorscreen.methods.shared.cost import Cost, Size
from anchorscreen.methods.shared.record import Method, NoOptions

if TYPE_CHECKING:
    import pandas as pd

    from anchorscreen.methods.shared.fold import Profiles, TrainingFold


def predict(fold: TrainingFold, causes: pd.Index, options: NoOptions) -> Profiles:
    from anchorscreen.methods.stacking.stack import Stack

    def stacked(own: TrainingFold, names: pd.Index) -> Profiles:
        return own.shared("ensemble", lambda: Stack(own)).predict(own, names)

    return fold.unseen(causes, stacked)


def cost(size: Size, options: NoOptions) -> dict[str, Cost]:
    parts, pairs = similarity.cost(size, options), size.causes * size.genes
    inner = Cost(3 * parts["similarity"].seconds, 24 * size.targets * size.genes)
    return parts | {"inner folds": inner, "features": Cost(2e-6 * pairs, min(200 * pairs, 8e8))}


METHOD = Method(
    name="ensemble",
    sentence="an ensemble that stacks the other methods' out-of-fold predictions by Poisson "
    "regression",
    citations=("Wolpert DH (1992). Stacked generalization. Neural Networks 5:241.",),
    score="the chance that the pair is true, over that of an average training pair",
    coefficient="the expected change",
    predict=predict,
    scores_unmeasured=True,
    gives_slopes=False,
    stacks=True,
    cost=cost,
    place=80,
    preference=2,
    colour="#000000",
)
