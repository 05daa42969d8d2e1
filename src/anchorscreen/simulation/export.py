"""Writing a simulated screen in the format that its file name asks for."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pandas as pd

from anchorscreen.data.dataset import open_dataset
from anchorscreen.errors import InputError
from anchorscreen.files import atomic
from anchorscreen.io.conventions import CONTROL, INTERVENTIONAL, OBSERVATIONAL
from anchorscreen.io.formats.tables import SIMULATED_CORNER
from anchorscreen.io.raw import Raw, dense, row_blocks
from anchorscreen.io.store import write_h5ad
from anchorscreen.settings.reading import Reading, Simulation
from anchorscreen.simulation.screens import simulate_raw

_TABLES = (".tsv", ".csv", ".tsv.gz", ".csv.gz")


def write_simulated(path: Path, settings: Simulation) -> list[Path]:
    """Write the screen, and beside it the network's effects. Returns both paths."""
    ending = next((e for e in (".h5ad", ".rdata", *_TABLES) if path.name.lower().endswith(e)), None)
    if ending is None or (settings.size == "cells" and ending != ".h5ad"):
        raise InputError(f"{path}: name an .h5ad file or, for a bulk screen, .tsv, .csv or .RData.")
    effects = path.with_name(path.name[: -len(ending)] + ".effects.tsv")
    _check_free(path, effects)
    raw, network = simulate_raw(settings)
    if ending == ".h5ad":
        is_control = raw.obs["perturbation"] == CONTROL
        raw.obs["environment"] = np.where(is_control, OBSERVATIONAL, INTERVENTIONAL)
        blocks = (raw.matrix[span] for span in row_blocks(raw.matrix))
        write_h5ad(path, blocks, raw.obs.astype("category"), raw.var, {"simulated": True})
    else:
        with atomic(path) as partial:
            _write_rdata(partial, raw) if ending == ".rdata" else _write_table(partial, raw, ending)
    with atomic(effects) as partial:
        network.effects().to_csv(partial, sep="\t", index=False)
    return [path, effects]


def _check_free(screen: Path, effects: Path) -> None:
    """Only an earlier simulation is replaced: its effects are written last, and name its genes."""
    is_ours = False
    if effects.is_file():
        with effects.open("rb") as file:
            is_ours = (
                re.fullmatch(rb"cause\tresponse\teffect\n(SIM.*)?", file.read(99), re.DOTALL)
                is not None
            )
    taken = [] if is_ours or not effects.exists() else [effects]
    if screen.exists() and not (
        is_ours and screen.stat().st_mtime <= effects.stat().st_mtime and _is_simulated(screen)
    ):
        taken = [screen]
    if taken:
        raise InputError(
            f"{taken[0]}: it exists, and `simulate` did not write it. Choose another name."
        )


def _is_simulated(path: Path) -> bool:
    with suppress(InputError), ExitStack() as opened:
        return open_dataset(path, Reading(), opened).simulated
    return False


def _write_table(path: Path, raw: Raw, ending: str) -> None:
    table = pd.DataFrame(dense(raw.matrix), raw.obs.index.rename(SIMULATED_CORNER), raw.var.index)
    table.insert(0, "perturbation", raw.obs["perturbation"].to_numpy())
    table.to_csv(path, sep="," if ".csv" in ending else "\t")


def _write_rdata(path: Path, raw: Raw) -> None:
    """In the layout of Kemmeren.RData, with one more element that says it is simulated."""
    import rdata

    labels = raw.obs["perturbation"].to_numpy(dtype=str)
    wild = labels == CONTROL
    parts = {
        "obs": raw.matrix[wild],
        "int": raw.matrix[~wild],
        "plateobs": np.zeros(wild.sum(), dtype=bool),
        "plateint": np.zeros((~wild).sum(), dtype=bool),
        "intpos": (raw.var.index.get_indexer(labels[~wild]) + 1).astype(np.int32),
        "p": len(raw.var),
        "nObs": int(wild.sum()),
        "nInt": int((~wild).sum()),
        "genenames": raw.var.index.to_numpy(dtype=str),
        "mutantnames": labels[~wild],
        "simulated": True,
    }
    rdata.write_rda(path, {"data": parts})
