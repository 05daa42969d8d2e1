"""One method on all the samples, with nothing held out."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from anchorscreen.core.description import design_of
from anchorscreen.core.fitting import fit_subsamples
from anchorscreen.core.plan import sources, truth_rules, unmet_need, variants_of
from anchorscreen.core.study import Study
from anchorscreen.data.design import ALL_DATA, Design
from anchorscreen.data.screen import Screen
from anchorscreen.errors import InputError, some
from anchorscreen.io.raw import dense, row_blocks
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.record import Method
from anchorscreen.methods.shared.training import Training
from anchorscreen.validation.fold_scores import FoldScores


def fit_method(study: Study, method: Method, causes: Iterable[str] | None) -> pd.DataFrame:
    settings, genes, design = (
        study.settings,
        study.screen.genes,
        design_of(study.screen, study.fitted),
    )
    variant, *others = variants_of(method, settings)
    if others:
        raise InputError(f"`fit` takes one value for each option of {method.name}.")
    if need := unmet_need(design, settings, variant):
        raise InputError(f"{method.name} cannot run: {need}.")
    wanted = set(genes if causes is None else causes)
    if unknown := wanted - set(genes):
        raise InputError(f"these causes are not genes of the screen: {some(sorted(unknown))}.")
    fold, is_wanted = study.fold(ALL_DATA), genes.isin(wanted)
    if method.select and not variant.subsamples:
        edges = method.select(Training(fold.training, study.workers), variant.options)
        edges = edges.renumbered(fold.genes)
        return _as_table(edges if causes is None else edges.where(is_wanted[edges.cause]), genes)

    stacked = sources(design, settings) if method.stacks else []
    group = [variant] if method.select else stacked
    tasks = [(ALL_DATA, subsample) for subsample in range(settings.subsamples)]
    tallies = fit_subsamples(study, group, tasks) if group else {}
    rule = truth_rules(_with_kind_of_values(design, study.screen), settings)[0]
    scores = FoldScores(
        fold, study.effects, tallies, stacked, rule, settings, study.workers, study.knowledge
    )
    blocks = scores.blocks(variant, fold.genes[is_wanted[fold.genes]])
    return _as_table(Edges.joined([block() for block in blocks]), genes)


def _with_kind_of_values(design: Design, screen: Screen) -> Design:
    """So that the ensemble learns the rule that `validate` would choose."""
    blocks = (np.nan_to_num(dense(screen.matrix[span])) for span in row_blocks(screen.matrix))
    calls = screen.relative and bool(np.isin(next(blocks), (-1, 0, 1)).all())
    known = {"relative": screen.relative, "has_padj": screen.padj is not None, "holds_calls": calls}
    return design.model_copy(update=known)


def _as_table(edges: Edges, genes: pd.Index) -> pd.DataFrame:
    order, names = np.argsort(-edges.score), genes.to_numpy(dtype=object)
    columns = {
        "cause": names[edges.cause[order]],
        "response": names[edges.response[order]],
        "score": edges.score[order],
        "coefficient": edges.coefficient[order],
    }
    if edges.pvalue is not None:
        columns["pvalue"] = edges.pvalue[order]
    return pd.DataFrame(columns, copy=False)
