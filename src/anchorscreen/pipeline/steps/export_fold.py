"""A fold's training samples as a file."""

from pathlib import Path

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.files import atomic
from anchorscreen.io.raw import dense, row_blocks
from anchorscreen.io.store import write_h5ad
from anchorscreen.pipeline.steps.split import read_folds
from anchorscreen.validation.folds import held_out_of


def export_fold(dataset: Path, folds: Path, fold: int, out: Path) -> None:
    """Write one fold's training samples, for a method that runs elsewhere."""
    screen = Screen.open(dataset)
    held_out = held_out_of(read_folds(folds), fold)
    screen = screen.subset(screen.rows_without(held_out))
    obs = screen.obs.assign(perturbation=screen.obs["perturbation"].cat.remove_unused_categories())
    blocks = (screen.matrix[span] for span in row_blocks(screen.matrix))
    if out.suffix == ".h5ad":
        write_h5ad(out, blocks, obs, screen.var, {"held_out": sorted(held_out)})
        return
    values = pd.DataFrame(np.vstack([dense(block) for block in blocks]), obs.index, screen.genes)
    with atomic(out) as partial:  # for programs, so the names are exactly as typed
        table = pd.concat([obs[["perturbation", "environment"]], values], axis=1)
        table.to_csv(partial, sep="\t", index_label="sample")
