"""Genes that work together have knockouts that look alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from anchorscreen.methods.shared.cost import FLOAT32_FLOPS, Cost, Size, every_pair
from anchorscreen.methods.shared.record import Method, NoOptions

if TYPE_CHECKING:
    import pandas as pd

    from anchorscreen.methods.shared.fold import Profiles, TrainingFold


def predict(fold: TrainingFold, causes: pd.Index, options: NoOptions) -> Profiles:
    from anchorscreen.methods.shared.fold import Profiles

    return fold.unseen(causes, lambda own, names: Profiles(*own.similarity.predict(names)))


def cost(size: Size, options: NoOptions) -> dict[str, Cost]:
    """Two inverses and a few products with the training changes, in float32."""
    count, values = size.targets, size.targets * size.genes
    flops = 2 * count**3 + 2 * count * values + 4 * size.causes * values
    model = Cost(flops / FLOAT32_FLOPS + 2e-7 * (values + count**2), 16 * count**2 + 32 * values)
    return every_pair(size, options) | {"similarity": model}


METHOD = Method(
    name="similarity",
    sentence="Gaussian process regression of each profile on the training perturbations, with a "
    "kernel of co-expression and any gene knowledge, weighted by leave-one-out error",
    citations=(
        "Rasmussen CE, Williams CKI (2006). Gaussian Processes for Machine Learning. MIT Press.",
    ),
    score="the expected log(1 + (z / z of a strong effect)²)",
    coefficient="the expected change",
    predict=predict,
    scores_unmeasured=True,
    gives_slopes=False,
    cost=cost,
    place=55,
    preference=1,
    colour="#882255",
)
