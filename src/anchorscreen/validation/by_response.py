"""Whether a ranking knows which causes move a gene: PerturbQA's measure (Wu et al. 2025)."""

import numpy as np

from anchorscreen.validation.truth import FALSE, TRUE


def auroc_by_response(scores: np.ndarray, states: np.ndarray, folds: np.ndarray) -> float:
    """The AUROC among the causes, averaged over the responses with true and false pairs.

    Causes are compared only within a fold, so a ranking that ignores the cause gets 0.5.
    `scores` and `states` are causes by genes.
    """
    wins, comparisons = np.zeros((2, states.shape[1]))
    for fold in np.unique(folds):
        own = states[folds == fold]
        genes = np.flatnonzero((own == TRUE).any(axis=0) & (own == FALSE).any(axis=0))
        by_gene = (np.ascontiguousarray(part[:, genes].T) for part in (scores[folds == fold], own))
        for gene, values, state in zip(genes, *by_gene, strict=True):
            true, false = values[state == TRUE], np.sort(values[state == FALSE])
            wins[gene] += (false.searchsorted(true) + false.searchsorted(true, "right")).sum() / 2
            comparisons[gene] += len(true) * len(false)
    compared = comparisons > 0
    return float(np.mean(wins[compared] / comparisons[compared])) if compared.any() else np.nan
