"""Matching a source's genes with the screen's, by the rules that match the targets."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from anchorscreen.data.genes import alias_table, lookup_key, name_genes
from anchorscreen.io.formats.dispatch import reading_file
from anchorscreen.io.formats.grid import read_rows
from anchorscreen.settings.reading import Reading


class Names:
    """Letter case, Ensembl versions, the genes' other name columns and `aliases` do not matter."""

    def __init__(self, var: pd.DataFrame, targets: Iterable[str], reading: Reading) -> None:
        rows = []
        if reading.aliases:
            with reading_file(Path(reading.aliases)):
                rows = [row for _, row in read_rows(Path(reading.aliases), reading)]
        self._genes = name_genes(var, Reading(duplicates="mean"), alias_table(rows))
        self._keys: dict[str, str] = {}
        self._asked: dict[str, str] = {}
        self.targets = list(targets)
        self._in_screen = {self.key(name): name for name in [*self.targets, *var.index]}

    def key(self, name: str) -> str:
        """The same for all the names of one gene."""
        if name not in self._keys:
            measured = self._genes.resolve(name)
            self._keys[name] = measured or lookup_key(self._genes.standard(name))
        return self._keys[name]

    def in_screen(self, name: str) -> str | None:
        """The screen's own name for a gene that it measures or perturbs."""
        return self._in_screen.get(self.key(name))

    def spelt(self, name: str) -> str:
        """The screen's name for the gene, or else the one by which it was first asked for."""
        return self.in_screen(name) or self._asked.setdefault(self.key(name), name)

    def count(self, names: Iterable[str]) -> int:
        """How many of the screen's genes and targets are among `names`."""
        return len(self._in_screen.keys() & map(self.key, set(names)))

    def places(self, genes: pd.Index, synonyms: Iterable[tuple[str, str]] = ()) -> dict[str, int]:
        """From each key to its place in `genes`. A synonym that genes share stands for none."""
        table = pd.DataFrame(list(synonyms), columns=["key", "place"], dtype=object)
        table = table.assign(
            key=table["key"].map(self.key), place=genes.get_indexer(table["place"])
        )
        table = table.drop_duplicates().drop_duplicates("key", keep=False)
        own = {self.key(name): place for place, name in reversed(list(enumerate(genes)))}
        return dict(table[table["place"] >= 0].to_numpy()) | own

    def find(self, names: Iterable[str], places: dict[str, int]) -> np.ndarray:
        """Each name's place, or -1."""
        return np.array([places.get(self.key(name), -1) for name in names], dtype=int)
