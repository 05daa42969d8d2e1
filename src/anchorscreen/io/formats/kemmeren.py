"""The published layouts of the yeast deletions of Kemmeren et al. 2014."""

import re
import warnings
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from anchorscreen.errors import InputError, some
from anchorscreen.io.formats.grid import Grid, read_grid
from anchorscreen.io.raw import Raw, names
from anchorscreen.settings.reading import Reading

_LABELLED = {"perturbation": "target"}


def read_rdata(path: Path, reading: Reading) -> Raw:
    import rdata  # with xarray it takes half a second, which other formats should not pay

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        parts = rdata.read_rda(path).get("data")
    needed = ("obs", "int", "intpos", "genenames")
    if not isinstance(parts, dict) or any(key not in parts for key in needed):
        raise InputError(f"not Kemmeren's layout, a list `data` with {some(needed)}.")
    genes = names(parts["genenames"])
    plates = [parts[key] for key in ("plateobs", "plateint") if key in parts]
    raw = _stack(parts["obs"], parts["int"], genes, _at(genes, parts["intpos"]), plates, reading)
    raw.simulated = "simulated" in parts
    return raw


def read_hdf5(file: h5py.File, reading: Reading) -> Raw:
    groups = (file["obser"], file["inter"])
    wild, deleted = (group["data"][:].T for group in groups)  # R writes column by column
    plates = [group["extplate"][:] for group in groups if "extplate" in group]
    genes, mutants = names(file["ids/genes"][:]), names(file["ids/mutants"][:])
    return _stack(wild, deleted, genes, mutants, plates, reading)


def read_csvs(paths: list[Path], reading: Reading) -> Raw:
    if missing := [path.name for path in paths if not path.exists()]:
        raise InputError(f"this is one of three tables, and {some(missing)} is missing beside it.")
    grids = [read_grid(path, reading) for path in paths]
    wild, deleted, positions = (
        grid.numbers(np.arange(1, grid.shape[0]), np.arange(1, grid.shape[1])) for grid in grids
    )
    genes = names(grids[0].row(0)[1:])
    if grids[0].row(0)[1:] != grids[1].row(0)[1:]:
        raise InputError(f"{paths[0].name} and {paths[1].name} do not list the same genes.")
    return _stack(wild, deleted, genes, _at(genes, positions), [], reading)


def _at(genes: pd.Index, positions: Any) -> pd.Index:
    places = np.ravel(positions)
    if not np.isin(places, np.arange(1, len(genes) + 1)).all():
        raise InputError(f"the deleted genes' positions must be from 1 to {len(genes)}.")
    return genes[places.astype(int) - 1]


def _stack(
    wild: Any, deleted: Any, genes: pd.Index, targets: pd.Index, plates: list[Any], reading: Reading
) -> Raw:
    if len(targets) != len(deleted):
        raise InputError(f"it has {len(deleted)} deletions, but names {len(targets)} of them.")
    samples = [*(f"wt-{number}" for number in range(1, len(wild) + 1)), *targets]
    obs = pd.DataFrame({"target": ["control"] * len(wild) + list(targets)}, index=samples)
    keep = np.ones(len(obs), dtype=bool)
    choice = f"all {len(wild)}" + ("" if plates else ", as the file has no plate flags")
    if len(plates) == 2:
        obs["extra_plate"] = np.concatenate([np.ravel(flags) for flags in plates]).astype(bool)
        if reading.wild_types == "paper":
            keep[: len(wild)] = ~obs["extra_plate"].to_numpy()[: len(wild)]
            choice = f"the {keep[: len(wild)].sum()} of {len(wild)} without the extra-plate flag"
    matrix = np.vstack([np.asarray(wild, dtype=float), np.asarray(deleted, dtype=float)])
    notes = ["format: Kemmeren et al. 2014", f"wild types: {choice}"]
    return Raw(matrix[keep], obs[keep], pd.DataFrame(index=genes), notes, implied=_LABELLED)


def is_deleteome(grid: Grid) -> bool:
    titled = grid.shape[0] > 2 and "systematicname" in map(str.lower, grid.row(0))
    return titled and "dataType" in grid.row(1)


def read_deleteome(grid: Grid) -> Raw:
    """Probes in rows, with M, A and p_value for each experiment. Only M of a mutant is a sample."""
    header, kinds = grid.row(0), grid.row(1)
    strains = [re.split(r"\s+vs\.?\s+", title)[0] for title in header]
    measured = [k for k, kind in enumerate(kinds) if kind == "M"]
    mutants = [k for k in measured if not re.fullmatch(r"wt(-.*)?", strains[k], re.IGNORECASE)]
    titles = [title.lower() for title in header]
    orfs, symbols = (grid.column(titles.index(key))[2:] for key in ("systematicname", "genesymbol"))
    obs = pd.DataFrame(
        {"target": [re.sub(r"-(del|mat[aA])\b.*", "", strains[k]) for k in mutants]},
        index=[header[k] for k in mutants],
    )
    notes = [
        "format: Deleteome, M values",
        f"dropped: {len(measured) - len(mutants)} comparisons among wild types",
    ]
    matrix = grid.numbers(np.arange(2, grid.shape[0]), np.array(mutants)).T
    var = pd.DataFrame({"symbol": symbols}, index=names(orfs))
    return Raw(matrix, obs, var, notes, implied={**_LABELLED, "duplicates": "mean"})
