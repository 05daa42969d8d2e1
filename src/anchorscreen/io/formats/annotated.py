"""Formats that carry their annotations: h5ad, zarr and CausalBench's npz."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import zarr

from anchorscreen.errors import InputError, nearest, some
from anchorscreen.io.formats.matrices import open_matrix
from anchorscreen.io.raw import Raw, names
from anchorscreen.settings.reading import Reading


def read_zarr(path: Path, reading: Reading, opened: ExitStack) -> Raw:
    return read_group(zarr.open_group(path, mode="r"), reading, opened)


def read_group(group: Any, reading: Reading, opened: ExitStack) -> Raw:
    """AnnData in an HDF5 or zarr group. The matrix stays on disk."""
    layers = {name: f"layers/{name}" for name in (group["layers"] if "layers" in group else ())}  # noqa: SIM401
    if "raw/X" in group:
        layers.setdefault("raw", "raw/X")
    if reading.layer is not None and reading.layer not in layers:
        raise InputError(f"there is no layer {reading.layer!r}. {nearest(reading.layer, layers)}")
    if reading.layer is None and "X" not in group:
        raise InputError(f"X is empty. Set `layer` to one of: {some(layers)}.")
    key = layers[reading.layer] if reading.layer else "X"
    with warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        obs = anndata.io.read_elem(group["obs"])
        var = anndata.io.read_elem(group["raw/var" if key == "raw/X" else "var"])
    if not isinstance(obs, pd.DataFrame):
        raise InputError("this h5ad predates anndata 0.7. Open it with anndata and save it again.")
    simulated = "uns/simulated" in group and bool(anndata.io.read_elem(group["uns/simulated"]))
    notes = [f"format: AnnData, values from {key}"]
    return Raw(open_matrix(group[key], opened), obs, var, notes, simulated)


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
