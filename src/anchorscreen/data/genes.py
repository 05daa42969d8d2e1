"""The genes' names: which they are, what else they are called, and which are the same gene."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.errors import InputError, nearest, some
from anchorscreen.io.conventions import column_key
from anchorscreen.io.raw import names
from anchorscreen.settings.reading import Reading

_MONTH = r"(jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]?"
_DATE = re.compile(
    rf"\d{{1,2}}[-./ ]+{_MONTH}([-./ ]\d{{2,4}})?|{_MONTH}[-/ ]\d{{2}}"
    r"|\d{4}-\d\d-\d\d( .*)?|\d{1,2}[/.]\d{1,2}[/.]\d{2,4}",
    re.IGNORECASE,
)
_VERSIONED = re.compile(r"(ENS[A-Z]*\d+)\.\d+")
_NAME_COLUMN = re.compile(r"name|symbol|ensembl|(^|[_ .])ids?$|^genes?$|orf", re.IGNORECASE)


def lookup_key(name: str) -> str:
    key = name.strip().upper()
    return match[1] if (match := _VERSIONED.fullmatch(key)) else key


class Synonyms:
    """From any name to the one it stands for. Earlier layers win, and a shared name is no name."""

    def __init__(self) -> None:
        self._known: dict[str, set[str]] = {}
        self.spellings: set[str] = set()

    def add_layer(self, pairs: list[tuple[str, str]]) -> None:
        layer = defaultdict(set)
        for other, name in pairs:
            if other.strip():
                layer[lookup_key(other)].add(name)
        self.spellings.update(other.strip() for other, _ in pairs)
        self._known = {**layer, **self._known}

    def get(self, other: str) -> str | None:
        found = self._known.get(lookup_key(other), ())
        return next(iter(found)) if len(found) == 1 else None


def alias_table(rows: list[list[str]]) -> Synonyms:
    aliases = Synonyms()
    for columns in (slice(0, 1), slice(1, 2), slice(2, None)):
        aliases.add_layer([(other, row[0].strip()) for row in rows for other in row[columns]])
    return aliases


@dataclass
class Genes:
    var: pd.DataFrame
    merge: scipy.sparse.csr_matrix | None  # the file's columns by these genes, unless they agree
    notes: list[str]
    _synonyms: Synonyms
    _aliases: Synonyms
    _resolved: dict[str, str | None] = field(default_factory=dict)

    def resolve(self, name: str) -> str | None:
        """The measured gene that goes by this name."""
        if name not in self._resolved:
            other = self._synonyms.get(name) or self._synonyms.get(self.standard(name))
            self._resolved[name] = name if name in self.var.index else other
        return self._resolved[name]

    def is_spelt(self, name: str) -> bool:
        """Whether the file or `aliases` write a gene's name in just this letter case."""
        return name in self._synonyms.spellings or name in self._aliases.spellings

    def standard(self, name: str) -> str:
        return self._aliases.get(name) or name


def name_genes(var: pd.DataFrame, reading: Reading, aliases: Synonyms) -> Genes:
    if reading.gene_column is not None and reading.gene_column not in var:
        hint = nearest(reading.gene_column, var.columns)
        raise InputError(f"the genes have no column {reading.gene_column!r}. {hint}")
    given = original = names(var.index)
    if reading.gene_column:
        chosen = var[reading.gene_column].astype(object)
        given = names(np.where(chosen.isna() | (chosen == ""), original, chosen))
    final = names([aliases.get(name) or name for name in given])
    if (final == "").any():
        raise InputError(f"gene number {np.argmax(final == '') + 1} has no name.")
    notes, keep = [], np.ones(len(var), dtype=bool)
    kinds = var.get("feature_types", var.get("feature_type", pd.Series())).astype(str).to_numpy()
    is_gene = np.array([column_key(kind) == "gene_expression" for kind in kinds], dtype=bool)
    if is_gene.any() and not (keep := is_gene).all():
        notes.append(f"dropped: {(~keep).sum()} features of type {some(np.unique(kinds[~keep]))}")
    if (aside := keep & given.isin(reading.annotations)).any():
        keep = keep & ~aside
        notes.append(f"dropped: {some(given[aside])}, as listed in `annotations`")
    if reading.aliases:
        renamed = [f"{old} → {new}" for old, new in zip(given, final, strict=True) if old != new]
        notes.append(f"aliases: rename {some(renamed, 3) if renamed else 'no gene'}")
    if dates := date_note(final[keep], "genes"):
        notes.append(dates)

    codes, distinct = pd.factorize(final[keep])
    if len(distinct) < keep.sum():
        repeated = final[keep][final[keep].duplicated()].unique()
        listed = some(_with_sources(name, given[final == name]) for name in repeated)
        if reading.duplicates == "error":
            raise InputError(
                f"duplicate genes: {listed}. Set `duplicates` to mean or sum to merge them."
                + (f" Note that {dates.partition(': ')[2]}." if dates else "")
            )
        notes.append(f"genes: duplicates merged by their {reading.duplicates}: {listed}")
    shape = (len(var), len(distinct))
    merge = scipy.sparse.csr_matrix((np.ones(keep.sum()), (np.flatnonzero(keep), codes)), shape)

    synonyms = Synonyms()
    others = [var[c] for c in var if _NAME_COLUMN.search(str(c)) and var[c].dtype.kind == "O"]
    for layer in (final, original, *others):
        present = keep & np.asarray(pd.notna(layer))
        synonyms.add_layer(list(zip(names(layer)[present], final[present], strict=True)))
    table = var[keep].set_axis(final[keep])
    if not final.equals(original):
        table["name_in_file"] = original[keep]
    table = table[~table.index.duplicated()]
    return Genes(table, None if shape[0] == shape[1] else merge, notes, synonyms, aliases)


def _with_sources(name: str, sources: pd.Index) -> str:
    return name if (sources == name).all() else f"{name} (from {' and '.join(sources)})"


def date_note(found: pd.Index, kind: str) -> str | None:
    if dates := [name for name in found.unique() if _DATE.fullmatch(name)]:
        return f"warning: a spreadsheet seems to have turned {kind} into dates: {some(dates)}"
    return None
