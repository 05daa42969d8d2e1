"""Methods from elsewhere: a user's function, or a table of scores."""

import runpy
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd

from anchorscreen.errors import InputError, naming, some
from anchorscreen.io.raw import take_rows
from anchorscreen.methods.edges import Edges
from anchorscreen.methods.training import Training
from anchorscreen.settings.options import OutsideMethod


@cache
def load_function(address: str, folder: str) -> Callable[..., Any]:
    module, _, name = address.rpartition(":")
    sys.path.append(folder)
    try:
        if module.endswith(".py"):
            return runpy.run_path(str(Path(folder, module)))[name]
        return vars(import_module(module))[name]
    except KeyError:
        raise InputError(f"{address}: {module} has no function {name!r}.") from None
    except (ImportError, FileNotFoundError) as error:
        raise InputError(f"{address}: cannot be imported: {error}.") from None


def fit(training: Training, options: OutsideMethod) -> Edges:
    screen, rows = training.screen, np.arange(len(training.screen.obs))
    values = screen.take(rows) if screen.adjustment else take_rows(screen.matrix, rows)
    obs = screen.obs.apply(
        lambda c: c.cat.remove_unused_categories() if c.dtype == "category" else c
    )
    adata = anndata.AnnData(values.copy(), obs, screen.var.copy())
    table = load_function(str(options.function), options.folder)(adata, **options.options)
    with naming(options.function):
        return table_edges(table, screen.genes)


def table_edges(table: Any, genes: pd.Index) -> Edges:
    needed = ("cause", "response", "score")
    if not isinstance(table, pd.DataFrame) or any(name not in table for name in needed):
        raise InputError(f"the scores must be a table with the columns {some(needed)}.")
    cause, response = (genes.get_indexer(table[name].astype(str)) for name in needed[:2])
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
