"""Numbers in a table that describe its samples or genes, and so are neither."""

from dataclasses import replace

import numpy as np
import pandas as pd

from anchorscreen.errors import InputError, some
from anchorscreen.io.conventions import is_usual_annotation, may_be_annotation
from anchorscreen.io.raw import Raw
from anchorscreen.settings.reading import Reading

_COMPARED = 500  # genes or samples that show what the others look like
_LEAST_GENES = 50  # for a correlation between samples to mean something


def set_aside(table: Raw, reading: Reading) -> Raw:
    """Once samples are in rows: move what is named and valued like an annotation to the edges."""

    def is_named(name: str) -> bool:
        return name in reading.annotations or is_usual_annotation(name)

    rows = np.array([is_named(str(name)) for name in table.obs.index], dtype=bool)
    for k, name in enumerate(map(str, table.obs.index)):
        if may_be_annotation(name) and not rows[k] and name not in table.var.index:
            rows[k] = _unlike_others(table.matrix[k], table.matrix[:_COMPARED].T)
    columns = np.array([is_named(name) for name in table.var.index], dtype=bool)
    for k, name in enumerate(table.var.index):
        if may_be_annotation(name) and not columns[k]:
            columns[k] = _unlike_others(table.matrix[~rows, k], table.matrix[~rows, :_COMPARED])
    if rows.any() or columns.any():
        of_samples = dict(
            zip(table.var.index[columns], table.matrix[~rows][:, columns].T, strict=True)
        )
        of_genes = dict(zip(table.obs.index[rows], table.matrix[rows][:, ~columns], strict=True))
        table = replace(
            table,
            matrix=table.matrix[np.ix_(~rows, ~columns)],
            obs=table.obs[~rows].assign(**{k: _whole(v) for k, v in of_samples.items()}),
            var=table.var[~columns].assign(**of_genes),
            notes=[*table.notes, f"annotations: {some([*of_samples, *of_genes], 12)}"],
        )
    if not reading.sample_sheet and table.obs.select_dtypes(object).empty:
        _refuse_unlike_samples(table)
    return table


def _whole(values: np.ndarray) -> np.ndarray:
    return values.astype(int) if (values % 1 == 0).all() else values


def _unlike_others(values: np.ndarray, others: np.ndarray) -> bool:
    """A design has few levels, or numbers replicates, or is rounded as the others are not."""

    def digits(columns: np.ndarray) -> np.ndarray:
        return np.sum(
            [(np.abs(columns - columns.round(k)) > 0).any(axis=0) for k in (0, 1)], axis=0
        )

    levels, counts = np.unique(values, return_counts=True)
    if not np.nan_to_num(levels).any():
        return False
    usual_levels = np.median([len(np.unique(column)) for column in others.T])
    numbered = np.array_equal(levels, np.arange(1, len(levels) + 1)) and counts[0] == counts.max()
    few = 2 * len(levels) <= usual_levels and levels[0] > 0
    return bool(numbered or few or abs(digits(values) - np.median(digits(others))) >= 1)


def _refuse_unlike_samples(table: Raw) -> None:
    """Where samples rank the genes alike, ids or lengths at the table's edge stand out."""
    if min(table.matrix.shape) < 4 or table.matrix.shape[1] < _LEAST_GENES:
        return
    edges = np.unique(np.r_[:8, -8:0] % len(table.obs))
    ranks = pd.DataFrame(table.matrix[edges, :_COMPARED].T).rank()
    agreement = ranks.corr().median().fillna(1).to_numpy()
    if np.median(agreement) > 0.8 and (odd := agreement < 0.3).any():
        raise InputError(
            f"{some(table.obs.index[edges[odd]])} is unlike the samples. If it is an id, a "
            "statistic or a failed sample, list it in `annotations`."
        )
