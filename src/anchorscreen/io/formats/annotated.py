"""Formats that carry their annotations: AnnData, MuData and CausalBench's npz."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse
import zarr

from anchorscreen.errors import InputError, nearest, some
from anchorscreen.io.conventions import PADJ, column_key
from anchorscreen.io.formats.matrices import open_matrix
from anchorscreen.io.raw import Matrix, Raw, dense, names
from anchorscreen.settings.reading import Reading

_OURS = ("format_version", "notes", "simulated", "relative", "labels")  # of `uns`
_EXPRESSION = ("rna", "gene", "genes", "gex", "expression", "gene_expression", "mrna")


def read_zarr(path: Path, reading: Reading, opened: ExitStack) -> Raw:
    return read_group(zarr.open_group(path, mode="r"), reading, opened)


def read_group(group: Any, reading: Reading, opened: ExitStack) -> Raw:
    """AnnData in an HDF5 or zarr group. The matrix stays on disk."""
    if "mod" in group:
        return _read_modalities(group, reading, opened)
    key = _values_key(_members(group, "layers"), "raw/X" in group, "X" in group, reading)
    obs, var = _table(group["obs"]), _table(group["raw/var" if key == "raw/X" else "var"])
    uns = {name: _element(group["uns"][name]) for name in _members(group, "uns") if name in _OURS}
    obsm = {name: _element(group["obsm"][name]) for name in _members(group, "obsm")}
    padj = _element(group["layers"][PADJ]) if PADJ in _members(group, "layers") else None
    return _annotated(open_matrix(group[key], opened), obs, var, key, uns, obsm, padj)


def read_anndata(adata: anndata.AnnData, reading: Reading, opened: ExitStack) -> Raw:
    """AnnData in memory, backed or a view. Nothing that is changed later is shared with it."""
    has_x = "X" in adata.file if adata.isbacked else adata.X is not None
    key = _values_key(list(adata.layers), adata.raw is not None, has_x, reading)
    holder = adata.raw if key == "raw/X" else adata
    matrix = holder.X if key in ("X", "raw/X") else adata.layers[reading.layer]
    if isinstance(matrix, anndata.abc.CSCDataset):
        matrix = open_matrix(matrix.group, opened)
    elif scipy.sparse.issparse(matrix):
        matrix = scipy.sparse.csr_matrix(matrix)
    uns = {name: adata.uns[name] for name in _OURS if name in adata.uns}
    obs, var = pd.DataFrame(adata.obs).copy(), pd.DataFrame(holder.var).copy()
    return _annotated(matrix, obs, var, key, uns, dict(adata.obsm), adata.layers.get(PADJ))


def _values_key(layers: list[str], has_raw: bool, has_x: bool, reading: Reading) -> str:
    keys = ({"raw": "raw/X"} if has_raw else {}) | {name: f"layers/{name}" for name in layers}
    if reading.layer is not None and reading.layer not in keys:
        raise InputError(f"there is no layer {reading.layer!r}. {nearest(reading.layer, keys)}")
    if reading.layer is None and not has_x:
        raise InputError(f"X is empty. Set `layer` to one of: {some(keys)}.")
    return keys[reading.layer] if reading.layer else "X"


def _annotated(
    matrix: Matrix,
    obs: pd.DataFrame,
    var: pd.DataFrame,
    key: str,
    uns: dict[str, Any],
    obsm: dict[str, Any],
    padj: Matrix | None,
) -> Raw:
    raw = Raw(matrix, obs, var, [f"format: AnnData, values from {key}"], obsm=obsm)
    raw.simulated = bool(uns.get("simulated", False))
    raw.implied = {"relative": isinstance(flag := uns.get("relative"), bool | np.bool_) and flag}
    raw.padj = None if padj is None or key == "raw/X" else dense(padj)
    raw.uns = uns if "format_version" in uns and "notes" in uns else {}
    return raw


def _read_modalities(group: Any, reading: Reading, opened: ExitStack) -> Raw:
    """MuData: the expression, with the annotations that it and the whole object have."""
    found = _members(group, "mod")
    rna = [name for name in found if column_key(name) in _EXPRESSION] if len(found) > 1 else found
    if len(rna) != 1:
        raise InputError(
            f"it is not clear which of {some(found)} holds gene expression. Name it 'rna', or "
            "save it alone as h5ad."
        )
    raw = read_group(group["mod"][rna[0]], reading, opened)
    raw.notes = [f"{raw.notes[0]} of the modality {rna[0]!r}"]
    for other in (group, *(group["mod"][name] for name in found if name != rna[0])):
        obs = _table(other["obs"]).rename(columns=lambda name: name.rpartition(":")[2])
        obs = obs.loc[:, ~obs.columns.isin(raw.obs.columns) & ~obs.columns.duplicated()]
        if obs.index.equals(raw.obs.index):
            raw.obs = pd.concat([raw.obs, obs], axis=1)
        elif obs.index.is_unique:
            raw.obs = pd.concat([raw.obs, obs.reindex(raw.obs.index)], axis=1)
    return raw


def _members(group: Any, key: str) -> list[str]:
    return list(group[key]) if key in group and not hasattr(group[key], "shape") else []


def _element(element: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        return anndata.io.read_elem(element)


def _table(element: Any) -> pd.DataFrame:
    table = _element(element)
    if isinstance(table, dict) and "_index" in table:  # as SeuratDisk writes it
        index = names(table.pop("_index"))
        return pd.DataFrame({k: v for k, v in table.items() if np.shape(v) == index.shape}, index)
    if not isinstance(table, pd.DataFrame):
        raise InputError("this h5ad predates anndata 0.7. Open it with anndata and save it again.")
    return table


def read_causalbench(path: Path) -> Raw:
    needed = ("expression_matrix", "var_names", "interventions")
    with np.load(path) as file:
        if missing := [key for key in needed if key not in file]:
            raise InputError(f"not CausalBench's layout: it lacks {some(missing)}.")
        try:
            matrix, genes, labels = (file[key] for key in needed)
        except ValueError:
            raise InputError(
                "it holds pickled objects, which could run code when read. "
                "Save the names as text, with `np.asarray(names, dtype=str)`."
            ) from None
    obs = pd.DataFrame({"interventions": names(labels)})
    return Raw(matrix, obs, pd.DataFrame(index=names(genes)), ["format: CausalBench npz"])
