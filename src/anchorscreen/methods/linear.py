"""The linear baseline that did as well as the deep models: change ≈ mean + G W pᵀ.

G holds the genes' principal components of the training changes, and p is the cause's row of G.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from anchorscreen.methods.shared.record import Method, NoOptions

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from anchorscreen.methods.shared.fold import Profiles, TrainingFold

_COMPONENTS, _RIDGE = 10, 0.1  # as published


def predict(fold: TrainingFold, causes: pd.Index, options: NoOptions) -> Profiles:
    return fold.unseen(causes, _predict)


def _predict(fold: TrainingFold, causes: pd.Index) -> Profiles:
    from anchorscreen.methods.shared.fold import Profiles

    genes, weights = fold.shared("linear", lambda: _fit(fold))
    rows = fold.screen.genes.get_indexer(causes)  # an unmeasured cause gets the mean
    change = fold.mean_change + (genes[rows] * (rows >= 0)[:, None]) @ weights.T @ genes.T
    return Profiles(abs(change) / fold.effects.spread, change)


def _fit(fold: TrainingFold) -> tuple[np.ndarray, np.ndarray]:
    """G and W."""
    import numpy as np

    from anchorscreen.knowledge.kernel import leading_components

    effects = fold.effects
    rows = effects.of_causes[effects.judged[effects.of_causes]]
    changes = np.where(np.isnan(effects.change[rows]), fold.mean_change, effects.change[rows])
    if len(rows) < 2:
        return np.zeros((len(fold.mean_change), 1)), np.zeros((1, 1))
    genes = leading_components((changes - changes.mean(axis=0)).T, _COMPONENTS)
    own = effects.screen.sole_gene[rows]
    targets, deviations = genes[own[own >= 0]], (changes - fold.mean_change)[own >= 0]

    def ridge(design: np.ndarray) -> np.ndarray:
        left, lengths, right = np.linalg.svd(design, full_matrices=False)
        return (right.T * (lengths / (lengths**2 + _RIDGE))) @ left.T

    return genes, ridge(genes) @ deviations.T @ ridge(targets).T


METHOD = Method(
    name="linear",
    sentence="a linear baseline on ten principal components of the training changes",
    citations=(
        "Ahlmann-Eltze C, Huber W, Anders S (2025). Deep-learning-based gene perturbation effect "
        "prediction does not yet outperform simple linear baselines. Nature Methods 22:1657.",
    ),
    score="the predicted change's absolute z",
    coefficient="the predicted change",
    predict=predict,
    scores_unmeasured=True,
    gives_slopes=False,
    place=65,
    colour="#999933",
    baseline=True,
)
