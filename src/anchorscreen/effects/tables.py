"""What was measured, as tables: by pair, by target, by guide, and in the negative controls."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.effects.measured import WORKED, Effects
from anchorscreen.effects.regrouped import discoveries, in_parts, negative_controls
from anchorscreen.io.conventions import DIVISOR, GUIDE
from anchorscreen.io.raw import dense, row_blocks
from anchorscreen.settings.effects import Significance

EFFECT_COLUMNS = ("change", "se", "pvalue", "qvalue")
# A guide disagrees if it does less than this share of what its target's best guide does, and the
# gap is this many standard errors.
_WEAK_SHARE, _CLEAR_GAP = 0.5, 3.0


class Measured(NamedTuple):
    targets: pd.DataFrame
    guides: pd.DataFrame | None  # where they are known
    negative_controls: pd.DataFrame


def effect_blocks(effects: Effects) -> Iterator[dict[str, np.ndarray]]:
    """Every measured pair. `cause` numbers the screen's perturbations, and `response` its genes."""
    for span in effects.blocks:
        known = ~np.isnan(effects.change[span])
        row, response = np.nonzero(known)
        values = (
            effects.change[span],
            effects.se[span],
            effects.pvalue[span],
            effects.qvalues(span),
        )
        columns = {name: part[known] for name, part in zip(EFFECT_COLUMNS, values, strict=True)}
        yield {"cause": row + span.start, "response": response, **columns}


def measured_tables(effects: Effects, settings: Significance) -> Measured:
    screen, counts = effects.screen, _own_counts(effects)
    significant = effects.significant(settings)
    own = (effects.own(effects.change), effects.own_se)
    columns = _columns(effects, screen.codes, counts, *own, significant.sum(axis=1), effects.judged)
    targets = pd.DataFrame({"perturbation": screen.perturbations, **columns})
    known = GUIDE in screen.obs and screen.obs[GUIDE][~screen.is_control].notna().any()
    guides = _guides(effects, settings, counts, significant) if known else None
    return Measured(targets, guides, negative_controls(effects, settings))


def _columns(
    effects: Effects, groups: np.ndarray, counts: np.ndarray, change: np.ndarray, se: np.ndarray,
    responses: np.ndarray, judged: np.ndarray,
) -> dict[str, Any]:  # fmt: skip
    """What `targets` and `guides` share. `groups` has each sample's row, or -1."""
    own, expected = (np.bincount(groups + 1, weights)[1:] for weights in counts)
    worked = effects.direction * change > WORKED * se
    return {
        "samples": np.bincount(groups + 1)[1:],
        "own_change": change,
        "own_ratio": own / np.where(expected > 0, expected, np.nan),
        "worked": pd.arrays.BooleanArray(worked, np.isnan(change)),
        "responses": pd.arrays.IntegerArray(responses, ~(judged & effects.tested)),
        "judged": judged,
    }


def _own_counts(effects: Effects) -> np.ndarray:
    """For counts: each sample's scaled count of its target, and its batch's controls' mean of it.

    Both are 0 where either is not known.
    """
    screen, batches = effects.screen, effects.groups.batches
    genes = np.where(batches >= 0, np.append(screen.sole_gene, -1)[screen.codes], -1)
    counts = np.zeros((2, len(genes)))
    if DIVISOR not in screen.obs or not effects.groups.has_controls:
        return counts
    totals = np.zeros((effects.groups.n_batches, len(screen.genes)))
    for span in row_blocks(screen.matrix):
        block, rows = screen.matrix[span], np.flatnonzero(genes[span] >= 0)
        if len(rows):
            counts[0, span][rows] = np.expm1(np.ravel(block[rows, genes[span][rows]]))
        controls = np.flatnonzero(screen.is_control[span])
        entries = (np.ones(len(controls)), (batches[span][controls], np.arange(len(controls))))
        members = scipy.sparse.csr_matrix(entries, (len(totals), len(controls)))
        totals += dense(members @ np.expm1(block[controls]))
    means = totals / np.bincount(batches[screen.is_control])[:, None]
    counts[1] = np.where(genes >= 0, means[batches, genes], 0)
    return np.where(np.isnan(counts).any(axis=0), 0, counts)


def _guides(
    effects: Effects, settings: Significance, counts: np.ndarray, significant: np.ndarray
) -> pd.DataFrame:
    screen = effects.screen
    guide, names = pd.factorize(screen.obs[GUIDE].astype(object), sort=True)
    known, groups = (guide >= 0) & ~screen.is_control, np.full(len(guide), -1)
    keys, groups[known] = np.unique((screen.codes * len(names) + guide)[known], return_inverse=True)
    parents, guide = np.divmod(keys, len(names))
    own_genes, readouts = screen.sole_gene[parents], _readouts(effects, significant)[parents]
    # The change and its standard error, in the guide's own gene and in its readout.
    found, responses = np.empty((2, 2, len(keys))), np.empty(len(keys), dtype=int)
    judged, level = np.empty(len(keys), dtype=bool), effects.level(settings.fdr)
    one_each = np.array_equal(groups, screen.codes)
    for span, part in [(slice(None), effects)] if one_each else in_parts(effects, groups):
        for place, genes in enumerate((own_genes[span], readouts[span])):
            change, se = (values[np.arange(len(genes)), genes] for values in (part.change, part.se))
            se = np.where(np.isnan(se), effects.spread[genes], se)
            found[place][:, span] = np.where(genes >= 0, [change, se], np.nan)
        passing = discoveries(part, slice(None), effects, level, settings)
        responses[span] = (passing & effects.is_trans[parents[span]]).sum(axis=1)
        judged[span] = part.judged
    way = np.sign(effects.change[parents, readouts])
    return pd.DataFrame(
        {
            "guide": names[guide],
            "perturbation": screen.perturbations[parents],
            **_columns(effects, groups, counts, found[0, 0], found[0, 1], responses, judged),
            "agrees": _agreement(parents, np.where(judged, way * found[1, 0], np.nan), found[1, 1]),
        }
    )


def _readouts(effects: Effects, significant: np.ndarray) -> np.ndarray:
    """The gene on which a perturbation's guides are compared: its own, if that moved, or else its
    most significant response, as for an enhancer. -1 if it did nothing."""
    readouts = np.where(effects.worked, effects.screen.sole_gene, -1)
    for row in np.flatnonzero((readouts < 0) & significant.any(axis=1)):
        readouts[row] = np.argmin(np.where(significant[row], effects.pvalue[row], np.inf))
    return readouts


def _agreement(parents: np.ndarray, sizes: np.ndarray, se: np.ndarray) -> pd.arrays.BooleanArray:
    """Missing for a guide with none to be compared with."""
    table = pd.DataFrame({"parent": parents, "size": sizes, "se": se}).dropna()
    table["surest"] = table["size"] - WORKED * table["se"]
    by_parent = table.groupby("parent")["surest"]
    best = table.loc[by_parent.transform("idxmax")].set_axis(table.index)
    weak = table["size"] < _WEAK_SHARE * best["size"]
    clear = best["size"] - table["size"] > _CLEAR_GAP * np.hypot(table["se"], best["se"])
    agrees = ~(weak & clear)[by_parent.transform("size") > 1]
    return agrees.astype("boolean").reindex(range(len(parents))).array
