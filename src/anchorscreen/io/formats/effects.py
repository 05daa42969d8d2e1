"""Long tables of effects, with a row for each perturbation and gene, as from DESeq2 or sceptre."""

import re
from collections.abc import Callable
from itertools import compress

import numpy as np
import pandas as pd

from anchorscreen.errors import InputError, some
from anchorscreen.io.conventions import LABEL_COLUMNS
from anchorscreen.io.raw import Raw, names
from anchorscreen.io.vocabulary import CONTROL_WORD, GENE_LIKE_CONTROL
from anchorscreen.settings.reading import Reading


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


# Each in order of preference. The names are those of DESeq2, edgeR, limma, sceptre, Seurat,
# scanpy, PerturbQA and our own effects.parquet.
_CAUSES = [
    *(_key(name) for name in LABEL_COLUMNS if name != "gene"),
    *("grnatarget", "pert", "cause", "contrast", "comparison", "group", "grnaid", "guide"),
]
_RESPONSES = (
    "responseid", "response", "responsegene", "gene", "geneid", "genename", "genesymbol", "symbol",
    "feature", "names", "row", "ensemblgeneid", "targetgene", "target",
)  # fmt: skip
_CHANGES = (
    "log2foldchange", "log2fc", "logfc", "lfc", "avglog2fc", "avglogfc", "logfoldchange",
    "logfoldchanges", "change", "effect", "effectsize", "beta", "z", "zscore", "value",
)  # fmt: skip
_ADJUSTED = (
    "padj", "padjust", "fdr", "adjpval", "pvaladj", "pvalsadj", "pvalueadj", "adjustedpvalue",
    "adjpvalue", "qvalue", "qval",
)  # fmt: skip


def _find(header: list[str], keys: tuple[str, ...] | list[str], *taken: str | None) -> str | None:
    found = {_key(name): name for name in reversed(header) if name not in taken}
    return next((found[key] for key in keys if key in found), None)


def read_effects(
    header: list[str],
    text: Callable[[str], list[str]],
    numbers: Callable[[str, np.ndarray], np.ndarray],
    reading: Reading,
) -> Raw | None:
    """A sample for each perturbation, with NaN for absent pairs; None if the table is not long."""
    cause = reading.perturbation or _find(header, _CAUSES)
    response = reading.gene_column if reading.gene_column in header else None
    response = response or _find(header, _RESPONSES, cause)
    change, adjusted = _find(header, _CHANGES), _find(header, _ADJUSTED)
    # Names in capitals may be genes of an ordinary table.
    if cause not in header or cause is None or not response or not change or change == "Z":
        return None
    listed = np.array(text(response), dtype=object) != ""  # else a total, or a gene with no name
    if not listed.any():
        raise InputError(f"the column {response!r} is empty.")
    labels, genes = (list(compress(text(column), listed)) for column in (cause, response))
    controls = [x for x in set(labels) if CONTROL_WORD.fullmatch(re.sub(r"[-_]\d+$", "", x))]
    controls = [x for x in controls if not GENE_LIKE_CONTROL.fullmatch(x) and x not in genes]
    # A bare `value` beside controls is a level. Among effects, controls are tests of no target.
    implied = {"relative": True, "exclude": controls}
    implied = {} if controls and _key(change) == "value" else implied
    (rows, samples), (columns, measured) = (pd.factorize(names(x), True) for x in (labels, genes))
    if (twice := pd.Index(rows * len(measured) + columns).duplicated()).any():
        pairs = (f"{labels[k]} → {genes[k]}" for k in np.flatnonzero(twice)[:3])
        raise InputError(
            f"this table of effects lists pairs more than once, such as {some(pairs)}. Give one "
            "condition at a time, or set `perturbation` and `gene_column` to the right columns."
        )

    def spread(column: str) -> np.ndarray:
        matrix = np.full((len(samples), len(measured)), np.nan)
        matrix[rows, columns] = numbers(column, np.flatnonzero(listed))
        return matrix

    obs = pd.DataFrame({cause: samples}, samples)
    if split := _find(header, ["split"]):
        parts = pd.Series(text(split))[listed].groupby(rows)
        if (parts.nunique() == 1).all():
            obs["split"] = parts.first().to_numpy()
    used = f"{cause!r} on {response!r}, by {change!r}" + (f" and {adjusted!r}" if adjusted else "")
    notes = [f"format: long table of the effects of {used}"]
    if not listed.all():
        notes.append(f"dropped: {(~listed).sum():,} rows with no {response!r}")
    if absent := len(samples) * len(measured) - len(rows):
        notes.append(f"missing values: {absent:,} pairs that the table does not list")
    var = pd.DataFrame({response: measured} if reading.gene_column else {}, measured)
    raw = Raw(spread(change), obs, var, notes, implied={"perturbation": cause, **implied})
    raw.padj = spread(adjusted) if adjusted else None
    if raw.padj is not None and (np.abs(raw.padj - 0.5) > 0.5).any():
        raise InputError(f"the column {adjusted!r} holds p-values outside 0 to 1.")
    return raw
