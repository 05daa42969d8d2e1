"""The pairs of a method from elsewhere: from a user's function, or from a table."""

import runpy
import sys
from collections.abc import Callable
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.errors import InputError, MethodError, naming, some
from anchorscreen.io.formats.dispatch import reading_file
from anchorscreen.io.formats.tables import read_records
from anchorscreen.io.raw import take_rows
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.settings.outside import OutsideMethod
from anchorscreen.settings.reading import Reading

_GRNBOOST = {"tf": "cause", "target": "response", "importance": "score"}
_SCRIPTS: dict[tuple[Path, int], dict[str, Any]] = {}  # their names, by file and time of change


def _load_function(address: str, folder: str) -> Callable[..., Any]:
    module, _, name = address.rpartition(":")
    script = Path(folder, module)
    home = str(script.parent) if module.endswith(".py") else folder
    if home not in sys.path:
        sys.path.append(home)
    try:
        if not module.endswith(".py"):
            names = vars(import_module(module))
        elif (names := _SCRIPTS.get(key := (script, script.stat().st_mtime_ns), {})) == {}:
            names = _SCRIPTS[key] = runpy.run_path(str(script))
    except (ImportError, FileNotFoundError) as error:
        raise InputError(f"cannot be imported: {error}.") from None
    if name not in names:
        raise InputError(f"{module} has no function {name!r}.")
    return names[name]


def function_edges(screen: Screen, method: OutsideMethod) -> Edges:
    rows, address = np.arange(len(screen.obs)), str(method.function)
    values = screen.take(rows) if screen.adjustment else take_rows(screen.matrix, rows)
    obs = screen.obs.apply(
        lambda c: c.cat.remove_unused_categories() if c.dtype == "category" else c
    )
    adata = anndata.AnnData(values.copy(), obs, screen.var.copy())
    with naming(address):
        try:
            with chdir(method.working_folder):
                table = _load_function(address, method.folder)(adata, **method.options)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise MethodError(f"{address} raised {type(error).__name__}: {error}") from error
        return table_edges(table, screen.genes, screen.genes)


def file_edges(path: Path, screen: Screen, folds: dict[str, int]) -> Edges:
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
        held_out = table["cause"].map(folds) == numbers
        edges = table_edges(table[held_out | unknown], screen.names, screen.genes)
        edges = edges.where(np.isin(edges.cause, screen.causes))
        if len(edges.cause) == 0:
            raise InputError(
                "no row has a cause that its fold holds out. Are these this run's folds?"
            )
    return edges


def table_edges(table: Any, causes: pd.Index, genes: pd.Index) -> Edges:
    needed = ("cause", "response", "score")
    if not isinstance(table, pd.DataFrame) or any(name not in table for name in needed):
        raise InputError(f"the scores must be a table with the columns {some(needed)}.")
    cause = causes.get_indexer(table["cause"].astype(str))
    response = genes.get_indexer(table["response"].astype(str))
    if unknown := {*table["cause"][cause < 0], *table["response"][response < 0]}:
        raise InputError(f"these are not genes of the screen: {some(sorted(map(str, unknown)))}.")
    score = pd.to_numeric(table["score"], errors="coerce").to_numpy(dtype=np.float64)
    if not np.isfinite(score).all():
        bad = table["score"][~np.isfinite(score)]
        raise InputError(f"scores must be finite numbers, unlike {some(bad, 1)}.")
    if (twice := pd.Index(cause * len(genes) + response).duplicated()).any():
        row = table[twice].iloc[0]
        raise InputError(f"the pair {row['cause']} → {row['response']} is scored twice.")
    coefficient = pd.to_numeric(table.get("coefficient", score * np.nan), errors="coerce")
    edges = Edges(cause, response, score, np.asarray(coefficient, dtype=np.float64))
    return edges.where(cause != response)
