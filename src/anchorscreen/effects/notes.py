"""What a user should know of a screen before believing anything that is fitted to it.

Each note reads "topic: what was found".
"""

import numpy as np
import pandas as pd

from anchorscreen.effects.groups import Groups
from anchorscreen.effects.measured import Effects
from anchorscreen.effects.tables import Measured
from anchorscreen.errors import InputError, some

_ACROSS_BATCHES = "`batch: none` compares across batches"
_TOO_MANY_FALSE = 2  # times the false discovery rate that was asked for


def check_comparable(groups: Groups) -> None:
    """Raises if no perturbation could be judged."""
    if len(groups.samples) and not groups.samples.any():
        columns = " and ".join(map(repr, groups.columns))
        raise InputError(
            f"no perturbed sample shares its {columns} with a control, so no effect can be told "
            f"from a batch's. If that is no batch, or to compare all the same, set `batch: none`."
        )
    if len(groups.samples) and not groups.judged.any():
        least = groups.settings.min_cells
        raise InputError(f"no target has {least} cells beside controls. Lower `min_cells`.")


def design_notes(groups: Groups) -> list[str]:
    """From the labels alone."""
    check_comparable(groups)
    screen, notes = groups.screen, []
    order = np.argsort(~screen.is_single, kind="stable")  # combinations are named last
    names, samples = screen.perturbations[order], groups.samples[order]
    apart, thin = names[samples == 0], names[(samples > 0) & ~groups.judged[order]]
    columns, least = " and ".join(map(repr, groups.columns)), groups.settings.min_cells
    if groups.columns:
        notes.append(
            f"batches: {groups.n_batches:,} by {columns}; each perturbation is compared with the "
            f"controls of its own ({_ACROSS_BATCHES})"
        )
    if groups.n_without_controls:
        lost = f"; not judged: {some(apart)}" if len(apart) else ""
        notes.append(
            f"warning: batches without controls are confounded with their targets, so "
            f"{(groups.batches < 0).sum():,} samples in {groups.n_without_controls:,} of them are "
            f"compared with nothing{lost}"
        )
    if len(thin):
        notes.append(
            f"thin targets: {len(thin):,} not judged, with under {least} cells: {some(thin)}"
        )
    return notes


def knockdown_notes(effects: Effects) -> list[str]:
    """These need only the targets' own genes."""
    own = effects.own(effects.change)
    known = ~np.isnan(own) & effects.judged
    if not known.any():
        return ["knockdown depth: not known, as no target has a value of its own gene"]
    low, median, high = np.percentile(own[known], [10, 50, 90])
    way = "up, so this is read as an activation screen" if effects.direction > 0 else "down"
    notes = [
        f"knockdown depth: targets change by a median of {median:.2g} (10th to 90th percentile "
        f"{low:.2g} to {high:.2g}); {(known & effects.worked).sum():,} of {known.sum():,} "
        f"clearly go {way}"
    ]
    if len(failed := effects.screen.perturbations[known & ~effects.worked]):
        notes.append(
            f"failed: {len(failed):,} targets do not (a cut gene can keep its mRNA): {some(failed)}"
        )
    return notes


def guide_notes(guides: pd.DataFrame | None) -> list[str]:
    if guides is None or guides["agrees"].all():
        return []
    weak = guides[~guides["agrees"].fillna(True)].sort_values("own_ratio", ascending=False)
    return [
        f"guides: {len(weak):,} of {len(guides):,} do less than half of what their target's best "
        f"does: {some(weak['guide'])}"
    ]


def control_notes(measured: Measured, fdr: float) -> list[str]:
    false, real = measured.negative_controls["responses"], measured.targets["responses"].dropna()
    if false.empty or real.empty:
        return []
    notes = [
        f"false effects: {false.sum():,} in {len(false):,} groups of negative controls that were "
        f"tested as if they were targets: {false.mean():.2g} each, where a target has "
        f"{real.mean():,.1f}"
    ]
    # One or two false effects can come by luck, whatever the rate.
    if false.sum() > 2 and false.mean() > _TOO_MANY_FALSE * fdr * real.mean():
        notes.append(
            f"warning: the negative controls suggest that more than {100 * fdr:g}% of the measured "
            "effects are false. Look for a batch to name in `batch`, or for a control with effects "
            "in negative_controls.tsv"
        )
    return notes


def measured_notes(effects: Effects, measured: Measured, fdr: float) -> list[str]:
    return [*knockdown_notes(effects), *guide_notes(measured.guides), *control_notes(measured, fdr)]
