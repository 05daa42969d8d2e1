"""What the ensemble stacks: the methods' predictions, and a few further features of a pair."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from anchorscreen.effects.measured import column_means
from anchorscreen.knowledge.kernel import dots
from anchorscreen.methods import correlation, response_prior, similarity
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.fold import TrainingFold

# The first is where the stack starts from. The linear baseline is left out, as its fixed penalty
# makes it depend on the scale of the values.
_PROFILE_METHODS = (similarity.METHOD, correlation.METHOD, response_prior.METHOD)

Columns = dict[str, np.ndarray]  # each broadcasts to causes by genes; NaN where it cannot be had


class Pairs(NamedTuple):
    """`Features` of some pairs, with the columns along the last axis."""

    evidence: np.ndarray
    changes: np.ndarray
    mean: np.ndarray
    sd: np.ndarray


class Features(NamedTuple):
    evidence: Columns  # that the pair is true, from 0 up
    changes: Columns  # beyond the mean change, in the data's units
    mean: np.ndarray
    sd: np.ndarray

    def pairs(self, index: slice | np.ndarray) -> Pairs:
        def taken(values: np.ndarray) -> np.ndarray:
            return np.broadcast_to(values, self.sd.shape)[index]

        tables = (np.stack([*map(taken, c.values())], -1) for c in (self.evidence, self.changes))
        return Pairs._make([*tables, taken(self.mean), taken(self.sd)])


def features(fold: TrainingFold, outer: TrainingFold, causes: pd.Index) -> Features:
    """`fold` perturbs none of `causes`. What uses no cause's own samples is from `outer`."""
    rows = fold.screen.genes.get_indexer(causes)
    measured, depth = rows >= 0, fold.effects.typical_own_change
    evidence, changes, sd = {}, {}, np.zeros((len(causes), len(fold.mean_change)))
    for method in _PROFILE_METHODS:
        assert method.predict
        name, able = method.name, measured | method.scores_unmeasured
        evidence[name], changes[name] = np.full((2, *sd.shape), np.nan)
        if able.any() and len(fold.screen.obs) > 1:
            own = method.predict(fold, causes[able], method.options())
            evidence[name][able], sd = own.score, sd if own.sd is None else own.sd
            slopes = method.gives_slopes
            changes[name][able] = (
                own.coefficient * depth if slopes else own.coefficient - fold.mean_change
            )
    for name, edges in fold.selections.items():
        # Squared, as most pairs are selected now and then by chance.
        evidence[name] = _matrix(edges, edges.score, rows, fold) ** 2
        # Single precision hides the order in which jobs added the coefficients up.
        changes[name] = _matrix(edges, edges.coefficient, rows, fold).astype(np.float32) * depth
    evidence |= further_features(fold, outer, causes, changes)
    return Features(evidence, changes, fold.mean_change, sd)


def further_features(
    fold: TrainingFold, outer: TrainingFold, causes: pd.Index, changes: Columns
) -> Columns:
    """Each gained on a real screen. `benchmarks/prediction_parts.py` drops them in turn."""
    model, knowledge, genes = fold.similarity, fold.knowledge, fold.screen.genes
    rows = genes.get_indexer(causes)
    found = {
        "usual change": fold.shared("usual change", lambda: column_means(abs(fold.effects.trans))),
        "expected z": np.abs(changes[similarity.METHOD.name] + fold.mean_change) / model.spread,
        "reverse effect": _reverse_z(outer, rows) ** 2,
    }
    if knowledge.sources:
        responses = outer.shared("responses' vectors", lambda: knowledge.vectors(genes))
        sources = zip(model.kernel.weights, knowledge.vectors(causes), responses, strict=False)
        related = sum(weight * np.abs(dots(one, other)) for weight, one, other in sources)
        found["relatedness"] = related / model.kernel.weights.sum()
    return found


def _reverse_z(fold: TrainingFold, rows: np.ndarray) -> np.ndarray:
    """How each cause moved when the response was perturbed."""
    effects = fold.effects
    own = effects.screen.sole_gene
    z = np.full((len(rows), len(effects.spread)), np.nan)
    z[:, own[own >= 0]] = (effects.trans[np.ix_(own >= 0, rows)] / effects.spread[rows]).T
    return np.where(rows[:, None] >= 0, z, np.nan)


def _matrix(edges: Edges, values: np.ndarray, rows: np.ndarray, fold: TrainingFold) -> np.ndarray:
    n_genes = len(fold.screen.genes)
    place = np.full(n_genes, -1)
    place[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    matrix, wanted = np.zeros((len(rows), n_genes)), place[edges.cause] >= 0
    matrix[place[edges.cause[wanted]], edges.response[wanted]] = values[wanted]
    matrix[rows < 0] = np.nan
    return matrix
