"""One source of knowledge: a vector for each gene that it knows."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.errors import InputError
from anchorscreen.knowledge.kernel import Vectors, squared_lengths, unit_rows

SETS, NETWORK, FEATURES, SCREEN = "sets", "network", "features", "screen"


@dataclass
class Source:
    kind: str
    genes: pd.Index  # the rows, spelt as in the file
    vectors: Vectors
    terms: pd.Index | None = None  # the columns, where they mean something to a reader
    synonyms: list[tuple[str, str]] = field(default_factory=list)  # another name, and the row's
    version: str = ""
    z: pd.DataFrame | None = None  # of another screen: its `genes` by its responses
    name: str = ""  # in results
    origin: str = ""  # in messages


def gene_sets(genes: pd.Series, terms: pd.Series, weights: np.ndarray | None = None) -> Source:
    """From memberships. A set counts by log(genes / its size), so the specific ones lead."""
    table = pd.DataFrame({"gene": np.asarray(genes), "term": np.asarray(terms)})
    table["weight"] = 1.0 if weights is None else weights
    table = table[(table["gene"] != "") & (table["term"] != "") & (table["weight"].abs() > 0)]
    if table.empty:
        raise InputError("it lists no genes.")
    if np.isinf(table["weight"]).any():
        raise InputError("a weight is infinite.")
    (rows, names), (columns, titles) = _numbered(table["gene"]), _numbered(table["term"])
    # A pair that is listed twice counts once, by its greatest weight.
    order = np.argsort(-table["weight"].abs().to_numpy(), kind="stable")
    kept = order[~pd.Index((rows * len(titles) + columns)[order]).duplicated()]
    rows, columns = rows[kept], columns[kept]
    rarity = np.log((len(names) + 1) / np.bincount(columns))
    values = table["weight"].to_numpy()[kept] * rarity[columns]
    return Source(SETS, names, unit_rows(scipy.sparse.csr_array((values, (rows, columns)))), titles)


def _numbered(names: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Names that differ only in letter case are one, spelt as it first was."""
    codes, distinct = pd.factorize(names)
    merged = pd.factorize(distinct.str.upper())[0]
    return merged[codes], distinct[np.unique(merged, return_index=True)[1]]


def network(one: pd.Series, other: pd.Series, weights: np.ndarray | None = None) -> Source:
    """Each gene's set is itself and its neighbours, whichever way an edge points."""
    weights = np.ones(len(one)) if weights is None else np.where(np.isnan(weights), 0, weights)
    genes = pd.unique(np.concatenate([one, other]))
    own = np.full(len(genes), np.abs(weights).max(initial=0))
    members, sets = np.concatenate([one, other, genes]), np.concatenate([other, one, genes])
    source = gene_sets(members, sets, np.concatenate([weights, weights, own]))
    source.kind = NETWORK
    return source


def features(table: pd.DataFrame) -> Source:
    """Genes by features, each standardised. A gap counts as the feature's mean."""
    table = table[~table.index.str.lower().isin(["", "total", "sum", "mean", "average"])]
    table = table.replace([np.inf, -np.inf], np.nan).groupby(level=0, sort=False).mean()
    standard = ((table - table.mean()) / table.std().where(table.nunique() > 1)).fillna(0)
    vectors = standard.to_numpy(np.float32)
    if not vectors.any():
        raise InputError("it has no column of numbers that differ between genes.")
    return Source(FEATURES, table.index, vectors / np.sqrt(squared_lengths(vectors).mean()))
