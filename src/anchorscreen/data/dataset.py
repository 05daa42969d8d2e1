"""From a file to a labelled dataset, whose values are still to be streamed."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import anndata
import numpy as np
import pandas as pd

from anchorscreen.data.genes import alias_table, name_genes
from anchorscreen.data.samples import join_sheet, label_samples
from anchorscreen.data.values import DESCRIPTIONS, Values
from anchorscreen.errors import InputError
from anchorscreen.files import FORMAT_VERSION
from anchorscreen.io.conventions import OBSERVATIONAL
from anchorscreen.io.formats.dispatch import open_raw, reading_file
from anchorscreen.io.formats.grid import read_rows
from anchorscreen.io.formats.tables import read_records, read_screen_table, stack
from anchorscreen.io.raw import Matrix, Raw, names, stacked
from anchorscreen.settings.reading import Reading


@dataclass
class Dataset:
    obs: pd.DataFrame
    var: pd.DataFrame
    notes: list[str]
    simulated: bool
    blocks: Callable[[], Iterable[Matrix]]

    @property
    def uns(self) -> dict[str, object]:
        return {"format_version": FORMAT_VERSION, "notes": self.notes, "simulated": self.simulated}

    def to_anndata(self) -> anndata.AnnData:
        matrix = stacked(list(self.blocks()))
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return anndata.AnnData(matrix, self.obs, self.var, self.uns)


def open_dataset(path: Path, reading: Reading, opened: ExitStack) -> Dataset:
    """The values can be read until `opened` is closed."""
    sheet, alias_rows = None, []
    if reading.sample_sheet:
        own_tab = reading.model_copy(update={"worksheet": reading.sample_worksheet})
        with reading_file(Path(reading.sample_sheet)):
            sheet = read_records(Path(reading.sample_sheet), own_tab)
    if reading.aliases:
        with reading_file(Path(reading.aliases)):
            alias_rows = [row for _, row in read_rows(Path(reading.aliases), reading)]
    with reading_file(path):
        listed = set() if sheet is None else set(sheet.to_numpy().ravel())
        raw = open_raw(path, reading, listed, opened)
        if sheet is not None:
            raw.obs, notes = join_sheet(raw.obs, sheet)
            raw.notes += notes
        dataset = prepare(raw, reading, alias_rows)
    blocks = dataset.blocks

    def named_blocks() -> Iterator[Matrix]:
        with reading_file(path):
            yield from blocks()

    dataset.blocks = named_blocks
    return dataset


def prepare(raw: Raw, reading: Reading, alias_rows: list[list[str]] | None = None) -> Dataset:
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
    defaults = Reading()
    implied = {k: v for k, v in raw.implied.items() if getattr(reading, k) == getattr(defaults, k)}
    reading = reading.model_copy(update=implied)
    n_given = len(raw.obs)
    if reading.control_data:
        raw = _with_controls(raw, Path(reading.control_data), reading)

    genes = name_genes(raw.var, reading, alias_table(alias_rows or []))
    if len(genes.var) < 2:
        raise InputError("it has fewer than two genes.")
    samples = label_samples(raw.obs, genes, reading, np.arange(len(raw.obs)) >= n_given)
    average = reading.duplicates == "mean"
    axes = (raw.obs.index, genes.var.index, raw.var.index)
    values = Values(raw.matrix, samples.kept, genes.merge, average, *axes)
    normalize, notes = reading.normalize, [*raw.notes, *genes.notes, *samples.notes]
    if normalize == "auto":
        controls = samples.kept.copy()
        controls[samples.kept] = samples.obs["environment"] == OBSERVATIONAL
        kind = values.kind(controls)
        normalize = "counts" if kind == "counts" else "none"
        if kind == "linear":
            notes.append("warning: the values seem not to be logarithms. `normalize` can take them")
    notes.append(f"normalisation: {DESCRIPTIONS[normalize]}")
    obs = _storable(samples.obs)
    obs.index = anndata.utils.make_index_unique(obs.index)
    return Dataset(
        obs, _storable(genes.var), notes, raw.simulated, lambda: values.blocks(normalize)
    )


def _with_controls(raw: Raw, path: Path, reading: Reading) -> Raw:
    if not isinstance(raw.matrix, np.ndarray):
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
