"""A dataset's design, from its labels and the first of its values."""

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.core.settings import Settings
from anchorscreen.data.dataset import Dataset
from anchorscreen.data.design import Column, Design
from anchorscreen.data.neighbours import neighbour_pairs
from anchorscreen.data.pooling import covariate_design, pool_labels, replicates, wants_pooling
from anchorscreen.data.screen import Screen
from anchorscreen.effects.groups import Groups
from anchorscreen.effects.notes import design_notes
from anchorscreen.errors import InputError, some
from anchorscreen.io.conventions import PADJ
from anchorscreen.io.raw import dense


def describe(dataset: Dataset, settings: Settings) -> Design:
    screen = fitted = Screen(None, dataset.obs, dataset.var)
    _check_targets(screen, settings)
    notes = [*dataset.notes, *describe_targets(screen), *design_notes(Groups(screen, settings))]
    if wants_pooling(screen, settings):
        fitted = Screen(None, pool_labels(screen, settings)[1], screen.var, pooled=True)
        notes.append(f"fitted on: {len(fitted.obs):,} pseudobulk means of the cells")
    if settings.covariates:
        covariate_design(screen, settings.covariates)
        notes.append(f"covariates: {some(settings.covariates)}, as they act in the controls")
    block = next(iter(dataset.blocks()))
    size = (
        block.data.nbytes + block.indices.nbytes if scipy.sparse.issparse(block) else block.nbytes
    )
    neighbours = neighbour_pairs(screen.var, settings.coordinates, settings.neighbour_window)
    known = {
        "stored_bytes": size * len(screen.obs) // block.shape[0],
        "positions_known": neighbours is not None,
        "relative": dataset.relative,
        "has_padj": PADJ in dataset.layers,
        "holds_calls": dataset.relative
        and np.isin(np.nan_to_num(dense(block)), (-1, 0, 1)).all().item(),
        "simulated": dataset.simulated,
        "notes": notes,
    }
    return design_of(screen, fitted).model_copy(update=known)


def design_of(screen: Screen, fitted: Screen) -> Design:
    """As far as the labels tell."""
    return Design(
        samples=len(screen.obs),
        controls=int(screen.is_control.sum()),
        genes=len(screen.genes),
        targets=len(screen.targets),
        causes=len(screen.causes),
        measured_causes=len(screen.measured_causes),
        perturbed_genes=int(screen.genes.isin(screen.targets).sum()),
        replicates=replicates(screen),
        pooled=fitted.pooled,
        fitted_samples=len(fitted.obs),
        fitted_controls=int(fitted.is_control.sum()),
        columns={str(name): _column(values) for name, values in fitted.obs.items()},
    )


def _column(values: pd.Series) -> Column:
    sizes = np.bincount(pd.factorize(values.dropna())[0])
    return Column(
        numeric=values.dtype.kind in "iuf",
        missing=int(values.isna().sum()),
        levels=len(sizes),
        largest_levels=np.sort(sizes)[::-1][:2].tolist(),
    )


def describe_targets(screen: Screen) -> list[str]:
    unmeasured = [name for name in screen.targets if name not in screen.genes]
    notes = [
        f"size: {len(screen.obs):,} samples by {len(screen.genes):,} genes",
        f"targets: {len(screen.targets):,}, of which {len(screen.targets) - len(unmeasured):,} are "
        f"measured; median replicates {replicates(screen):g}",
    ]
    if unmeasured:
        notes.append(
            f"not measured: {len(unmeasured):,} targets, judged only under `every_target`: "
            f"{some(unmeasured)}"
        )
    if combinations := sum(len(names) > 1 for names in screen.target_lists):
        notes.append(f"combinations: {combinations:,}, which train but make no pairs")
    return notes


def _check_targets(screen: Screen, settings: Settings) -> None:
    if not screen.targets:
        raise InputError("every sample is a control, so there is nothing to hold out.")
    if len(screen.causes) == 0:
        raise InputError("no target is perturbed on its own, so no effect can be checked.")
    # Most often the names are of two kinds, so it must be clear that this is meant.
    meant = "every_target" in (settings.pairs or []) or settings.knowledge
    if not (meant or screen.genes.isin(screen.targets).any()):
        raise InputError(
            f"no target is among the genes, so no prediction could be checked. The targets are "
            f"{some(screen.targets, 3)}, and the genes {some(screen.genes, 3)}. If they differ "
            "only in kind, set `aliases`, `gene_column` or `target_pattern`. If the labels are "
            "in another file, give it as `sample_sheet` (--sample-sheet). If they really are "
            "not measured, give `knowledge` about them, or set `pairs: every_target`."
        )
