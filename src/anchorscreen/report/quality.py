"""How the samples lie."""

from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import column_means
from anchorscreen.solvers.spectrum import left_eigenpairs
from anchorscreen.spans import spread_out

_PCA_SAMPLES, _PCA_GENES = 2000, 1000


def principal_components(screen: Screen, batches: pd.Series) -> dict[str, Any]:
    rows = spread_out(np.arange(len(screen.obs)), _PCA_SAMPLES)
    values = screen.take(rows)
    values = np.nan_to_num(values - column_means(values), copy=False)
    values = values[:, np.argsort(-np.einsum("ij,ij->j", values, values))[:_PCA_GENES]]
    variances, axes = left_eigenpairs(values)
    scores, shares = np.zeros((2, len(rows))), np.zeros(2)
    for k in range(min(2, len(variances))):
        scores[k] = axes[:, -1 - k] * np.sqrt(variances[-1 - k])
        shares[k] = variances[-1 - k] / variances.sum()
    return {
        "scores": scores,
        "percents": np.round(100 * shares),
        "batches": batches.iloc[rows].tolist(),
        "control": screen.is_control[rows].tolist(),
        "labels": screen.obs["perturbation"].iloc[rows].astype(str).tolist(),
    }
