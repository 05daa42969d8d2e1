"""The formats in which gene sets and networks are published: GMT, GAF with OBO, and STRING's."""

import csv
import re
from collections import defaultdict
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from xopen import xopen

from anchorscreen.errors import InputError
from anchorscreen.knowledge.source import Source, gene_sets, network
from anchorscreen.settings.prediction import string_names_file

_GAF_COLUMNS = {2: "symbol", 3: "qualifier", 4: "term", 6: "evidence", 10: "synonyms"}
_NO_DATA = "ND"  # the evidence code of a gene about which nothing is known
_MEDIUM_CONFIDENCE = 400  # STRING's own default threshold
_LINKS_AT_ONCE = 2**20
_PARENT = re.compile(r"^(?:is_a:|relationship: part_of) (\S+)", re.MULTILINE)


class Ontology(NamedTuple):
    titles: dict[str, str]
    parents: dict[str, list[str]]
    version: str


def read_gmt(path: Path, encoding: str) -> Source:
    """A set on each line: its name, a description, and its genes, with tabs between them."""
    pairs = []
    with xopen(path, "rt", encoding=encoding, threads=0) as file:
        for row in (line.split("\t") for line in file):
            if len(row) > 2:
                name, description, *genes = (cell.strip().strip('"') for cell in row)
                # MSigDB puts an address in the place of the description.
                described = description.lower() not in ("", "na") and "://" not in description
                title = f"{description} ({name})" if described else name
                pairs += [(gene, title) for gene in genes]
    if not pairs:
        raise InputError("no line has a name, a description and genes, separated by tabs.")
    table = pd.DataFrame(pairs)
    return gene_sets(table[0], table[1])


def read_obo(path: Path, encoding: str) -> Ontology:
    with xopen(path, "rt", encoding=encoding, threads=0) as file:
        header, *stanzas = re.split(r"^\[(?=\w+\]$)", file.read(), flags=re.MULTILINE)
    titles, parents = {}, {}
    for stanza in stanzas:
        if stanza.startswith("Term]"):
            term = _tag("id", stanza)
            titles[term], parents[term] = _tag("name", stanza), _PARENT.findall(stanza)
    if not titles:
        raise InputError("it has no [Term], so it is no ontology in OBO format.")
    return Ontology(titles, parents, _tag("data-version", header))


def _tag(name: str, text: str) -> str:
    match = re.search(rf"^!?\s*{name}: *(.*)", text, re.MULTILINE)
    return match[1].strip() if match else ""


def read_gaf(path: Path, encoding: str, ontology: Ontology | None) -> Source:
    """Gene Ontology annotations. With the ontology, a gene also has the terms above its own."""
    with xopen(path, "rt", encoding=encoding, threads=0) as file:
        header = "".join(takewhile(lambda line: line.startswith("!"), file))
    with xopen(path, "rt", encoding=encoding, threads=0) as file:
        lines = (line.rstrip("\n").split("\t") for line in file if line.strip() and line[0] != "!")
        try:
            rows = [[cells[column] for column in _GAF_COLUMNS] for cells in lines]
        except IndexError:
            raise InputError("a line lacks some of GAF's columns. Is the file cut off?") from None
    table = pd.DataFrame(rows, columns=list(_GAF_COLUMNS.values()), dtype=object)
    others = table[["synonyms", "symbol"]].drop_duplicates().to_numpy()
    table = table[~table["qualifier"].str.contains("NOT") & (table["evidence"] != _NO_DATA)]
    table = table[["symbol", "term"]].drop_duplicates()
    if ontology:
        table = _propagated(table, ontology)
    source = gene_sets(table["symbol"], table["term"])
    source.synonyms = [(name, symbol) for names, symbol in others for name in names.split("|")]
    versions = {
        "annotations": _tag("date-generated", header),
        "ontology": ontology.version if ontology else "",
    }
    source.version = ", ".join(f"{part} {date}" for part, date in versions.items() if date)
    return source


def _propagated(table: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    @cache
    def lineage(term: str) -> frozenset[str]:
        title = f"{ontology.titles[term]} ({term})" if term in ontology.titles else term
        return frozenset([title]).union(*map(lineage, ontology.parents.get(term, ())))

    terms: dict[str, set[str]] = defaultdict(set)
    try:
        for symbol, term in table.to_numpy():
            terms[symbol] |= lineage(term)
    except RecursionError:
        raise InputError("its ontology has a cycle. Use go-basic.obo, which has none.") from None
    pairs = [(symbol, term) for symbol, found in terms.items() for term in sorted(found)]
    return pd.DataFrame(pairs, columns=table.columns)


def read_string(links: Path, names: Path | None = None) -> Source:
    """STRING's links of at least medium confidence, named by its `protein.info` file."""
    if (names := names or string_names_file(links)) is None:
        raise InputError(
            "STRING's links name proteins by number. Put the `protein.info` file of the same "
            "organism and version in the same folder, under the name that STRING gave it."
        )
    columns = ["protein1", "protein2", "combined_score"]
    with pd.read_csv(links, sep=" ", usecols=columns, chunksize=_LINKS_AT_ONCE) as parts:
        table = pd.concat(part[part["combined_score"] >= _MEDIUM_CONFIDENCE] for part in parts)
    info = pd.read_csv(
        names, sep="\t", usecols=[0, 1], index_col=0, na_filter=False, quoting=csv.QUOTE_NONE
    )
    preferred = info.iloc[:, 0]
    one, other = (table[column].map(preferred) for column in columns[:2])
    if one.isna().any() or other.isna().any():
        raise InputError(f"{names.name} does not name all its proteins. Are they of one version?")
    source = network(one, other, table["combined_score"].to_numpy(float))
    # After the organism's number comes an identifier: in yeast, the ORF.
    source.synonyms = [(protein.partition(".")[2], name) for protein, name in preferred.items()]
    source.version = match[1] if (match := re.search(r"\.(v\d+\.\d+)", links.name)) else ""
    return source
