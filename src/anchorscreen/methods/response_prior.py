"""How strongly a gene answered the training perturbations, whatever the cause."""

from typing import TYPE_CHECKING

from anchorscreen.methods.shared.record import Method, NoOptions

if TYPE_CHECKING:
    import pandas as pd

    from anchorscreen.methods.shared.fold import Profiles, TrainingFold

PRIOR = "response_prior"


def predict(fold: "TrainingFold", causes: "pd.Index", options: NoOptions) -> "Profiles":
    import numpy as np

    from anchorscreen.effects.measured import column_means
    from anchorscreen.methods.shared.fold import Profiles

    effects = fold.effects
    rows = fold.shared(PRIOR, lambda: (effects.responsiveness, column_means(effects.trans)))
    return Profiles(*(np.broadcast_to(row, (len(causes), len(row))) for row in rows))


METHOD = Method(
    name=PRIOR,
    sentence="a prior that ranks responses by their mean absolute z in the training perturbations",
    score="the response's mean absolute z over the training perturbations",
    coefficient="its mean change",
    predict=predict,
    scores_unmeasured=True,
    gives_slopes=False,
    place=70,
    preference=-1,  # it gives every cause the same responses
    colour="#777777",
    baseline=True,
)
