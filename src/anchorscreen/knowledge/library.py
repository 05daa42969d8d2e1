"""All the sources of one run, matched with its screen."""

import filecmp
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.errors import InputError, naming, some
from anchorscreen.io.formats.dispatch import reading_file
from anchorscreen.io.sources import COMPRESSIONS, format_suffix, is_hdf5, is_zarr
from anchorscreen.knowledge import formats, public, tables
from anchorscreen.knowledge.kernel import Vectors, scaled_rows
from anchorscreen.knowledge.names import Names
from anchorscreen.knowledge.source import NETWORK, SCREEN, Source
from anchorscreen.settings.prediction import ORGANISMS, KnowledgeFile, Prediction, is_string_links
from anchorscreen.settings.reading import Reading

NO_KNOWLEDGE = (
    "knowledge: none. Predictions are far better with it: set `knowledge` to yeast, human or "
    "mouse to download Gene Ontology and STRING, or to files of your own"
)


class Knowledge:
    """It holds nothing that the screen measured: only its names are used, to match genes."""

    def __init__(self, sources: list[Source], names: Names, genes: pd.Index) -> None:
        self.sources, self.names, self._genes = sources, names, genes
        self.networks = {source.name for source in sources if source.kind == NETWORK}
        self._places = [names.places(source.genes, source.synonyms) for source in sources]

    @classmethod
    def read(cls, settings: Prediction, screen: Screen, reading: Reading) -> "Knowledge":
        for entry in settings.knowledge:
            paths = [Path(entry.path), Path(reading.data or "")]
            if all(map(Path.is_file, paths)) and filecmp.cmp(paths[0], paths[1]):
                raise InputError(
                    f"{entry.path}: this is the screen itself, and would give away the held-out "
                    "perturbations. Take it out of `knowledge`."
                )
        names = Names(screen.var, screen.targets, reading)
        knowledge = cls(list(_sources(settings, names)), names, screen.genes)
        for source, row in zip(knowledge.sources, knowledge.coverage.itertuples(), strict=True):
            if row.targets + row.genes == 0:
                raise InputError(
                    f"{source.origin}: none of its genes, such as {some(source.genes[:3])}, is in "
                    f"the screen, which has {some(screen.genes[:3])}. Is it for this organism? "
                    "`aliases` can translate between kinds of names."
                )
        knowledge.named_genes(settings)
        return knowledge

    def rows(self, genes: Iterable[str]) -> list[np.ndarray]:
        """For each source, each gene's row, or -1."""
        return [self.names.find(genes, places) for places in self._places]

    def vectors(self, genes: pd.Index) -> list[Vectors]:
        return [rows_of(s.vectors, r) for s, r in zip(self.sources, self.rows(genes), strict=True)]

    def connections(self, genes: pd.Index) -> np.ndarray:
        """Genes by the sources of sets and networks: the logarithm of 1 + their number there."""
        counts = [
            np.diff(source.vectors.indptr)[rows] * (rows >= 0)
            for source, rows in zip(self.sources, self.rows(genes), strict=True)
            if source.terms is not None
        ]
        return np.log1p(np.reshape(counts, (len(counts), len(genes))).T, dtype=np.float32)

    def same_pairs(self, causes: pd.Index, genes: pd.Index) -> list[np.ndarray]:
        """For each other screen, its z of these pairs, or NaN."""
        found = []
        for source, rows in zip(self.sources, self.rows(causes), strict=True):
            if source.z is not None:
                columns = self.names.find(
                    genes, self.names.places(source.z.columns, source.synonyms)
                )
                values = source.z.to_numpy()[np.ix_(rows, columns)]
                values[rows < 0] = values[:, columns < 0] = np.nan
                found.append(values)
        return found

    def unknown(self, genes: Iterable[str]) -> list[str]:
        """Those that neither the screen nor any source has."""
        genes = list(genes)
        known = np.any([np.full(len(genes), False), *(r >= 0 for r in self.rows(genes))], axis=0)
        return [
            g for g, k in zip(genes, known, strict=True) if not k and not self.names.in_screen(g)
        ]

    def spelling(self, genes: list[str], setting: str) -> pd.Index:
        """Genes that the user named, by the screen's names for them where it has any."""
        if genes and self.unknown(genes) == genes:
            raise InputError(
                f"{setting}: neither the screen nor its `knowledge` has {some(genes)}."
            )
        return pd.Index([self.names.spelt(gene) for gene in genes], dtype=object)

    def named_genes(self, settings: Prediction) -> list[pd.Index]:
        """Those of `predict_for`, `next_among` and `next_to_move`."""
        keys = ("predict_for", "next_among", "next_to_move")
        named = [self.spelling(getattr(settings, key), key).unique() for key in keys]
        if len(unmeasured := named[-1].difference(self._genes)):
            raise InputError(f"next_to_move: the screen does not measure {some(unmeasured)}.")
        return named

    @property
    def versions(self) -> list[dict[str, str]]:
        return [{"source": s.name, "from": s.origin, "version": s.version} for s in self.sources]

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """How many of the screen's targets, and of its measured genes, each source knows."""
        matches = zip(
            self.sources, self.rows(self.names.targets), self.rows(self._genes), strict=True
        )
        rows = [(s.name, s.kind, s.version, (t >= 0).sum(), (g >= 0).sum()) for s, t, g in matches]
        return pd.DataFrame(rows, columns=["source", "kind", "version", "targets", "genes"])

    @property
    def notes(self) -> list[str]:
        return [
            f"knowledge: {row.source} ({', '.join(filter(None, [row.kind, row.version]))}) covers "
            f"{row.targets:,} of {len(self.names.targets):,} targets and {row.genes:,} of "
            f"{len(self._genes):,} genes"
            for row in self.coverage.itertuples()
        ] or [NO_KNOWLEDGE]


def rows_of(vectors: Vectors, rows: np.ndarray) -> Vectors:
    """With zeros for the row -1."""
    return scaled_rows(vectors[rows], rows >= 0)


def _sources(settings: Prediction, names: Names) -> Iterator[Source]:
    entries = list({entry.path: entry for entry in settings.knowledge}.values())
    ontology, files = None, []
    for entry in entries:
        path = Path(entry.path)
        if entry.path in ORGANISMS:
            yield from _public_sources(entry.path, settings.knowledge_folder)
        elif format_suffix(path) == ".obo":
            with reading_file(path):
                ontology = formats.read_obo(path, _reading(entry).encoding)
        elif "protein.info" not in path.name:  # which is read with the links beside it
            files.append(entry)
    if entries and not files and not any(entry.path in ORGANISMS for entry in entries):
        raise InputError(
            f"{entries[0].path}: it only names things. List a GAF file or STRING's links with it."
        )
    titles = Counter(_title(Path(entry.path)) for entry in files)
    for entry in files:
        path = Path(entry.path)
        if not path.exists() and not path.suffix:
            raise InputError(f"{path}: no such file. Only {some(ORGANISMS)} can be downloaded.")
        with reading_file(path):
            source = _read(entry, names, ontology)
        source.origin = entry.path
        source.name = _title(path) if titles[_title(path)] == 1 else entry.path
        yield source


def _public_sources(organism: str, folder: str) -> Iterator[Source]:
    files = public.public_files(organism, folder)
    with reading_file(files.ontology):
        ontology = formats.read_obo(files.ontology, "utf-8")
    with reading_file(files.annotations):
        annotations = formats.read_gaf(files.annotations, "utf-8", ontology)
    with reading_file(files.links):
        links = formats.read_string(files.links, files.names)
    urls = public.addresses(organism)
    for source, name, url in ((annotations, "Gene Ontology", urls[0]), (links, "STRING", urls[2])):
        source.name, source.origin = f"{organism} {name}", url
        yield source


def _read(entry: KnowledgeFile, names: Names, ontology: formats.Ontology | None) -> Source:
    path, reading = Path(entry.path), _reading(entry)
    if format_suffix(path) == ".gmt":
        return formats.read_gmt(path, reading.encoding)
    if format_suffix(path) == ".gaf" or path.name.startswith("gene_association"):
        return formats.read_gaf(path, reading.encoding, ontology)
    if is_string_links(path):
        return formats.read_string(path)
    if is_hdf5(path) or is_zarr(path):
        return tables.read_matrix(path, entry.kind, reading, names)
    if path.is_dir() and entry.kind != SCREEN:
        raise InputError("this is a folder. List its files, or set `kind: screen` if it is one.")
    return tables.read_table(path, entry.kind, reading, names)


def _reading(entry: KnowledgeFile) -> Reading:
    with naming(entry.path):
        return Reading.checked(entry.reading)


def _title(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).stem
