"""From a file or AnnData to a labelled dataset, whose values are still to be streamed."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd

from anchorscreen.data.genes import alias_table, name_genes
from anchorscreen.data.samples import as_labelled, label_samples
from anchorscreen.data.sheets import join_sheet, name_columns
from anchorscreen.data.values import AS_SET, Normaliser, Values
from anchorscreen.errors import InputError
from anchorscreen.files import FORMAT_VERSION
from anchorscreen.io.conventions import PADJ
from anchorscreen.io.footprint import check_room
from anchorscreen.io.formats.annotated import read_anndata
from anchorscreen.io.formats.dispatch import open_raw, reading_file
from anchorscreen.io.formats.grid import read_rows
from anchorscreen.io.formats.tables import read_records, read_screen_table, stack
from anchorscreen.io.formats.tenx import find_mtx
from anchorscreen.io.raw import Matrix, Raw, names, stacked
from anchorscreen.io.sources import input_files
from anchorscreen.io.store import write_h5ad
from anchorscreen.progress import Progress
from anchorscreen.settings.reading import Reading


@dataclass
class Dataset:
    """Once `blocks` has run to its end, `obs` also has the size factors, and `notes` is whole."""

    obs: pd.DataFrame
    var: pd.DataFrame
    notes: list[str]
    simulated: bool
    blocks: Callable[[], Iterable[Matrix]]
    labels: pd.DataFrame  # `label`, `samples`, `read_as`
    relative: bool = False
    obsm: dict[str, Any] = field(default_factory=dict)
    layers: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def uns(self) -> dict[str, object]:
        flags = {"simulated": self.simulated, "relative": self.relative}
        return {
            "format_version": FORMAT_VERSION,
            "notes": self.notes,
            "labels": self.labels,
        } | flags

    def to_anndata(self) -> anndata.AnnData:
        matrix = stacked(list(self.blocks()))
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return anndata.AnnData(
                matrix, self.obs, self.var, self.uns, obsm=self.obsm, layers=self.layers
            )

    def write(self, path: Path) -> None:
        def blocks() -> Iterator[Matrix]:
            progress = Progress("samples loaded", len(self.obs))
            for block in self.blocks():
                yield block
                progress.update(block.shape[0])

        write_h5ad(path, blocks(), self.obs, self.var, self.uns, obsm=self.obsm, layers=self.layers)


def open_dataset(
    source: Path | str | anndata.AnnData,
    reading: Reading,
    opened: ExitStack,
    limit_gb: float | None = None,
) -> Dataset:
    """The values can be read until `opened` is closed. AnnData is never changed."""

    def naming_source() -> AbstractContextManager[None]:
        return nullcontext() if isinstance(source, anndata.AnnData) else reading_file(Path(source))

    sheet, corrections, alias_rows = None, None, []
    if reading.sample_sheet:
        own_tab = reading.model_copy(update={"worksheet": reading.sample_worksheet})
        with reading_file(Path(reading.sample_sheet)):
            check_room([Path(reading.sample_sheet)], limit_gb)
            sheet = read_records(Path(reading.sample_sheet), own_tab)
    if reading.labels:
        with reading_file(Path(reading.labels)):  # as anchorscreen writes it, whatever the data are
            corrections = read_records(Path(reading.labels), Reading())
    if reading.aliases:
        with reading_file(Path(reading.aliases)):
            alias_rows = [row for _, row in read_rows(Path(reading.aliases), reading)]
    with naming_source():
        if isinstance(source, anndata.AnnData):
            raw = read_anndata(source, reading, opened)
        else:
            path = Path(source)
            check_room(
                [m] if (m := find_mtx(path)) else input_files(Reading(data=str(path))), limit_gb
            )
            listed = set() if sheet is None else set(sheet[name_columns(sheet)].to_numpy().ravel())
            raw = open_raw(path, reading, listed, opened)
        if sheet is not None:
            raw.obs, notes = join_sheet(raw.obs, sheet, reading)
            raw.notes += notes
        dataset = prepare(raw, reading, alias_rows, corrections)
    blocks = dataset.blocks

    def named_blocks() -> Iterator[Matrix]:
        with naming_source():
            yield from blocks()

    dataset.blocks = named_blocks
    return dataset


def prepare(
    raw: Raw,
    reading: Reading,
    alias_rows: list[list[str]] | None = None,
    corrections: pd.DataFrame | None = None,
) -> Dataset:
    if tuple(raw.matrix.shape) != (len(raw.obs), len(raw.var)):
        raise InputError(
            f"the matrix is {' by '.join(map(str, raw.matrix.shape))}, but {len(raw.obs)} samples "
            f"and {len(raw.var)} genes are named."
        )
    if reading.row_per_gene:
        if len(raw.obs) != len(raw.var):
            shape = f"{len(raw.obs)} rows and {len(raw.var)} genes"
            raise InputError(f"`row_per_gene` needs as many rows as genes, not {shape}.")
        raw.obs["target"], raw.implied = names(raw.var.index), {"perturbation": "target"}
    if AS_SET in list(raw.uns.get("notes", [])) and reading.layer is None:
        raw.implied = {**raw.implied, "normalize": "none"}
    defaults = Reading()
    implied = {k: v for k, v in raw.implied.items() if getattr(reading, k) == getattr(defaults, k)}
    implied["exclude"] = [*reading.exclude, *raw.implied.get("exclude", [])]
    reading = reading.model_copy(update=implied)
    n_given = len(raw.obs)
    if reading.control_data:
        raw = _with_controls(raw, Path(reading.control_data), reading)

    genes = name_genes(raw.var, reading, alias_table(alias_rows or []))
    if len(genes.var) < 2:
        raise InputError("it has fewer than two genes.")
    added = np.arange(len(raw.obs)) >= n_given
    labelled = as_labelled(raw.obs, raw.uns, reading)
    samples = labelled or label_samples(raw.obs, genes, reading, added, corrections)
    obs, notes = _storable(samples.obs), [*raw.notes, *genes.notes, *samples.notes]
    obs.index = anndata.utils.make_index_unique(obs.index)
    if reading.relative:
        notes.append("values: changes from the controls")
    average = reading.duplicates == "mean"
    values = Values(raw.matrix, samples.kept, genes.merge, average, genes.var.index, raw.var.index)
    normaliser = Normaliser(values, obs, notes, reading)
    same_values = normaliser.method == "none" and genes.merge is None and not reading.layer
    if labelled and not labelled.notes and same_values:
        notes[:] = list(raw.uns["notes"])  # nothing has changed, so how it was first read holds
    dataset = Dataset(
        obs, _storable(genes.var), notes, raw.simulated, normaliser.blocks, samples.labels
    )
    dataset.relative, rows = bool(reading.relative), np.flatnonzero(samples.kept)
    for key, table in raw.obsm.items():
        is_frame = isinstance(table, pd.DataFrame)
        dataset.obsm[key] = table.iloc[rows].set_axis(obs.index) if is_frame else table[rows]
    if raw.padj is not None and reading.relative:
        dataset.layers[PADJ] = _merged_pvalues(raw.padj[rows], genes.merge)
    return dataset


def _merged_pvalues(padj: np.ndarray, merge: Any) -> np.ndarray:
    """The table tested no gene that is merged from several, so those have none."""
    if merge is None:
        return padj
    merge = merge.tocsc()
    return np.where(np.diff(merge.indptr) == 1, padj[:, merge.indices[merge.indptr[:-1]]], np.nan)


def _with_controls(raw: Raw, path: Path, reading: Reading) -> Raw:
    if not isinstance(raw.matrix, np.ndarray) or raw.obsm or raw.padj is not None:
        raise InputError("`control_data` goes with a table, not with this format.")
    by_rows = reading.model_copy(update={"samples_in": reading.samples_in or "rows"})
    with reading_file(path):
        controls = read_screen_table(path, by_rows, set())
    controls.obs.index = names([f"control-{k + 1}" for k in range(len(controls.obs))])
    return stack([raw, controls], ["the screen", path.name])


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """Columns and names that h5ad can hold."""
    table = table.rename(columns=lambda name: str(name).replace("/", "_") or "unnamed")
    table = table.loc[:, ~table.columns.duplicated()].set_axis(names(table.index))
    for name, column in list(table.items()):
        if column.dtype.kind not in "biuf" and column.dtype != "category":
            table[name] = column.astype(object).map(str, na_action="ignore").astype("category")
    return table
