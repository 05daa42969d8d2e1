"""How strongly a gene answered the training perturbations, whatever the cause.

The score is its mean absolute z, and the coefficient its mean shift: there is no slope.
"""

import numpy as np

from anchorscreen.effects.measured import Effects, column_means
from anchorscreen.methods.edges import Edges
from anchorscreen.methods.training import Training
from anchorscreen.settings.options import NoOptions


def fit(training: Training, options: NoOptions) -> Edges:
    effects = Effects(training.screen)
    score, shift = effects.responsiveness, column_means(effects.trans)
    shape = (len(training.causes), len(score))
    return Edges.of_matrix(training.causes, *(np.broadcast_to(v, shape) for v in (score, shift)))
