"""Environments and folds: which samples go together."""

from pathlib import Path
from typing import Any

import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.io.result_tables import read_table, write_table
from anchorscreen.validation.folds import assign_folds


def split(dataset: Path, settings: dict[str, Any], environments: Path, folds: Path) -> None:
    """List the observational and interventional samples, and deal the targets into folds."""
    screen = Screen.open(dataset)
    write_table(
        environments, screen.obs[["perturbation", "environment"]].reset_index(names="sample")
    )
    assigned = assign_folds(screen.targets, settings["folds"], settings["seed"])
    write_table(folds, pd.DataFrame(assigned.items(), columns=["perturbation", "fold"]))


def read_folds(path: Path) -> dict[str, int]:
    table = read_table(path)
    return dict(zip(table["perturbation"], table["fold"].tolist(), strict=True))
