"""A ranker that learns from the training knockouts what a true effect looks like."""

from statistics import median_low
from typing import TYPE_CHECKING

from anchorscreen.methods.shared.cost import Cost, Size, samples
from anchorscreen.methods.shared.record import Method, NoOptions
from anchorscreen.solvers.limits import LINKED_ENTRIES, LINKED_SAMPLES

if TYPE_CHECKING:
    import pandas as pd

    from anchorscreen.methods.shared.fold import Profiles, TrainingFold


def predict(fold: "TrainingFold", causes: "pd.Index", options: NoOptions) -> "Profiles":
    from anchorscreen.methods.ensemble_parts.learning import Ensemble
    from anchorscreen.methods.ensemble_parts.stages import Stage

    def learn() -> Ensemble:
        # The held-out record speaks only for the kind of ranker that earned it.
        stages = [record["stage"] for record in fold.tested_by if "stage" in record]
        ensemble = Ensemble(fold, Stage(median_low(stages or [Stage.CANDIDATES])))
        fold.notes.append(ensemble.ranker.summary)
        fold.record["stage"] = ensemble.ranker.stage
        return ensemble

    return fold.shared("ensemble", learn).predict(fold.screen.genes.get_indexer(causes))


def cost(size: Size, options: NoOptions) -> dict[str, Cost]:
    pairs = size.causes * size.genes
    linked = min(size.rows * size.genes, max(LINKED_ENTRIES, LINKED_SAMPLES * size.genes))
    return samples(size) | {
        "pair features": Cost(pairs * 2e-6, min(400 * pairs, 6e8)),
        "hidden factors": Cost(linked * 1.5e-6, 40 * linked),
    }


METHOD = Method(
    name="ensemble",
    sentence="an ensemble trained on cross-fitted features of the training perturbations, which "
    "is a fixed blend of them where they are too few to learn from",
    score="relative chance that the pair is true",
    coefficient="the change to expect if it is, divided by the median knockdown",
    predict=predict,
    stacks=True,
    cost=cost,
    place=80,
    preference=1,
    colour="#000000",
)
