"""Plain tables and h5ad files, which may hold gene sets, a network, features or another screen."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from anchorscreen.data.dataset import open_dataset
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects, column_means
from anchorscreen.errors import InputError
from anchorscreen.io.conventions import LABEL_COLUMNS, column_key
from anchorscreen.io.formats.dispatch import open_raw
from anchorscreen.io.formats.effects import read_effects
from anchorscreen.io.formats.grid import read_grid
from anchorscreen.io.raw import dense, names
from anchorscreen.io.sources import format_suffix
from anchorscreen.knowledge.kernel import unit_rows
from anchorscreen.knowledge.names import Names
from anchorscreen.knowledge.sizes import comparable, damped
from anchorscreen.knowledge.source import (
    FEATURES,
    NETWORK,
    SCREEN,
    SETS,
    Source,
    features,
    gene_sets,
    network,
)
from anchorscreen.settings.reading import Reading

_WEIGHTS = ("weight", "score", "combined_score", "confidence", "similarity", "correlation")
_SET_COLUMNS = ("cluster", "module", "complex", "set", "term", "group", "pathway")  # if numbered
_OF_GENES = 0.1  # a column or header holds genes if it names this share of what the first does


def read_table(path: Path, kind: str | None, reading: Reading, known: Names) -> Source:
    if kind == SCREEN:
        return read_screen(path, reading)
    text, numeric, numbers = _cells(path, reading)
    header = list(text.iloc[0])
    # Whether the header is that of a long table of effects, tried on one made-up row.
    if kind is None and read_effects(header, lambda name: [name], lambda *_: np.zeros(1), reading):
        return read_screen(path, reading)
    # Whole numbers may be Entrez ids, but a wide table's values need not be searched for them.
    found = [known.count(text[k]) if k < 2 or not numeric[k] else 0 for k in text]
    first, *others = np.argsort(np.negative(found), kind="stable")
    words = [k for k in others if not numeric[k] or found[k]]
    values = np.array([k for k in sorted(others) if k not in words], dtype=int)
    if kind is None and known.count(header[k] for k in values) > max(_OF_GENES * found[first], 1):
        return read_screen(path, reading)
    if kind is None:
        kind = FEATURES if len(values) else SETS
        if text.shape[1] == 2 and column_key(header[others[0]]) in _SET_COLUMNS:
            kind = SETS
        if words and found[words[0]] > _OF_GENES * found[first]:
            kind = NETWORK
        elif words and (len(values) < 2 or not text[first].is_unique):
            kind = SETS
    if kind == FEATURES:
        return features(pd.DataFrame(numbers(1, values), text[first][1:]))
    if not others:
        raise InputError("it needs two columns: a gene, and a term or another gene.")
    second = (words or others)[0]
    values = values[values != second]
    if text.shape[1] > 3:
        values = values[[column_key(header[k]) in _WEIGHTS for k in values]]
    start = int(not any(known.in_screen(header[k]) for k in (first, second)))  # the header
    weights = numbers(start, values[:1])[:, 0] if len(values) else None
    build = network if kind == NETWORK else gene_sets
    return build(text[first][start:], text[second][start:], weights)


def _cells(
    path: Path, reading: Reading
) -> tuple[pd.DataFrame, np.ndarray, Callable[[int, np.ndarray], np.ndarray]]:
    """As text, header first; which columns are numbers; and some of those, from a row down."""
    if format_suffix(path) in (".parquet", ".pq"):
        frame = pd.read_parquet(path)
        frame = frame.reset_index(drop=frame.index.dtype.kind == "i")
        cells = np.vstack([names(frame.columns), frame.astype(str).mask(frame.isna(), "")])
        numeric = np.array([kind.kind in "biuf" for kind in frame.dtypes])
        return pd.DataFrame(cells), numeric, lambda _, at: frame.iloc[:, at].to_numpy(float)
    grid = read_grid(path, reading)
    # Generously, so that a stray word among numbers is an error, not another kind of table.
    numeric = 4 * grid.is_number[1:].sum(axis=0) > grid.is_text[1:].sum(axis=0)
    text = pd.DataFrame(grid.cells.to_numpy(zero_copy_only=False).reshape(grid.shape))
    return text, numeric, lambda start, at: grid.numbers(np.arange(start, len(text)), at)


def read_matrix(path: Path, kind: str | None, reading: Reading, known: Names) -> Source:
    """AnnData holds features if its rows are named after genes, and its columns are not."""
    if kind in (SETS, NETWORK):
        raise InputError(f"a matrix can hold features or a screen. Give {kind} as a table.")
    with ExitStack() as opened:
        raw = open_raw(path, reading, set(), opened)
        rows = names(raw.obs.index)
        labelled = any(column_key(str(name)) in LABEL_COLUMNS for name in raw.obs)
        by_gene = known.count(names(raw.var.index)) < _OF_GENES * known.count(rows)
        if kind == FEATURES or (kind is None and by_gene and not labelled):
            return features(pd.DataFrame(dense(raw.matrix[0 : len(rows)]), rows))
    return read_screen(path, reading)


def read_screen(path: Path, reading: Reading) -> Source:
    """Two genes are alike if their perturbations did like things there."""
    with ExitStack() as opened:
        adata = open_dataset(path, reading, opened).to_anndata()
    effects = Effects(Screen(adata.X, adata.obs, adata.var, relative=adata.uns["relative"]))
    _, z = comparable(effects, effects.of_causes)
    causes = effects.screen.perturbations[effects.of_causes]
    signed = damped(z)
    vectors = unit_rows(np.nan_to_num(signed - column_means(signed)))
    return Source(SCREEN, causes, vectors, z=pd.DataFrame(z, causes, effects.screen.genes))
