"""Scores that were made elsewhere, from the exported folds."""

from pathlib import Path

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.errors import InputError
from anchorscreen.io.formats.dispatch import reading_file
from anchorscreen.io.formats.tables import read_records
from anchorscreen.methods.edges import Edges
from anchorscreen.methods.outside import table_edges
from anchorscreen.settings.reading import Reading

_GRNBOOST = {"tf": "cause", "target": "response", "importance": "score"}


def imported_scores(path: Path, screen: Screen, folds: dict[str, int]) -> Edges:
    """Only the rows whose cause was held out of their fold count: the others saw the answer."""
    with reading_file(path):
        table = read_records(path, Reading(), numbers=("score", "importance", "coefficient"))
        table = table.rename(columns=str.lower)
        table = table if "cause" in table else table.rename(columns=_GRNBOOST)
        if not {"cause", "fold"} <= set(table):
            raise InputError(
                "it needs the columns `cause`, `response`, `score` and `fold`, where `fold` is the "
                "one whose training samples the score was fitted on."
            )
        numbers = pd.to_numeric(table["fold"], errors="coerce")
        if not numbers.isin(set(folds.values())).all():
            raise InputError(f"`fold` must count from 1 to {max(folds.values())}, as in folds.tsv.")
        unknown = ~table["cause"].isin([*screen.genes, *folds])
        held_out = (table["cause"].map(folds) == numbers) & table["cause"].isin(screen.genes)
        edges = table_edges(table[held_out | unknown], screen.genes)
        edges = edges.where(np.isin(edges.cause, screen.causes))
        if len(edges.cause) == 0:
            raise InputError(
                "no row has a cause that its fold holds out. Are these this run's folds?"
            )
    return edges
