"""A screen ready to validate: its samples as they are fitted, its effects and its folds."""

import shutil
from functools import cached_property
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd

from anchorscreen.core.results import Item
from anchorscreen.core.settings import Settings
from anchorscreen.data.folds import assign_folds
from anchorscreen.data.pooling import fitting_samples
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.effects.notes import check_comparable
from anchorscreen.files import atomic, link_or_copy
from anchorscreen.io.conventions import PADJ
from anchorscreen.io.store import IN_MEMORY_BYTES, write_h5ad
from anchorscreen.knowledge.library import Knowledge
from anchorscreen.validation.folds import Fold


class Study:
    """Of a dataset in memory, as `read` gives it. Each part is computed when it is first used."""

    def __init__(self, adata: anndata.AnnData, settings: Settings, workers: int) -> None:
        self._adata, self.settings, self.workers = adata, settings, workers

    @cached_property
    def screen(self) -> Screen:
        adata = self._adata
        relative, padj = bool(adata.uns.get("relative")), adata.layers.get(PADJ)
        return Screen(adata.X, adata.obs, adata.var, relative=relative, padj=padj)

    @cached_property
    def fitted(self) -> Screen:
        return fitting_samples(self.screen, self.settings)

    @cached_property
    def effects(self) -> Effects:
        effects = Effects(self.screen, self.settings, self.workers)
        check_comparable(effects.groups)
        return effects

    @cached_property
    def knowledge(self) -> Knowledge:
        return Knowledge.read(self.settings, self.screen, self.settings)

    @cached_property
    def folds(self) -> dict[str, int]:
        return assign_folds(self.fitted.targets, self.settings.folds, self.settings.seed)

    def fold(self, number: int) -> Fold:
        return Fold(self.fitted, self.folds, number, self.settings.max_genes)

    def folds_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.folds.items(), columns=["perturbation", "fold"])

    def labels(self) -> pd.DataFrame:
        return self._adata.uns["labels"]

    def dataset(self) -> Item:
        return Item.of(self._adata)


class StoredStudy(Study):
    """Of a `dataset.h5ad`, beside which the passes over its samples are kept for all jobs."""

    def __init__(self, path: Path, settings: Settings, workers: int) -> None:
        self._path, self.settings, self.workers = path, settings, workers
        self._pools, self._effects = (
            path.with_name("pseudobulk.h5ad"),
            path.with_name("effects.npz"),
        )

    def store(self) -> None:
        for path in (self._pools, self._effects):
            path.unlink(missing_ok=True)
        if self.fitted.pooled:
            write_h5ad(self._pools, [self.fitted.matrix], self.fitted.obs, self.fitted.var, {})
        with atomic(self._effects) as partial:
            np.savez(partial, **self.effects.arrays())

    @cached_property
    def screen(self) -> Screen:
        # Cells that have been pooled are only passed over a few times.
        return Screen.open(self._path, IN_MEMORY_BYTES // (4 if self._pools.exists() else 1))

    @cached_property
    def fitted(self) -> Screen:
        return Screen.open(self._pools) if self._pools.exists() else super().fitted

    @cached_property
    def effects(self) -> Effects:
        return (
            Effects.stored(self.screen, self._effects, self.workers)
            if self._effects.exists()
            else super().effects
        )

    def labels(self) -> pd.DataFrame:
        with h5py.File(self._path, "r", locking=False) as file:
            return anndata.io.read_elem(file["uns/labels"])

    def dataset(self) -> Item:
        # A copy cannot be changed by way of the user's file, but of a large one is too dear.
        place = link_or_copy if self._path.stat().st_size > IN_MEMORY_BYTES else shutil.copyfile
        return Item(lambda: anndata.read_h5ad(self._path), lambda path: place(self._path, path))
