"""h5ad files written and read in blocks, so that a matrix need never fit in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.files import atomic
from anchorscreen.io.conventions import PADJ
from anchorscreen.io.raw import Matrix

IN_MEMORY_BYTES = 2**29
_CHUNK = 2**13  # small, since cells are later fetched by perturbation from all over the file


def write_h5ad(
    path: Path,
    blocks: Iterable[Matrix],
    obs: pd.DataFrame,
    var: pd.DataFrame,
    uns: dict[str, Any],
    **others: dict[str, Any],
) -> None:
    """`others` are `layers` and `obsm`. Annotations go last, since `blocks` may add to them."""
    # Through a Python file, a full disk raises OSError where HDF5's own driver can crash.
    with atomic(path) as partial, partial.open("w+b") as handle, h5py.File(handle, "w") as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        done = 0
        for block in blocks:
            if scipy.sparse.issparse(block):
                _append_sparse(file, block)
            else:
                matrix = file.require_dataset("X", (len(obs), len(var)), block.dtype)
                matrix.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
                matrix[done : done + len(block)] = block
            done += block.shape[0]
        for key, value in {"obs": obs, "var": var, "uns": uns, **others}.items():
            anndata.io.write_elem(file, key, value)


def _append_sparse(file: h5py.File, block: scipy.sparse.csr_matrix) -> None:
    if "X" in file:
        anndata.io.sparse_dataset(file["X"]).append(block)
    else:
        options = {"indptr_dtype": np.int64, "chunks": (_CHUNK,)}
        anndata.io.write_elem(file, "X", block, dataset_kwargs=options)


def read_h5ad(path: Path, most_held: int) -> tuple[Matrix, pd.DataFrame, pd.DataFrame]:
    """The matrix, obs and var of a file written here. Past `most_held` bytes, X stays on disk."""
    file = h5py.File(path, "r", locking=False)
    obs, var = (anndata.io.read_elem(file[key]) for key in ("obs", "var"))
    element = file["X"]
    if path.stat().st_size <= most_held:
        return anndata.io.read_elem(element), obs, var
    return element if hasattr(element, "shape") else anndata.io.sparse_dataset(element), obs, var


def read_relative(path: Path) -> tuple[bool, np.ndarray | None]:
    """Whether the values are changes from the controls, and any adjusted p-values of theirs."""
    with h5py.File(path, "r", locking=False) as file:
        relative = "uns/relative" in file and bool(file["uns/relative"][()])
        return relative, file["layers"][PADJ][:] if f"layers/{PADJ}" in file else None
