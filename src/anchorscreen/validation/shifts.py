"""Test error against the strength of a shift, on a simulated model, beside Theorem 2's bound."""

import numpy as np
import pandas as pd

from anchorscreen.estimators.anchor import AnchorRegression
from anchorscreen.simulation.sem import StructuralEquationModel

GAMMAS = {"least squares": 1.0, "anchor regression": 5.0, "instrumental variables": np.inf}
_TRAINING, _TEST = 20_000, 100_000


def shift_errors(seed: int) -> pd.DataFrame:
    """One anchor moves X, a hidden variable confounds X and Y, and X causes Y.

    Each fit is tested under the worst shift of each strength, so its error should meet its bound.
    """
    model = StructuralEquationModel([[0, 1, 2], [0, 0, 1], [0, 0, 0]], [[0], [1], [0]], n_hidden=1)
    rng = np.random.default_rng(seed)
    X, y, anchors, _ = model.sample(_TRAINING, seed=rng)
    rows = []
    for method, gamma in GAMMAS.items():
        fitted = AnchorRegression(gamma).fit(X, y, anchors=anchors)
        for strength in np.linspace(0, 5, 21):
            test = model.sample(_TEST, model.worst_shift(fitted.coef_, strength), seed=rng)
            error = np.mean((test.y - fitted.predict(test.X)) ** 2)
            rows.append(
                (method, gamma, strength, error, model.worst_case_risk(fitted.coef_, strength))
            )
    return pd.DataFrame(rows, columns=["method", "gamma", "strength", "test_error", "bound"])
