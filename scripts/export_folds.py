from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.core.settings import Settings
from anchorscreen.core.study import StoredStudy
from anchorscreen.data.folds import held_out_of
from anchorscreen.data.screen import Screen
from anchorscreen.files import PARTIAL
from anchorscreen.io.folder import ResultsFolder
from anchorscreen.io.raw import dense, row_blocks
from anchorscreen.io.result_tables import write_table
from anchorscreen.io.store import write_h5ad
from anchorscreen.pipeline.job import run

_MOST_AS_TEXT = 5e7  # values


def main(datasets: list[Path], about: dict[str, Any]) -> None:
    """Write each fold's training samples, for a method that runs elsewhere."""
    for path, (folder, own) in zip(datasets, about.items(), strict=True):
        study = StoredStudy(path, Settings.checked(own["settings"]), 1)
        with TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as staging:
            write_table(Path(staging, "folds.tsv"), study.folds_table())
            for number in range(1, study.settings.folds + 1):
                stem = Path(staging, f"training/fold_{number}")
                write_fold(study.screen, held_out_of(study.folds, number), stem)
            ResultsFolder(Path(folder)).publish(Path(staging), "training", basis=own["basis"])


def write_fold(whole: Screen, held_out: set[str], stem: Path) -> None:
    screen = whole.subset(whole.rows_without(held_out))
    obs = screen.obs.assign(perturbation=screen.obs["perturbation"].cat.remove_unused_categories())
    blocks = (screen.matrix[span] for span in row_blocks(screen.matrix))
    uns = {"held_out": sorted(held_out), "relative": screen.relative}
    write_h5ad(stem.with_suffix(".h5ad"), blocks, obs, screen.var, uns)
    if len(whole.obs) * len(whole.genes) <= _MOST_AS_TEXT:
        values = np.vstack([dense(screen.matrix[span]) for span in row_blocks(screen.matrix)])
        parts = [
            obs[["perturbation", "environment"]],
            pd.DataFrame(values, obs.index, screen.genes),
        ]
        # For programs, so the names are exactly as typed.
        pd.concat(parts, axis=1).to_csv(stem.with_suffix(".tsv.gz"), sep="\t", index_label="sample")


run(main)
